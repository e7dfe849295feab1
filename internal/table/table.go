// Package table reads users' CSV and JSON Lines files as they are really saved, and writes CSV that is safe to open.
package table

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"strings"
)

// MaxRecordBytes is the longest record that is read.
const MaxRecordBytes = 32 << 20

// Format is a kind of table file.
type Format string

// The supported formats. CSV covers commas, semicolons, tabs and pipes.
const (
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
)

// FormatOf gives the format that a file name's extension stands for, in any letter case.
func FormatOf(name string) (Format, bool) {
	switch strings.ToLower(path.Ext(name)) {
	case ".csv", ".tsv":
		return CSV, true
	case ".jsonl", ".ndjson":
		return JSONLines, true
	default:
		return "", false
	}
}

// FormatOfMediaType gives the format of a media type, as mime.ParseMediaType returns it.
func FormatOfMediaType(mediaType string) (Format, bool) {
	switch mediaType {
	case "text/csv", "text/tab-separated-values":
		return CSV, true
	case "application/x-ndjson", "application/jsonl", "application/x-jsonlines":
		return JSONLines, true
	default:
		return "", false
	}
}

// Record is one row or line. Its maps are keyed by Column.Name, and leave out what is missing, empty or null.
type Record struct {
	// Line is where the record starts, counting from 1.
	Line int
	// Text has the Text columns, and the JSON columns as JSON text.
	Text map[string]string
	// Lists has the List columns.
	Lists map[string][]string
	// Others has the columns that were not asked for, From CSV, names are in lower case and a value is a string, or a []string
	// where the header repeats a name. From JSON Lines, names are as written and a value is a jsontext.Value, which keeps every digit.
	Others map[string]any
}

// Error is a fault in a file. It quotes none of the file.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

func errorAt(line int, format string, args ...any) error {
	return &Error{line, fmt.Sprintf(format, args...)}
}

// Read streams a file's records, and stops after the first error: an *Error, or the one that r gave.
// An empty file has no records.
func Read(r io.Reader, format Format, columns []Column) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		lines := newLines(r)
		next := (&csvReader{lines: lines, columns: columns}).next
		if format == JSONLines {
			next = (&jsonReader{lines: lines, columns: columns}).next
		}
		for {
			record, err := next()
			if errors.Is(err, errEnd) || !yield(record, err) || err != nil {
				return
			}
		}
	}
}
