// Package wire reads what requests carry, strictly and without ever quoting
// it, and holds the shapes that many answers share.
package wire

import (
	"bytes"
	"errors"
	"net/http"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/fault"
)

// ErrMalformed refuses a body that is not JSON at all.
var ErrMalformed = fault.New(http.StatusBadRequest, "invalid_request",
	"The body is not well-formed JSON. It must be one value in UTF-8, with no lone surrogate and no repeated key.")

var (
	wholeNumbers = json.JoinUnmarshalers(json.UnmarshalFromFunc(whole[int]), json.UnmarshalFromFunc(whole[int64]))
	plain        = json.WithUnmarshalers(wholeNumbers)
	// Looking into every string is slower, so it is done only for a body that spells NUL somewhere.
	withoutNUL = json.WithUnmarshalers(json.JoinUnmarshalers(wholeNumbers, json.UnmarshalFromFunc(text)))
)

// Decode reads a JSON body into v. Unknown members are ignored and 1.0 is an
// integer. It returns ErrMalformed, or a fault that names the field of the
// wrong type or with NUL in it.
func Decode(body []byte, v any) error {
	options := plain
	if bytes.Contains(body, []byte(`\u0000`)) {
		options = withoutNUL
	}
	err := json.Unmarshal(body, v, options)
	if err == nil {
		return nil
	}
	// Decoding stops at the first wrong type, which may come before broken syntax.
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || !jsontext.Value(body).IsValid() {
		return ErrMalformed
	}
	loc := fault.Body()
	for step := range semantic.JSONPointer.Tokens() {
		if index, err := strconv.Atoi(step); err == nil {
			loc = append(loc, index)
		} else {
			loc = append(loc, step)
		}
	}
	if errors.Is(err, errNUL) {
		return fault.Invalid(loc, "string_unicode", "Must be UTF-8 text without NUL.")
	}
	return fault.Invalid(loc, "type_error", "Must be "+describe(semantic.GoType)+".")
}

func describe(t reflect.Type) string {
	if t == nil {
		return "of another type"
	}
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "an integer"
	case reflect.Float32, reflect.Float64:
		return "a finite number"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	default:
		return "of another type"
	}
}
