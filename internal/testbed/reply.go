package testbed

import (
	"bytes"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"rankloop/internal/testbed/stores"
)

// Reply is a response, with assertions that chain. A path into its JSON is
// names and indexes joined by dots, where * takes every item: "data.*.id".
type Reply struct {
	Status  int
	Header  http.Header
	Body    []byte
	t       testing.TB
	request string
}

// Want ends the test unless the status, and the error's code if one is given, are these.
func (r *Reply) Want(status int, code ...string) *Reply {
	r.t.Helper()
	if r.Status != status || (len(code) > 0 && r.Code() != code[0]) {
		r.t.Fatalf("%s: want %d %v, got %d %.600s", r.request, status, code, r.Status, r.Body)
	}
	return r
}

// Code is the error's, in whichever envelope.
func (r *Reply) Code() string {
	for _, path := range []string{"code", "detail.code", "error.code"} {
		if code, ok := r.At(path).(string); ok {
			return code
		}
	}
	return ""
}

// Has ends the test unless each path holds its value, compared as JSON.
func (r *Reply) Has(values M) *Reply {
	r.t.Helper()
	for path, value := range values {
		encoded, err := json.Marshal(value)
		stores.Must(r.t, err)
		var want any
		stores.Must(r.t, json.Unmarshal(encoded, &want))
		if got := r.At(path); !reflect.DeepEqual(got, want) {
			r.t.Fatalf("%s: want %s = %v, got %v in %.600s", r.request, path, want, got, r.Body)
		}
	}
	return r
}

// Lacks ends the test if the text is anywhere in the body.
func (r *Reply) Lacks(text string) *Reply {
	r.t.Helper()
	if bytes.Contains(r.Body, []byte(text)) {
		r.t.Fatalf("%s: %q is in %.600s", r.request, text, r.Body)
	}
	return r
}

// Into decodes the body.
func (r *Reply) Into(v any) {
	r.t.Helper()
	stores.Must(r.t, json.Unmarshal(r.Body, v))
}

// At is the value at a path, or nil.
func (r *Reply) At(path string) any {
	var value any
	if json.Unmarshal(r.Body, &value) != nil {
		return nil
	}
	return descend(value, strings.Split(path, "."))
}

func descend(value any, path []string) any {
	if len(path) == 0 {
		return value
	}
	switch value := value.(type) {
	case M:
		return descend(value[path[0]], path[1:])
	case []any:
		if path[0] == "*" {
			all := make([]any, len(value))
			for i, item := range value {
				all[i] = descend(item, path[1:])
			}
			return all
		}
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(value) {
			return descend(value[i], path[1:])
		}
	}
	return nil
}

// String spells the value at a path, so that an id can go into a URL.
func (r *Reply) String(path string) string {
	if n, ok := r.At(path).(float64); ok {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return fmt.Sprint(r.At(path))
}

// Int is the number at a path.
func (r *Reply) Int(path string) int {
	r.t.Helper()
	n, ok := r.At(path).(float64)
	if !ok {
		r.t.Fatalf("%s: no number at %s in %.600s", r.request, path, r.Body)
	}
	return int(n)
}
