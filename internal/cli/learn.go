package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"
)

// A comparison is what a tuning and an evaluation end with. Scores are nDCG@10.
type comparison struct {
	job
	Verdict   string  `json:"verdict"`
	Baseline  float64 `json:"baseline"`
	Candidate float64 `json:"candidate"`
	// Interval bounds Candidate minus Baseline.
	Interval     []float64 `json:"interval"`
	Queries      int       `json:"queries"`
	Explanation  string    `json:"explanation"`
	Degradations []string  `json:"degradations"`
}

func (c comparison) String() string {
	verdict := strings.TrimSpace(fmt.Sprintf("Verdict: %s. %s", c.Verdict, c.Explanation))
	if c.Queries == 0 {
		return verdict
	}
	text := fmt.Sprintf("nDCG@10 on %d queries: %.3f active, %.3f new", c.Queries, c.Baseline, c.Candidate)
	if len(c.Interval) == 2 {
		text += fmt.Sprintf("; the difference is between %+.3f and %+.3f", c.Interval[0], c.Interval[1])
	}
	return text + ".\n" + verdict
}

type learnCommand struct {
	inCollection
	inDataset
	Activate bool `help:"Make searches follow the tuning if it proves better on held-out queries."`
}

func (*learnCommand) Help() string {
	return `Examples:

    rankloop learn -c handbook --activate`
}

func (c *learnCommand) Run(ctx context.Context, s *session) error {
	collection, err := c.collection(ctx, s)
	if err != nil {
		return err
	}
	if _, err := c.dataset(ctx, s); err != nil {
		return err
	}
	tuning, err := runJob[comparison](ctx, s, "Learning", collection.Path+"/tunings", map[string]int64{"datasetId": c.Dataset})
	if err != nil {
		return err
	}
	activated, outcome := c.Activate && tuning.v.Verdict == "improved", "Searches are unchanged."
	switch {
	case activated:
		if _, err := call[any](ctx, s, http.MethodPost, collection.Path+"/tunings/"+tuning.v.ID+"/activate", struct{}{}); err != nil {
			return err
		}
		outcome = "Searches now follow it."
	case tuning.v.Verdict == "improved":
		outcome = "Searches are unchanged until you run this with --activate."
	}
	return s.show(map[string]any{"tuning": tuning, "activated": activated}, "Tuning %s\n%s\n%s", tuning.v.ID, tuning.v, outcome)
}
