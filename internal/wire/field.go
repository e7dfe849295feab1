package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"rankloop/internal/fault"
)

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
	kind := dec.PeekKind()
	f.Null, f.Set = kind == 'n', kind != 'n'
	// Most of a report is these two kinds, which are read here without reflection.
	switch value := any(&f.Value).(type) {
	case *string:
		if kind == '"' {
			return text(dec, value)
		}
	case *int:
		if kind == '0' {
			return whole(dec, value)
		}
	}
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
