package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind says what a column holds.
type Kind int

const (
	// Text is a cell, or a JSON string, number or boolean as it was written.
	Text Kind = iota
	// List is a JSON array of texts, or a text whose items commas, semicolons, pipes or line breaks part.
	List
	// JSON is any JSON value, which a CSV cell holds as JSON text. The caller decodes it.
	JSON
)

// Column is a column that the caller wants. Names match whatever their case, spacing and punctuation.
type Column struct {
	Name string
	// Aliases are other names for it. If a file has several, Name wins, then the earliest alias.
	Aliases []string
	Kind    Kind
	// Required columns must be in the header and in every record, though they may be empty there.
	Required bool
}

// rank orders the names that can stand for c, lower first, and is -1 for any other.
func (c Column) rank(name, folded string) int {
	for i, known := range append([]string{c.Name}, c.Aliases...) {
		if name == known {
			return 2 * i
		}
		if folded == fold(known) {
			return 2*i + 1
		}
	}
	return -1
}

func (c Column) describe() string {
	if len(c.Aliases) == 0 {
		return fmt.Sprintf("%q", c.Name)
	}
	return fmt.Sprintf("%q (or %s)", c.Name, strings.Join(c.Aliases, ", "))
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// binding says which wanted column each of a file's names stands for.
type binding struct {
	names   []string
	columns []*Column // by position; nil where the name is not wanted
	found   int
	missing *Column // the first required column that no name stands for
	doubled *Column // a column that two names stand for equally well
}

func bind(names []string, columns []Column) binding {
	b := binding{names: names, columns: make([]*Column, len(names))}
	folded := make([]string, len(names))
	for i, name := range names {
		folded[i] = fold(name)
	}
	for i := range columns {
		column, best, bestRank, tied := &columns[i], -1, 0, false
		for at, name := range names {
			switch rank := column.rank(name, folded[at]); {
			case rank < 0 || b.columns[at] != nil:
			case best < 0 || rank < bestRank:
				best, bestRank, tied = at, rank, false
			case rank == bestRank || strings.EqualFold(name, names[best]):
				tied = true
			}
		}
		if best >= 0 {
			b.columns[best] = column
			b.found++
		} else if column.Required && b.missing == nil {
			b.missing = column
		}
		if tied {
			b.doubled = column
		}
	}
	return b
}

const listSeparators = ",;|\r\n"

// setText stores a wanted column's value, given as text.
func (r *Record) setText(column *Column, text string) error {
	if text == "" {
		return nil
	}
	switch value := jsontext.Value(strings.TrimSpace(text)); {
	case column.Kind == Text:
		r.Text[column.Name] = text
	case column.Kind == JSON && !value.IsValid():
		return errorAt(r.Line, "%q must hold JSON", column.Name)
	case column.Kind == JSON || value.Kind() == '[' && value.IsValid():
		return r.setJSON(column, value)
	default:
		items := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune(listSeparators, c) })
		for i, item := range items {
			items[i] = strings.TrimSpace(item)
			// Python prints a list as ['a', 'b'], and pandas saves it so.
			if strings.HasPrefix(text, "['") && strings.HasSuffix(text, "']") {
				items[i] = strings.Trim(items[i], "[]'")
			}
		}
		r.setList(column, items)
	}
	return nil
}

func (r *Record) setList(column *Column, items []string) {
	if items = slices.DeleteFunc(items, func(item string) bool { return item == "" }); len(items) == 0 {
		return
	}
	if r.Lists == nil {
		r.Lists = map[string][]string{}
	}
	r.Lists[column.Name] = items
}

// addCell stores a cell that was not asked for. Exports repeat a header for each item of a list.
func (r *Record) addCell(name, cell string) {
	if cell == "" {
		return
	}
	switch earlier := r.Others[name].(type) {
	case string:
		r.setOther(name, []string{earlier, cell})
	case []string:
		r.setOther(name, append(earlier, cell))
	default:
		r.setOther(name, cell)
	}
}

func (r *Record) setOther(name string, value any) {
	if r.Others == nil {
		r.Others = map[string]any{}
	}
	r.Others[name] = value
}
