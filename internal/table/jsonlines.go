package table

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type jsonReader struct {
	lines   *lines
	columns []Column
	keys    binding // of the last line, since most lines have the same
}

func (r *jsonReader) next() (Record, error) {
	line, err := r.lines.nextFilled()
	if err != nil {
		return Record{}, err
	}
	record := Record{Line: r.lines.number, Text: map[string]string{}}
	var fields map[string]jsontext.Value
	// The library's messages quote the input, so none is passed on.
	switch err := json.Unmarshal([]byte(line), &fields); {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return Record{}, errorAt(record.Line, "the object has the same key twice")
	case strings.HasPrefix(strings.TrimSpace(line), "["):
		return Record{}, errorAt(record.Line, "this is a JSON array; JSON Lines has one object on each line, with no brackets or commas around them")
	case err != nil || fields == nil:
		return Record{}, errorAt(record.Line, "the line is not one whole, well-formed JSON object")
	case holdsNUL(line):
		return Record{}, errNUL(record.Line)
	}
	if names := slices.Sorted(maps.Keys(fields)); r.keys.columns == nil || !slices.Equal(names, r.keys.names) {
		r.keys = bind(names, r.columns)
	}
	if r.keys.missing != nil {
		return Record{}, errorAt(record.Line, "the object has no key %s", r.keys.missing.describe())
	}
	if r.keys.doubled != nil {
		return Record{}, errorAt(record.Line, "the object has the key %q twice", r.keys.doubled.Name)
	}
	for i, name := range r.keys.names {
		if column := r.keys.columns[i]; column != nil {
			if err := record.setJSON(column, fields[name]); err != nil {
				return Record{}, err
			}
		} else if fields[name].Kind() != 'n' {
			record.setOther(name, fields[name])
		}
	}
	return record, nil
}

// holdsNUL looks for the escape in well-formed JSON, where a doubled backslash starts none.
func holdsNUL(text string) bool {
	return strings.Contains(text, `\u0000`) && strings.Contains(strings.ReplaceAll(text, `\\`, ""), `\u0000`)
}

// setJSON stores a wanted column's value, given as well-formed JSON.
func (r *Record) setJSON(column *Column, value jsontext.Value) error {
	switch {
	case value.Kind() == 'n':
	case column.Kind != Text && holdsNUL(string(value)):
		return errNUL(r.Line)
	case column.Kind == JSON:
		r.Text[column.Name] = string(value)
	case column.Kind == List && value.Kind() == '[':
		var values []jsontext.Value
		ok := json.Unmarshal(value, &values) == nil
		items := make([]string, len(values))
		for i := 0; ok && i < len(values); i++ {
			items[i], ok = textOf(values[i])
		}
		if !ok {
			return errorAt(r.Line, "%q must be a list of texts", column.Name)
		}
		r.setList(column, items)
	default:
		text, ok := textOf(value)
		if !ok {
			return errorAt(r.Line, "%q must be text, not a list or an object", column.Name)
		}
		return r.setText(column, text)
	}
	return nil
}

// textOf keeps a number's own digits, so that a long id is not rounded.
func textOf(value jsontext.Value) (string, bool) {
	switch value.Kind() {
	case '"':
		text, err := jsontext.AppendUnquote(nil, value)
		return string(text), err == nil
	case 'n':
		return "", true
	case '[', '{':
		return "", false
	default:
		return string(value), true
	}
}
