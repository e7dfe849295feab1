package wire

import (
	"net/url"
	"strconv"
	"strings"
	"time"

	"rankloop/internal/fault"
)

// Query reads query parameters and collects what is wrong with them. An empty
// parameter is an absent one, as that is what a form sends.
type Query struct {
	fault.Problems
	values url.Values
}

// ReadQuery parses a URL's raw query.
func ReadQuery(raw string) *Query {
	values, err := url.ParseQuery(raw)
	q := &Query{values: values}
	if err != nil {
		q.Add(fault.Loc{"query"}, "url_parsing", "Must be percent-encoded.")
	}
	return q
}

// String is the parameter's text.
func (q *Query) String(name string, maxBytes int) string {
	text := q.values.Get(name)
	q.Storable(fault.Query(name), text, maxBytes)
	return text
}

// Enum is one of the allowed values; the first stands for an absent parameter.
func (q *Query) Enum(name string, allowed ...string) string {
	text := q.values.Get(name)
	if text == "" {
		return allowed[0]
	}
	fault.OneOf(&q.Problems, fault.Query(name), text, allowed...)
	return text
}

// Int is an integer from low to high.
func (q *Query) Int(name string, absent, low, high int) int {
	text := q.values.Get(name)
	if text == "" {
		return absent
	}
	n, err := strconv.Atoi(text)
	if err != nil {
		q.Add(fault.Query(name), "int_parsing", "Must be an integer.")
		return absent
	}
	q.Range(fault.Query(name), int64(n), int64(low), int64(high))
	return n
}

// Bool is false when absent.
func (q *Query) Bool(name string) bool {
	text := q.values.Get(name)
	b, err := strconv.ParseBool(text)
	if err != nil && text != "" {
		q.Add(fault.Query(name), "bool_parsing", "Must be true or false.")
	}
	return b
}

// Time is zero when absent.
func (q *Query) Time(name string) time.Time {
	text := q.values.Get(name)
	if text == "" {
		return time.Time{}
	}
	// An unescaped + before the offset arrives as a space.
	return Time(&q.Problems, fault.Query(name), strings.ReplaceAll(text, " ", "+"))
}

// Time parses RFC 3339, to the microsecond that Postgres keeps.
func Time(p *fault.Problems, loc fault.Loc, text string) time.Time {
	t, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if t = t.UTC(); err != nil || t.Year() < 1 || t.Year() > 9999 {
		p.Add(loc, "datetime_parsing", "Must be an RFC 3339 time, such as 2026-09-17T14:02:11Z.")
		return time.Time{}
	}
	return t.Truncate(time.Microsecond)
}
