// Package wire reads what requests carry, strictly and without ever quoting
// it, and holds the shapes that many answers share.
package wire

import (
	"bytes"
	"errors"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/fault"
)

// ErrMalformed refuses a body that is not JSON at all.
var ErrMalformed = fault.New(http.StatusBadRequest, "invalid_request",
	"The body is not well-formed JSON. It must be one value in UTF-8, with no lone surrogate and no repeated key.")

var (
	errNUL = errors.New("NUL")

	wholeNumbers = json.JoinUnmarshalers(json.UnmarshalFromFunc(whole[int]), json.UnmarshalFromFunc(whole[int64]))
	plain        = json.WithUnmarshalers(wholeNumbers)
	// Looking into every string is slower, so it is done only for a body that spells NUL somewhere.
	withoutNUL = json.WithUnmarshalers(json.JoinUnmarshalers(wholeNumbers, json.UnmarshalFromFunc(refuseNUL)))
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

func whole[T int | int64](dec *jsontext.Decoder, n *T) error {
	if dec.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	if exact, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		*n = T(exact)
		return nil
	}
	f, err := strconv.ParseFloat(string(raw), 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) > 1<<53 {
		return strconv.ErrRange
	}
	*n = T(f)
	return nil
}

func refuseNUL(dec *jsontext.Decoder, s *string) error {
	if dec.PeekKind() != '"' {
		return errors.ErrUnsupported
	}
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	if *s = token.String(); strings.IndexByte(*s, 0) >= 0 {
		return errNUL
	}
	return nil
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

// Field is a member that may be absent, null or set, where the three differ.
type Field[T any] struct {
	Value T
	Set   bool // present and not null
	Null  bool
}

// Some is a Field that is set.
func Some[T any](value T) Field[T] { return Field[T]{Value: value, Set: true} }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (f *Field[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	f.Null = dec.PeekKind() == 'n'
	f.Set = !f.Null
	return json.UnmarshalDecode(dec, &f.Value)
}

// Optional records a problem if f is null, and reports whether it is set.
func (f Field[T]) Optional(p *fault.Problems, loc fault.Loc) bool {
	if f.Null {
		p.Add(loc, "null", "Must not be null.")
	}
	return f.Set
}

// Required records a problem unless f is set, and reports whether it is.
func (f Field[T]) Required(p *fault.Problems, loc fault.Loc) bool {
	if !f.Set && !f.Null {
		p.Add(loc, "missing", "Is required.")
	}
	return f.Optional(p, loc)
}
