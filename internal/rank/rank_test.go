package rank_test

import (
	"math"
	"testing"

	"rankloop/internal/rank"
)

func TestMetrics(t *testing.T) {
	two := rank.Judgments[string]{"a": 1, "b": 1, "judged": 0}
	for name, c := range map[string]struct {
		judgments         rank.Judgments[string]
		found             []string
		k                 int
		ndcg, mrr, recall float64
	}{
		"one document as three regions": {two, []string{"a", "a", "a"}, 10, 0.613, 1, 0.5},
		"a repeat takes no rank":        {two, []string{"x", "x", "a"}, 2, 0.387, 0.5, 0.5},
		"no hits":                       {two, nil, 10, 0, 0, 0},
		"past the cut":                  {two, []string{"judged", "a"}, 1, 0, 0, 0},
		"the ideal is cut too":          {two, []string{"a"}, 1, 1, 1, 0.5},
		"linear gain":                   {rank.Judgments[string]{"a": 1, "b": 3}, []string{"a", "b"}, 10, 0.797, 1, 1},
		"nothing relevant":              {rank.Judgments[string]{"a": 0, "b": -1}, []string{"a", "b"}, 10, 0, 0, 0},
	} {
		got := []float64{c.judgments.NDCG(c.found, c.k), c.judgments.MRR(c.found, c.k), c.judgments.Recall(c.found, c.k)}
		for i, want := range []float64{c.ndcg, c.mrr, c.recall} {
			if !(math.Abs(got[i]-want) < 0.0005) {
				t.Errorf("%s: nDCG, MRR and recall are %v; want %v at %d", name, got, want, i)
			}
		}
	}
}

func TestReciprocal(t *testing.T) {
	if listed, absent := rank.Reciprocal(0.5, 60, 4), rank.Reciprocal(0.5, 60, 0); listed != 1.0/128 || absent != 0 {
		t.Errorf("got %v for rank 4 and %v for none", listed, absent)
	}
}
