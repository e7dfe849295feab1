package cli

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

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
