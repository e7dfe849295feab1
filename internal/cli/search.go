package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	rankloop "rankloop/clients/go"
)

type searchCommand struct {
	inCollection
	inDataset
	Query          []string `arg:"" help:"What to search for."`
	Limit          int      `short:"n" default:"5" placeholder:"N" help:"How many results, up to 100. Default: 5."`
	Filter         []string `short:"f" sep:"none" placeholder:"KEY=VALUE" help:"Keep to documents whose metadata matches; also >=, >, <= and <. Repeat a key for any of its values."`
	OnePerDocument bool     `help:"Show only each document's best region."`
	Full           bool     `help:"Show whole regions, not excerpts."`
	Report         bool     `help:"Also report this search to the dataset, for review."`
}

func (*searchCommand) Help() string {
	return `Examples:

    rankloop search how do I reset my password
    rankloop search -c handbook -f team=billing -f 'year>=2024' refunds`
}

func (c *searchCommand) Run(ctx context.Context, s *session) error {
	filter, err := parseFilter(c.Filter)
	if err != nil {
		return err
	}
	if c.Limit < 1 {
		return usage("--limit must be at least 1")
	}
	request := rankloop.SearchRequest{Query: strings.Join(c.Query, " "), Limit: c.Limit, Filter: filter, OnePerDocument: c.OnePerDocument}
	if c.Report {
		if _, err := c.dataset(ctx, s); err != nil {
			return err
		}
		request.Report = &rankloop.SearchReport{DatasetID: c.Dataset}
	}
	collection, err := c.collection(ctx, s)
	if err != nil {
		return err
	}
	found, err := s.search(ctx, collection, request)
	if err != nil {
		return err
	}
	s.noteDegradations(found.v.Degradations)
	if err := s.show(found, "%s", c.render(found.v.Results, isTerminal(s.out) && os.Getenv("NO_COLOR") == "")); err != nil {
		return err
	}
	if report := found.v.Report; report != nil && report.Code != "" {
		return fmt.Errorf("the search was not reported: %s", report.Code)
	} else if report != nil {
		s.note("Reported as %s.", report.EventID)
	}
	return nil
}

func (s *session) noteDegradations(degradations []string) {
	for _, degradation := range degradations {
		s.note("Note: %s", oneLine(degradation))
	}
}

// search waits for a first index that is on its way, as after a first start.
func (s *session) search(ctx context.Context, collection *rankloop.Collection, request rankloop.SearchRequest) (reply[rankloop.SearchResponse], error) {
	ask := func() (reply[rankloop.SearchResponse], error) {
		return call[reply[rankloop.SearchResponse]](ctx, s, http.MethodPost, collection.Path+"/search", request)
	}
	found, err := ask()
	var state collectionEntry
	if json.Unmarshal(refusal(err).Body, &state) != nil || state.RetrievalIndex.Status != "compiling" {
		return found, err
	}
	s.note("Waiting for the index to compile...")
	if err := s.awaitIndex(ctx, collection); err != nil {
		return found, err
	}
	return ask()
}

var (
	filterTerm = regexp.MustCompile(`(?s)^([^<>=]+)(>=|<=|>|<|=)(.*)$`)
	boundNames = map[string]string{">=": "gte", ">": "gt", "<=": "lte", "<": "lt"}
)

func parseFilter(terms []string) (map[string]any, error) {
	filter := map[string]any{}
	for _, term := range terms {
		parts := filterTerm.FindStringSubmatch(term)
		if parts == nil {
			return nil, usage("a filter looks like team=billing or 'year>=2024'")
		}
		key, text := strings.TrimSpace(parts[1]), strings.TrimSpace(parts[3])
		var typed any
		_ = json.Unmarshal([]byte(text), &typed)
		switch typed.(type) {
		case float64, bool, string:
		default:
			typed = text
		}
		values, isList := filter[key].([]any)
		bounds, isRange := filter[key].(map[string]any)
		switch bound, ranged := boundNames[parts[2]]; {
		case ranged && isList, !ranged && isRange:
			return nil, usage("filter %s by values or by a range, not both", key)
		case ranged && isRange:
			bounds[bound] = typed
		case ranged:
			filter[key] = map[string]any{bound: typed}
		default:
			// A shell cannot say whether 2024 is a number or a text, so both match.
			if _, isText := typed.(string); !isText {
				values = append(values, text)
			}
			filter[key] = append(values, typed)
		}
	}
	return filter, nil
}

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
