// Package qrels reads relevance judgments and their queries, from the files of TREC and BEIR and from tables.
package qrels

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"rankloop/internal/table"
)

// MaxGrade bounds a grade on either side of zero.
const MaxGrade = 1000

// A Judgment grades a document for a query. Above 0 is relevant.
type Judgment struct {
	Line                int
	QueryID, DocumentID string
	Grade               int
}

var judgmentColumns = []table.Column{
	{Name: "query-id", Aliases: []string{"qid", "topic", "topic-id", "query"}, Required: true},
	{Name: "corpus-id", Aliases: []string{"document-id", "doc-id", "docno", "document", "pid"}, Required: true},
	{Name: "score", Aliases: []string{"relevance", "rel", "grade", "label"}, Required: true},
}

// trecJudgment is a query id, an optional iteration, a document id and a grade. Tabs allow spaces in an id.
var trecJudgment = []*regexp.Regexp{
	regexp.MustCompile(`^([^\t]+)\t+(?:(?:Q0|[\d.]+)\t+)?([^\t]+)\t+([-+]?[\d.,]+)$`),
	regexp.MustCompile(`^(\S+)\s+(?:(?:Q0|[\d.]+)\s+)?(\S+)\s+([-+]?[\d.,]+)$`),
	regexp.MustCompile(`^([^,;]+)[,;]([^,;]+)[,;]\s*([-+]?[\d.]+)$`),
}

// ReadJudgments reads TREC qrels, or a table with a header such as BEIR's. Its errors are *table.Error.
func ReadJudgments(file string) ([]Judgment, error) {
	rows, err := readRows(file, judgmentColumns, trecJudgment, "expected a query id, a document id and a grade, as in TREC or BEIR qrels")
	judgments := make([]Judgment, len(rows))
	for i, r := range rows {
		grade, bad := strconv.ParseFloat(strings.Replace(r.cells[2], ",", ".", 1), 64)
		if bad != nil || grade != math.Trunc(grade) || math.Abs(grade) > MaxGrade {
			return nil, &table.Error{Line: r.line, Cause: fmt.Sprintf("the grade is not a whole number from -%d to %[1]d", MaxGrade)}
		}
		judgments[i] = Judgment{r.line, r.cells[0], r.cells[1], int(grade)}
	}
	return judgments, err
}

// A row has a cell for each column, and none is blank.
type row struct {
	line  int
	cells []string
}

// readRows reads a table with a header, or else lines of which each matches one of the patterns.
func readRows(file string, columns []table.Column, patterns []*regexp.Regexp, expected string) ([]row, error) {
	text, err := decode(file)
	if err != nil {
		return nil, err
	}
	rows, tableErr := readTable(text, columns)
	if tableErr == nil || len(rows) > 0 {
		return rows, tableErr
	}
	for number, line := range filledLines(text) {
		var match []string
		for _, pattern := range patterns {
			if match == nil {
				match = pattern.FindStringSubmatch(line)
			}
		}
		switch {
		case match != nil:
			for i := range match {
				match[i] = unquote(strings.TrimSpace(match[i]))
			}
			rows = append(rows, row{number, match[1:]})
		case len(rows) > 0:
			return nil, &table.Error{Line: number, Cause: expected}
		default:
			cause, _ := errors.AsType[*table.Error](tableErr)
			return nil, &table.Error{Line: cause.Line, Cause: expected + "; read as a table, " + cause.Cause}
		}
	}
	return rows, nil
}

// unquote undoes what a spreadsheet does to a cell that it saves.
func unquote(cell string) string {
	if len(cell) > 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
		return strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`)
	}
	return cell
}

// readTable returns the rows before an error too.
func readTable(text string, columns []table.Column) (rows []row, err error) {
	format := table.CSV
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		format = table.JSONLines
	}
	for record, err := range table.Read(strings.NewReader(text), format, columns) {
		if err != nil {
			return rows, err
		}
		r := row{line: record.Line}
		for _, column := range columns {
			cell := strings.TrimSpace(record.Text[column.Name])
			if cell == "" {
				err = cmp.Or[error](err, &table.Error{Line: record.Line, Cause: column.Name + " is empty"})
			}
			r.cells = append(r.cells, cell)
		}
		if rows = append(rows, r); err != nil {
			return rows, err
		}
	}
	return rows, nil
}

// decode gives a file's text with LF line breaks.
func decode(file string) (string, error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), file)
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\uFEFF", "", "\x1a", "").Replace(text)
	for number, line := range filledLines(text) {
		if err != nil || !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", &table.Error{Line: number, Cause: "the text is not UTF-8; save the file with that encoding"}
		}
	}
	return text, nil
}

// filledLines yields the lines that are neither blank nor comments, trimmed, with their numbers.
func filledLines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number++
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") && !yield(number, line) {
				return
			}
		}
	}
}
