package fault

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxProblems keeps the answer to a wholly wrong request small.
const maxProblems = 20

// ErrInvalid is what every refusal of fields matches.
var ErrInvalid = New(http.StatusUnprocessableEntity, "invalid_request", "")

// Loc is the path to a field: "body" or "query", then names and indexes.
type Loc []any

// Body locates a field of the request's body.
func Body(path ...any) Loc { return Loc{"body"}.At(path...) }

// Query locates a query parameter.
func Query(name string) Loc { return Loc{"query", name} }

// At goes further down the path. A nil Loc stays nil, for checks whose problems no one will read.
func (l Loc) At(path ...any) Loc {
	if l == nil {
		return nil
	}
	return slices.Concat(l, path)
}

// Field spells the path below its root, as in results[0].text.
func (l Loc) Field() string {
	var field strings.Builder
	for _, step := range l[1:] {
		if index, ok := step.(int); ok {
			fmt.Fprintf(&field, "[%d]", index)
		} else {
			fmt.Fprintf(&field, ".%v", step)
		}
	}
	if field.Len() == 0 {
		return fmt.Sprint(l[0])
	}
	return strings.TrimPrefix(field.String(), ".")
}

// Problem is one refused field. Msg states the rule and never the value.
type Problem struct {
	Type string `json:"type"`
	Loc  Loc    `json:"loc"`
	Msg  string `json:"msg"`
}

// Problems collects what is wrong with a request. The zero value is ready.
type Problems []Problem

// Invalid refuses one field.
func Invalid(loc Loc, kind, msg string) error {
	return Problems{{Type: kind, Loc: loc, Msg: msg}}.Err()
}

// Add records a problem.
func (p *Problems) Add(loc Loc, kind, msg string) {
	if len(*p) < maxProblems {
		*p = append(*p, Problem{Type: kind, Loc: loc, Msg: msg})
	}
}

// Text requires text that is not blank, and Storable.
func (p *Problems) Text(loc Loc, text string, maxBytes int) {
	if strings.TrimSpace(text) == "" {
		p.Add(loc, "string_blank", "Must hold more than white space.")
		return
	}
	p.Storable(loc, text, maxBytes)
}

// Storable requires text that is within its limit and that Postgres can hold.
func (p *Problems) Storable(loc Loc, text string, maxBytes int) {
	switch {
	case len(text) > maxBytes:
		p.Add(loc, "string_too_long", fmt.Sprintf("Must be at most %d UTF-8 bytes.", maxBytes))
	case strings.IndexByte(text, 0) >= 0 || !utf8.ValidString(text):
		p.Add(loc, "string_unicode", "Must be UTF-8 text without NUL.")
	}
}

var slugPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,63}$`)

// Slug requires a name that can stand in a URL's path as it is.
func (p *Problems) Slug(loc Loc, slug string) {
	if !slugPattern.MatchString(slug) {
		p.Add(loc, "string_pattern_mismatch", "Must be 1 to 64 lower-case letters, digits, '.', '_' or '-', and start with a letter or digit.")
	}
}

// OneOf requires one of the allowed values.
func OneOf[T ~string](p *Problems, loc Loc, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		p.Add(loc, "enum", fmt.Sprintf("Must be one of %q.", allowed))
	}
}

// Range requires low <= n <= high.
func (p *Problems) Range(loc Loc, n, low, high int64) {
	if n < low || n > high {
		p.Add(loc, "out_of_range", fmt.Sprintf("Must be from %d to %d.", low, high))
	}
}

// Err is nil if nothing was recorded.
func (p Problems) Err() error {
	if len(p) == 0 {
		return nil
	}
	refusal := ErrInvalid.Saying(p[0].Loc.Field() + ": " + p[0].Msg)
	refusal.Problems = p
	return refusal
}
