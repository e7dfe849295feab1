package verdict_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"rankloop/internal/rank"
	"rankloop/internal/verdict"
)

// The file has random rankings with their nDCG@10, RR@10 and R@10 by the Python package ir-measures.
func TestScoresAreThoseOfIRMeasures(t *testing.T) {
	data, err := os.ReadFile("testdata/ir-measures.json")
	var cases []struct {
		Grades rank.Judgments[string]
		Found  []string
		verdict.Scores
	}
	if err != nil || json.Unmarshal(data, &cases) != nil || len(cases) == 0 {
		t.Fatal("the cases cannot be read", err)
	}
	for i, c := range cases {
		if got := verdict.Score(c.Grades, c.Found); math.Abs(got.NDCG-c.NDCG)+math.Abs(got.MRR-c.MRR)+math.Abs(got.Recall-c.Recall) > 1e-8 {
			t.Errorf("case %d scores %+v, not %+v", i, got, c.Scores)
		}
	}
}

func TestRepeatsCountOnceAndNoHitsAsZero(t *testing.T) {
	grades := rank.Judgments[string]{"a": 1, "b": 1, "wrong": 0}
	if got := verdict.Score(grades, []string{"a", "a", "a", "wrong", "x", "y"}); math.Abs(got.NDCG-0.613) > 5e-4 || got.Unjudged != 0.5 {
		t.Errorf("the scores are %+v", got)
	}
	if got := verdict.Score(grades, nil); got != (verdict.Scores{}) {
		t.Errorf("no hits score %+v", got)
	}
}

// gaining makes n queries that gain what gain says.
func gaining(n int, gain func(i int) float64) []verdict.Sides[verdict.Scores] {
	queries := make([]verdict.Sides[verdict.Scores], n)
	for i := range queries {
		queries[i].Baseline.NDCG, queries[i].Candidate.NDCG = 0.5, 0.5+gain(i)
	}
	return queries
}

func TestVerdicts(t *testing.T) {
	first := func(n int, gain float64) func(int) float64 {
		return func(i int) float64 { return map[bool]float64{true: gain}[i < n] }
	}
	for name, c := range map[string]struct {
		queries []verdict.Sides[verdict.Scores]
		tries   int
		want    string
	}{
		"no queries":                    {nil, 1, verdict.NotEnoughEvidence},
		"a dozen wins of a dozen":       {gaining(12, first(12, 0.5)), 1, verdict.NotEnoughEvidence},
		"five wins and no loss":         {gaining(40, first(5, 0.5)), 1, verdict.NotEnoughEvidence},
		"seven wins":                    {gaining(40, first(7, 0.5)), 1, verdict.Improved},
		"seven wins at the twelfth try": {gaining(40, first(7, 0.5)), 12, verdict.NotEnoughEvidence},
		"the same":                      {gaining(40, first(0, 0)), 1, verdict.NoGain},
		"worse":                         {gaining(40, first(20, -0.2)), 1, verdict.NoGain},
	} {
		if got := verdict.Compare(c.queries, c.tries); got.Verdict != c.want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTheIntervalIsTheNormalOneWhereThatHolds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	queries := gaining(400, func(int) float64 { return 0.1 * random.NormFloat64() })
	// A standard error of 0.005, times the normal quantiles of 95% and 99%.
	for tries, want := range map[int]float64{1: 1.96 * 0.005, 5: 2.576 * 0.005} {
		got := verdict.Compare(queries, tries).Interval
		if half := (got[1] - got[0]) / 2; math.Abs(half/want-1) > 0.08 {
			t.Errorf("at try %d the interval is %v, not %v to each side", tries, got, want)
		}
		if slices.Reverse(queries); verdict.Compare(queries, tries).Interval != got {
			t.Error("the order of the queries changes the interval")
		}
	}
}

func TestNoiseIsRarelyCalledAnImprovement(t *testing.T) {
	random, improved := rand.New(rand.NewPCG(3, 4)), 0
	for range 100 {
		if verdict.Compare(gaining(30, func(int) float64 { return 0.3 * float64(random.IntN(3)-1) }), 1).Verdict == verdict.Improved {
			improved++
		}
	}
	if improved > 6 {
		t.Errorf("%d of 100 were, where 2.5 are expected", improved)
	}
}
