package index

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"math/big"
	"slices"
	"sort"
	"strconv"
	"time"

	"golang.org/x/text/unicode/norm"
)

// A metadata key is a field, a kind and a value, encoded so that byte order is the order of the values.
const (
	kindConstant = 'c' // true, false and null
	kindNumber   = 'n'
	kindString   = 's'
	kindInstant  = 't'

	maxKeyString = 128 // a longer string is ordered by this many bytes, and told apart by its digest
)

func keyPrefix(field string, kind byte) string {
	return string(append(record(nil).string(field), kind))
}

func decodeObject(data []byte) (object map[string]any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if len(data) > 0 && decoder.Decode(&object) != nil {
		return nil, errors.New("must be a JSON object")
	}
	return object, nil
}

// metadataKeys lists the keys under which a document is found. Each item of a list counts as a value of its field,
// and nested fields are joined by dots. A string that spells a number or a date, as any from a CSV file does, is found as that too.
func metadataKeys(metadata []byte) ([]string, error) {
	object, err := decodeObject(metadata)
	if err != nil {
		return nil, errors.Join(errors.New("metadata"), err)
	}
	var keys []string
	var walk func(field string, value any)
	walk = func(field string, value any) {
		switch v := value.(type) {
		case map[string]any:
			for name, inner := range v {
				walk(field+"."+name, inner)
			}
		case []any:
			for _, item := range v {
				walk(field, item)
			}
		case string:
			keys = append(keys, valueKey(field, v))
			if instant, _, ok := parseInstant(v); ok {
				keys = append(keys, instantKey(field, instant))
			} else if spellsNumber(v) {
				keys = append(keys, valueKey(field, json.Number(v)))
			} else if v == "true" || v == "false" {
				keys = append(keys, valueKey(field, v == "true"))
			}
		default:
			keys = append(keys, valueKey(field, v))
		}
	}
	for field, value := range object {
		walk(field, value)
	}
	return keys, nil
}

func spellsNumber(s string) bool {
	isDigit := func(c byte) bool { return c-'0' < 10 }
	return s != "" && (isDigit(s[0]) || s[0] == '-') && isDigit(s[len(s)-1]) && json.Valid([]byte(s))
}

// valueKey takes a decoded JSON scalar.
func valueKey(field string, value any) string {
	switch v := value.(type) {
	case string:
		if v = norm.NFC.String(v); len(v) > maxKeyString {
			sum := sha256.Sum256([]byte(v))
			v = v[:maxKeyString] + string(sum[:])
		}
		return keyPrefix(field, kindString) + v
	case json.Number:
		return keyPrefix(field, kindNumber) + numberKey(string(v))
	case bool:
		return keyPrefix(field, kindConstant) + strconv.FormatBool(v)
	}
	return keyPrefix(field, kindConstant) + "null"
}

// numberKey is the nearest float64 and then what an integer lost by it, so that 64-bit ids stay distinct.
func numberKey(number string) string {
	f, _ := strconv.ParseFloat(number, 64) // out of range gives an infinity, which still sorts rightly
	var lost int64
	if math.Abs(f) >= 1<<53 && math.Abs(f) < 1e34 {
		if exact, ok := new(big.Int).SetString(number, 10); ok {
			rounded, _ := big.NewFloat(f).Int(nil)
			lost = exact.Sub(exact, rounded).Int64()
		}
	}
	ordered := math.Float64bits(math.Abs(f)) | 1<<63
	if f < 0 {
		ordered = ^ordered
	}
	return string(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, ordered), uint64(lost)^1<<63))
}

func instantKey(field string, t time.Time) string {
	key := binary.BigEndian.AppendUint64([]byte(keyPrefix(field, kindInstant)), uint64(t.Unix())^1<<63)
	return string(binary.BigEndian.AppendUint32(key, uint32(t.Nanosecond())))
}

// parseInstant reads an ISO 8601 date, or a date and time. Without an offset it is in UTC.
func parseInstant(s string) (t time.Time, wholeDay, ok bool) {
	if len(s) < len(time.DateOnly) || len(s) > 40 || s[4] != '-' {
		return t, false, false
	}
	if len(s) > len(time.DateOnly) && s[len(time.DateOnly)] == ' ' {
		s = s[:len(time.DateOnly)] + "T" + s[len(time.DateOnly)+1:]
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, layout == time.DateOnly, true
		}
	}
	return t, false, false
}

type metadataWriter map[string]uint32s

func (m metadataWriter) add(document int, keys []string) {
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		m[key] = le.AppendUint32(m[key], uint32(document))
	}
}

func (m metadataWriter) writeTo(out *output) error {
	start := out.offset()
	var offsets uint64s
	for _, key := range slices.Sorted(maps.Keys(m)) {
		offsets.add(out.offset() - start)
		out.put(record(nil).string(key).int(len(m[key])))
		out.put(m[key])
	}
	offsets.add(uint64(len(m)))
	out.put(offsets)
	return nil
}

// A metadataTable holds each key with its documents, in key order; then each one's offset; then their count.
type metadataTable []byte

// mark sets the documents that have a key in the range.
func (m metadataTable) mark(documents bitset, r keyRange) {
	end := uint64(len(m)) - 8
	offsets := uint64s(slice(m, end-8*uint64s(slice(m, end, end+8)).at(0), end))
	entry := func(i int) (key []byte, rest cursor) {
		rest = slice(m, offsets.at(i), end)
		key = rest.take(rest.int())
		return key, rest
	}
	first := sort.Search(offsets.len(), func(i int) bool {
		key, _ := entry(i)
		return string(key) >= r.from
	})
	for i := first; i < offsets.len(); i++ {
		key, rest := entry(i)
		if string(key) >= r.before {
			return
		}
		holders := uint32s(rest.take(rest.int()))
		for j := range holders.len() {
			documents.set(holders.at(j))
		}
	}
}
