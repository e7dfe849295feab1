package table

import (
	"bufio"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
)

// guard, in front of a cell, makes a spreadsheet show it as text.
const guard = "'"

// needsGuard says whether a spreadsheet could run a cell as a formula. It looks past any guards, so that text which
// starts with one of its own gets another, and the reader can always take exactly one off.
func needsGuard(cell string) bool {
	cell = strings.TrimLeft(cell, guard)
	return strings.IndexAny(cell, "\t\r\n") == 0 ||
		strings.IndexAny(strings.TrimLeftFunc(cell, unicode.IsSpace), "=+-@＝＋－＠") == 0
}

func unguard(cell string) string {
	if text, guarded := strings.CutPrefix(cell, guard); guarded && needsGuard(text) {
		return text
	}
	return cell
}

// Writer writes CSV whose cells are inert in a spreadsheet and come back unchanged from Read.
type Writer struct{ out *bufio.Writer }

// NewWriter starts a file with a byte order mark, without which Excel misreads UTF-8. Call Flush at the end.
func NewWriter(w io.Writer) *Writer {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("\uFEFF") // an error stays in out, for Write and Flush to return
	return &Writer{out}
}

// Write writes one row, the header first.
func (w *Writer) Write(cells ...string) error {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if needsGuard(cell) {
			cell = guard + cell
		}
		if strings.ContainsAny(cell, separators+"\"\r\n\uFEFF") || cell != strings.TrimSpace(cell) {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		row[i] = cell
	}
	// Rows end in LF alone, so that Read leaves a CRLF inside a cell as it is.
	_, err := w.out.WriteString(strings.Join(row, ",") + "\n")
	return err
}

// Flush writes what is still buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

// ListCell gives the cell that a List column reads back as these items.
func ListCell(items []string) string {
	if !slices.ContainsFunc(items, func(item string) bool {
		return strings.ContainsAny(item, listSeparators+"[") || item != strings.TrimSpace(item)
	}) {
		return strings.Join(items, ", ")
	}
	cell, _ := json.Marshal(items) // fails only on invalid UTF-8, which is never stored
	return string(cell)
}
