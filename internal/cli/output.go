package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/mattn/go-isatty"
)

// Results go to standard output; notes and progress go to standard error.

func (s *session) note(format string, args ...any) { _, _ = fmt.Fprintf(s.err, format+"\n", args...) }

// show prints a command's result: value under --json, and otherwise the text.
func (s *session) show(value any, format string, args ...any) error {
	if s.JSON {
		return json.MarshalEncode(jsontext.NewEncoder(s.out, jsontext.WithIndent("  ")), value, json.Deterministic(true))
	}
	_, err := fmt.Fprintf(s.out, format+"\n", args...)
	return err
}

// columns aligns rows of cells.
func columns(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush()
	return strings.TrimRight(text.String(), " \n")
}

// printable keeps others' text from commanding the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable(text)), " ") }

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

var shellWord = regexp.MustCompile(`^[\w./:@=+-]+$`)

// quoted is text as one word of a shell command.
func quoted(text string) string {
	if shellWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

func listing(sign string, ids []string) string {
	var text strings.Builder
	for _, id := range ids {
		text.WriteString(sign + " " + oneLine(id) + "\n")
	}
	return text.String()
}
