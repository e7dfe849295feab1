package cli

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	rankloop "rankloop/clients/go"
)

func (c *searchCommand) render(results []rankloop.SearchResult, colour bool) string {
	style := func(_, text string) string { return text }
	mark := func(text string) string { return "«" + text + "»" }
	if colour {
		style = func(code, text string) string { return "\x1b[" + code + "m" + text + "\x1b[0m" }
		mark = func(text string) string { return style("1;33", text) }
	}
	var blocks []string
	for _, r := range results {
		from, to := 0, len(r.Text)
		if !c.Full {
			from, to = excerpt(r.Text, r.Highlights)
		}
		text := highlight(r.Text, r.Highlights, from, to, mark)
		if !c.Full {
			text = strings.Join(strings.Fields(text), " ")
		}
		blocks = append(blocks, fmt.Sprintf("%d. %s\n   %s\n   %s", r.Rank, style("1", oneLine(heading(r))),
			strings.ReplaceAll(text, "\n", "\n   "), style("2", oneLine(citation(r)))))
	}
	return cmp.Or(strings.Join(blocks, "\n\n"), "Nothing matches.")
}

func heading(r rankloop.SearchResult) string {
	trail := r.Evidence.Headings
	if len(trail) == 0 || r.Title != "" && trail[0] != r.Title {
		trail = append([]string{cmp.Or(r.Title, r.DocumentID)}, trail...)
	}
	return strings.Join(trail, " › ")
}

// citation says where a result's text stands.
func citation(r rankloop.SearchResult) string {
	text := r.DocumentID
	if r.Evidence.Page > 0 {
		text += fmt.Sprintf(", page %d", r.Evidence.Page)
	}
	return strings.TrimSpace(fmt.Sprintf("%s, bytes %d-%d  %s", text, r.Evidence.Start, r.Evidence.End, r.Evidence.URL))
}

const (
	excerptBytes = 320
	// leadBytes of context come before an excerpt's first highlight.
	leadBytes = 60
)

// excerpt chooses the stretch of text that holds the most highlights.
func excerpt(text string, highlights [][2]int) (from, to int) {
	most := 0
	for i, first := range highlights {
		start, n := max(0, min(first[0]-leadBytes, len(text)-excerptBytes)), 0
		for _, h := range highlights[i:] {
			if h[1] <= start+excerptBytes {
				n++
			}
		}
		if n > most {
			from, most = start, n
		}
	}
	// Back to the start of a word, or of a character in a script without spaces.
	boundary := func(at int) int {
		if at >= len(text) {
			return len(text)
		}
		near := max(0, at-leadBytes/2)
		if space := strings.LastIndexAny(text[near:at], " \n"); space >= 0 {
			return near + space + 1
		}
		for at > 0 && !utf8.RuneStart(text[at]) {
			at--
		}
		return at
	}
	return boundary(from), boundary(from + excerptBytes)
}

// highlight gives text[from:to], safe for a terminal, with its highlights marked.
func highlight(text string, highlights [][2]int, from, to int, mark func(string) string) string {
	var out strings.Builder
	if from > 0 {
		out.WriteString("… ")
	}
	for _, h := range highlights {
		if start, end := max(h[0], from), min(h[1], to); start < end {
			out.WriteString(printable(text[from:start]) + mark(printable(text[start:end])))
			from = end
		}
	}
	out.WriteString(printable(text[from:to]))
	if to < len(text) {
		out.WriteString(" …")
	}
	return out.String()
}
