package tuning

import (
	"context"
	"math"

	"rankloop/internal/pipeline"
	"rankloop/internal/verdict"
)

const (
	// maxReranked bounds a fit's time, in queries. The reranker costs a hundred times the rest of a search.
	maxReranked = 24
	// So many standard errors are taken off a gain before it is believed. A weight needs more,
	// as sixteen are tried and each acts on every query.
	caution, weightCaution = 2, 3
	// A loss of nDCG on new topics is set against the gain at novelShare, and may not pass maxNovelLoss.
	novelShare, maxNovelLoss = 0.25, 0.01
)

// What validation chooses from. Margins reach far because some models put all queries nearer to each other than to any passage.
var (
	wordStrengths = []float64{0, 0.5, 1, 2, 4}
	leadStrengths = []float64{0, 0.5, 1, 2, 4, 8, 16}
	margins       = []float64{0.3, 0.2, 0.1, 0.05, 0, -0.05, -0.1, -0.2}
	weightFactors = []float64{0.25, 0.5, 2, 4}
)

// gentle is taken where there is too little to choose on.
var gentle = Settings{Words: 0.5, Lead: 1, Margin: 0.05}

// Fit chooses the settings by leave-one-out validation: each example is searched with what the others teach.
// The same examples always give the same settings.
func Fit(ctx context.Context, p pipeline.Pipeline, examples []Example) (Settings, error) {
	trials, err := newTrials(ctx, p, examples)
	if err != nil || len(trials) < verdict.MinQueries {
		settings := gentle
		settings.Weights = p.Weights
		return settings, err
	}
	// The weights come first, as they set the scale that lifts are on.
	chosen := Settings{Weights: p.Weights}
	for _, weight := range []*float64{&chosen.Weights.Lexical, &chosen.Weights.Dense, &chosen.Weights.Structure} {
		chooseWeight(weight, func() []float64 { return scoreAll(trials, familiar, chosen) })
	}
	// Labels that have nothing to do with their queries can still seem to gain, by raising the passages that are chosen most.
	if lifting := chooseStrengths(trials, chosen); sureGain(scoreAll(trials, mislabelled, lifting), scoreAll(trials, familiar, lifting), caution) > 0 {
		chosen = lifting
	}
	if p.Reranker != nil {
		err = chooseRerankerWeight(ctx, p, trials[:min(len(trials), maxReranked)], &chosen)
	}
	return chosen, err
}

// chooseStrengths takes turns at the settings for the lead and for the words, and keeps what gains most at a small loss on new topics.
func chooseStrengths(trials []trial, none Settings) Settings {
	before, novelBefore := scoreAll(trials, familiar, none), scoreAll(trials, novel, none)
	chosen, best, tried := none, 0.0, map[Settings]bool{none: true}
	try := func(s Settings) {
		if s.Lead == 0 {
			s.Margin = 0
		}
		if tried[s] {
			return
		}
		tried[s] = true
		gain := sureGain(before, scoreAll(trials, familiar, s), 0)
		if gain <= best {
			return
		}
		loss := max(-sureGain(novelBefore, scoreAll(trials, novel, s), 0), 0)
		if worth := gain - novelShare*loss; loss <= maxNovelLoss && worth > best {
			chosen, best = s, worth
		}
	}
	for range 2 {
		words := chosen.Words
		for _, margin := range margins {
			for _, lead := range leadStrengths {
				try(Settings{words, lead, margin, none.Weights})
			}
		}
		s := chosen
		for _, s.Words = range wordStrengths {
			try(s)
		}
	}
	return chosen
}

// chooseWeight changes a weight that score reads, and only for a sure gain.
func chooseWeight(weight *float64, score func() []float64) {
	was, before := *weight, score()
	chosen, surest := was, 0.0
	for _, factor := range weightFactors {
		*weight = was * factor
		if gain := sureGain(before, score(), weightCaution); gain > surest {
			chosen, surest = *weight, gain
		}
	}
	*weight = chosen
}

func chooseRerankerWeight(ctx context.Context, p pipeline.Pipeline, trials []trial, settings *Settings) error {
	lists := make([][]pipeline.Candidate, len(trials))
	err := inParallel(ctx, trials, func(ctx context.Context, i int, t *trial) (err error) {
		lists[i], err = t.search(ctx, t.views[familiar].tune(p, *settings), true)
		return err
	})
	if err != nil {
		return err
	}
	chooseWeight(&settings.Weights.Reranker, func() (scores []float64) {
		for i, list := range lists {
			settings.Weights.Blend(list)
			scores = append(scores, trials[i].ndcg(list))
		}
		return scores
	})
	return nil
}

func scoreAll(trials []trial, on premise, settings Settings) []float64 {
	scores := make([]float64, len(trials))
	for i := range trials {
		scores[i] = trials[i].score(on, settings)
	}
	return scores
}

// sureGain is the mean difference less so many of its standard errors.
func sureGain(before, after []float64, errors float64) float64 {
	n := float64(len(before))
	var mean, squares float64
	for i := range before {
		difference := after[i] - before[i]
		mean, squares = mean+difference/n, squares+difference*difference/n
	}
	return mean - errors*math.Sqrt(max(squares-mean*mean, 0)/(n-1))
}
