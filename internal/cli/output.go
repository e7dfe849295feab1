package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"text/tabwriter"
	"time"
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

const (
	barWidth = 24
	// Quick work shows no progress at all, and a log gets a line only now and then.
	terminalRefresh = 200 * time.Millisecond
	logRefresh      = 10 * time.Second
)

// A bar shows the progress of long work.
type bar struct {
	// mu is for uploads, which the HTTP client reads on a goroutine of its own.
	mu       sync.Mutex
	to       io.Writer
	terminal bool
	drawn    time.Time
}

func (s *session) bar() *bar { return &bar{to: s.err, terminal: isTerminal(s.err), drawn: time.Now()} }

// set shows how far the work is. A total of 0 is one that is not known.
func (b *bar) set(label string, done, total int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	refresh, frame := logRefresh, "%s\n"
	if b.terminal {
		refresh, frame = terminalRefresh, "\r\x1b[K%s"
	}
	if time.Since(b.drawn) < refresh {
		return
	}
	b.drawn = time.Now()
	if total > 0 {
		done = min(done, total)
		filled := int(barWidth * done / total)
		label = fmt.Sprintf("[%s%s] %3d%%  %s", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), 100*done/total, label)
	}
	_, _ = fmt.Fprintf(b.to, frame, label)
}

// clear makes room for other output.
func (b *bar) clear() {
	if b.terminal {
		_, _ = io.WriteString(b.to, "\r\x1b[K")
	}
}
