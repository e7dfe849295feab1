package table_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"rankloop/internal/table"
)

// Any file gives storable text or an error with a line, however its bytes arrive.
func FuzzRead(f *testing.F) {
	f.Add([]byte("\ufeffTitle;;\r\nQuery;Answer;Tags;Metadata\r\n'=1;\"a\r\n\"\"b\";['x', 'y'];{}\r"), false)
	f.Add([]byte("sep=|\nanchor|positive|tags|other|other\na|b|[\"\\u0000\"]|c|d"), false)
	f.Add([]byte("\xff\xfea\x00,\x00"), false)
	f.Add([]byte(`{"anchor":"a\\u0000","positive":1.0,"tags":["x",null],"metadata":{"a":[]},"other":"\u00e9"}`+"\n\n{"), true)
	f.Fuzz(func(t *testing.T, file []byte, lines bool) {
		format := map[bool]table.Format{false: table.CSV, true: table.JSONLines}[lines]
		records, err := readAll(bytes.NewReader(file), format, pairColumns)
		if bad, ok := errors.AsType[*table.Error](err); err != nil && (!ok || bad.Line < 1) {
			t.Fatalf("an error with no line: %v", err)
		}
		if !slices.IsSortedFunc(records, func(a, b table.Record) int { return a.Line - b.Line }) {
			t.Fatal("lines are out of order")
		}
		for _, record := range records {
			for _, text := range append(slices.Collect(maps.Values(record.Text)), record.Lists["tags"]...) {
				if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
					t.Fatalf("%q cannot be stored", text)
				}
			}
		}
		trickled, errTrickled := readAll(iotest.OneByteReader(bytes.NewReader(file)), format, pairColumns)
		if !reflect.DeepEqual(records, trickled) || fmt.Sprint(err) != fmt.Sprint(errTrickled) {
			t.Fatalf("whole: %v, %v; a byte at a time: %v, %v", records, err, trickled, errTrickled)
		}
	})
}
