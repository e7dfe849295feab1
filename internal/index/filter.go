package index

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Limits of a filter, far above what an access list needs.
const maxFilterFields, maxFilterValues = 64, 10_000

// A Filter admits the documents whose metadata meets all its conditions. The zero value admits all.
type Filter struct {
	conditions [][]keyRange // each is met by a key in any of its ranges
}

type keyRange struct{ from, before string }

func after(key string) string { return key + "\x00" }

// ParseFilter reads a JSON object that maps each field to a value, to a list (any of), or to an object of
// gte, gt, lte and lt, whose bounds are all numbers, all dates or all other strings. Empty data and null admit all.
// An error completes the sentence "filter …", and quotes nothing of the input.
func ParseFilter(data []byte) (Filter, error) {
	object, err := decodeObject(data)
	if err != nil {
		return Filter{}, err
	}
	if len(object) > maxFilterFields {
		return Filter{}, fmt.Errorf("must name at most %d fields", maxFilterFields)
	}
	var f Filter
	for field, value := range object {
		var either []keyRange
		// A CSV file's headers become lower-case keys, and are still found as they were typed.
		for _, spelling := range slices.Compact([]string{field, strings.ToLower(field)}) {
			ranges, err := parseCondition(spelling, value)
			if err != nil {
				return Filter{}, err
			}
			either = append(either, ranges...)
		}
		f.conditions = append(f.conditions, either)
	}
	return f, nil
}

func parseCondition(field string, value any) ([]keyRange, error) {
	switch v := value.(type) {
	case map[string]any:
		return parseBounds(field, v)
	case []any:
		return parseValues(field, v)
	default:
		return parseValues(field, []any{v})
	}
}

func parseValues(field string, values []any) ([]keyRange, error) {
	if len(values) > maxFilterValues {
		return nil, fmt.Errorf("must list at most %d values for a field", maxFilterValues)
	}
	var ranges []keyRange
	seen := make(map[string]bool)
	for _, value := range values {
		switch value.(type) {
		case map[string]any, []any:
			return nil, errors.New("must list only strings, numbers, booleans and null")
		}
		if key := valueKey(field, value); !seen[key] {
			seen[key] = true
			ranges = append(ranges, keyRange{key, after(key)})
		}
	}
	return ranges, nil
}

var errBounds = errors.New("must give a range as gte, gt, lte or lt, with bounds that are all numbers, all dates or all strings")

func parseBounds(field string, bounds map[string]any) ([]keyRange, error) {
	var r keyRange
	var kind byte
	for operator, bound := range bounds {
		boundKind, covered := boundRange(field, bound)
		if boundKind == 0 || kind != 0 && kind != boundKind {
			return nil, errBounds
		}
		if kind == 0 {
			kind, r = boundKind, keyRange{keyPrefix(field, boundKind), keyPrefix(field, boundKind+1)}
		}
		switch operator {
		case "gte":
			r.from = max(r.from, covered.from)
		case "gt":
			r.from = max(r.from, covered.before)
		case "lte":
			r.before = min(r.before, covered.before)
		case "lt":
			r.before = min(r.before, covered.from)
		default:
			return nil, errBounds
		}
	}
	if kind == 0 {
		return nil, errBounds
	}
	return []keyRange{r}, nil
}

// boundRange returns the keys that equal a bound. A date equals every instant of its day.
func boundRange(field string, bound any) (kind byte, covered keyRange) {
	switch v := bound.(type) {
	case json.Number:
		kind = kindNumber
	case string:
		if t, wholeDay, ok := parseInstant(v); ok {
			span := time.Nanosecond
			if wholeDay {
				span = 24 * time.Hour
			}
			return kindInstant, keyRange{instantKey(field, t), instantKey(field, t.Add(span))}
		}
		kind = kindString
	}
	key := valueKey(field, bound)
	return kind, keyRange{key, after(key)}
}
