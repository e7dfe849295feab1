// Package verdict decides, from two set-ups' scores on the same queries, whether the second is better.
package verdict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"rankloop/internal/rank"
)

// The verdicts.
const (
	Improved          = "improved"
	NoGain            = "no_gain"
	NotEnoughEvidence = "not_enough_evidence"
)

const (
	// Depth is how many results each metric reads.
	Depth = 10
	// MinQueries is the fewest from which a bootstrap is trusted.
	MinQueries = 20
	// risk is the chance that one of a test set's intervals misses its true difference. Its tries share it.
	risk      = 0.05
	resamples = 10_000
	// worthwhile is the least gain in nDCG for which more reviews are worth the wait.
	worthwhile = 0.01
)

// Scores are one query's metrics, or their means.
type Scores struct {
	NDCG   float64 `json:"ndcg"`
	MRR    float64 `json:"mrr"`
	Recall float64 `json:"recall"`
	// Unjudged is the share of the results that have no grade. They count as not relevant.
	Unjudged float64 `json:"unjudged"`
}

// Score measures a ranking.
func Score[ID comparable](grades rank.Judgments[ID], found []ID) Scores {
	scores := Scores{NDCG: grades.NDCG(found, Depth), MRR: grades.MRR(found, Depth), Recall: grades.Recall(found, Depth)}
	seen, unjudged := make(map[ID]bool, Depth), 0
	for _, id := range found {
		if _, judged := grades[id]; len(seen) < Depth && !seen[id] {
			if seen[id] = true; !judged {
				unjudged++
			}
		}
	}
	scores.Unjudged = float64(unjudged) / float64(max(len(seen), 1))
	return scores
}

// Sides holds something of the set-up that is active, and the same of the one that may replace it.
type Sides[T any] struct {
	Baseline  T `json:"baseline"`
	Candidate T `json:"candidate"`
}

// Outcome is a comparison's result. It holds no user's text.
type Outcome struct {
	Verdict     string `json:"verdict"`
	Explanation string `json:"explanation"`
	// Baseline and Candidate are mean nDCG, and Interval bounds Candidate - Baseline.
	Baseline   float64       `json:"baseline"`
	Candidate  float64       `json:"candidate"`
	Interval   [2]float64    `json:"interval"`
	Confidence float64       `json:"confidence"`
	Tries      int           `json:"tries"`
	Queries    int           `json:"queries"`
	Better     int           `json:"better"`
	Worse      int           `json:"worse"`
	Metrics    Sides[Scores] `json:"metrics"`
}

// Compare judges by a paired bootstrap. tries counts the candidates that have met these queries, this one included.
// The same scores always give the same outcome.
func Compare(queries []Sides[Scores], tries int) Outcome {
	o := Outcome{Tries: tries, Queries: len(queries), Confidence: 1 - risk/float64(tries), Metrics: Mean(queries)}
	o.Baseline, o.Candidate = o.Metrics.Baseline.NDCG, o.Metrics.Candidate.NDCG
	gains := make([]float64, len(queries))
	for i, q := range queries {
		gains[i] = q.Candidate.NDCG - q.Baseline.NDCG
		if gains[i] > 0 {
			o.Better++
		} else if gains[i] < 0 {
			o.Worse++
		}
	}
	tail := (1 - o.Confidence) / 2
	o.Interval = interval(gains, tail)
	// A bootstrap cannot see that a handful of wins, with no loss, may be a run of luck.
	lucky := math.Pow(0.5, float64(o.Better)) > tail
	switch {
	case o.Queries < MinQueries:
		o.Verdict, o.Explanation = NotEnoughEvidence, fmt.Sprintf("A verdict needs %d queries to judge on, and there are %d.", MinQueries, o.Queries)
	case o.Interval[0] > 0 && !lucky:
		o.Verdict, o.Explanation = Improved, "The candidate is better, by more than chance explains."
	case o.Interval[1] < 0:
		o.Verdict, o.Explanation = NoGain, "The candidate is worse, by more than chance explains."
	case o.Candidate <= o.Baseline || o.Interval[1] < worthwhile:
		o.Verdict, o.Explanation = NoGain, "The candidate does no better than the baseline, or too little to matter."
	default:
		o.Verdict, o.Explanation = NotEnoughEvidence, "The candidate is ahead, but chance could explain it. More judged queries would tell."
	}
	return o
}

// Mean averages each side's scores. It is zero for no queries.
func Mean(queries []Sides[Scores]) (mean Sides[Scores]) {
	for _, q := range queries {
		mean.Baseline.add(q.Baseline)
		mean.Candidate.add(q.Candidate)
	}
	n := float64(max(len(queries), 1))
	for _, s := range []*Scores{&mean.Baseline, &mean.Candidate} {
		*s = Scores{s.NDCG / n, s.MRR / n, s.Recall / n, s.Unjudged / n}
	}
	return mean
}

func (s *Scores) add(o Scores) {
	*s = Scores{s.NDCG + o.NDCG, s.MRR + o.MRR, s.Recall + o.Recall, s.Unjudged + o.Unjudged}
}

// interval cuts a tail off each end of the means of resampled gains.
func interval(gains []float64, tail float64) [2]float64 {
	if len(gains) == 0 {
		return [2]float64{-1, 1}
	}
	slices.Sort(gains) // so that the order of the queries does not matter
	random := rand.New(rand.NewPCG(1, 1))
	means := make([]float64, resamples)
	for i := range means {
		for range gains {
			means[i] += gains[random.IntN(len(gains))]
		}
		means[i] /= float64(len(gains))
	}
	slices.Sort(means)
	cut := int(tail * resamples)
	return [2]float64{means[cut], means[resamples-1-cut]}
}
