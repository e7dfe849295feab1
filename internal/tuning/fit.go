package tuning

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"rankloop/internal/pipeline"
	"rankloop/internal/verdict"
)

const (
	folds = 5
	// maxValidated and maxReranked bound a fit's time, in queries. The reranker costs a hundred times the rest of a search.
	maxValidated = 600
	maxReranked  = 40
	// caution is how many standard errors are taken off a gain before it is believed.
	caution = 2
	// untouchedWeight makes a query count more if no review chose its documents: tomorrow's traffic has more of those.
	untouchedWeight = 2
)

// menu is what validation chooses from. The first is gentle, and is taken where there is too little to choose on.
var menu = []Settings{
	{Attach: 0.5, Move: 0.25, Lift: 0.25},
	{Lift: 0.5},
	{Lift: 1},
	{Attach: 1},
	{Attach: 1, Move: 0.5},
	{Attach: 1, Move: 0.5, Lift: 0.5},
	{Attach: 1, Move: 0.5, Lift: 1.5},
}

// A trial is an example with an overlay that has not seen its topic.
type trial struct {
	Example
	overlay *Overlay
	weight  float64
}

// Fit chooses the settings by cross-validation: each example is searched with what the other folds teach.
// The same examples always give the same settings.
func Fit(ctx context.Context, p pipeline.Pipeline, examples []Example) (Settings, error) {
	trials, err := fold(p, examples)
	if err != nil || len(trials) < verdict.MinQueries {
		gentle := menu[0]
		gentle.Weights = p.Weights
		return gentle, err
	}
	chosen, lists, err := chooseStrengths(ctx, p, trials)
	if err != nil {
		return chosen, err
	}
	// Other weights only reorder what the sources have listed, so they are tried without searching again.
	for _, source := range []func(*pipeline.Weights) *float64{
		func(w *pipeline.Weights) *float64 { return &w.Lexical },
		func(w *pipeline.Weights) *float64 { return &w.Dense },
		func(w *pipeline.Weights) *float64 { return &w.Structure },
	} {
		chosen.Weights = chooseWeight(trials, lists, chosen.Weights, source)
	}
	if p.Reranker == nil {
		return chosen, nil
	}
	trials = trials[:min(len(trials), maxReranked)]
	if lists, err = searchAll(ctx, p, trials, chosen, true); err == nil {
		chosen.Weights = chooseWeight(trials, lists, chosen.Weights, func(w *pipeline.Weights) *float64 { return &w.Reranker })
	}
	return chosen, err
}

// fold makes a trial of the examples that can be answered, in the order of a hash of their topics.
func fold(p pipeline.Pipeline, examples []Example) (trials []trial, err error) {
	hashes := make(map[string]uint64, len(examples))
	var held []Example
	for _, e := range examples {
		sum := sha256.Sum256([]byte("fold " + e.Topic))
		if _, seen := hashes[e.Topic]; !seen && len(e.Relevant()) > 0 {
			held = append(held, e)
		}
		hashes[e.Topic] = binary.BigEndian.Uint64(sum[:])
	}
	slices.SortFunc(held, func(a, b Example) int { return cmp.Compare(hashes[a.Topic], hashes[b.Topic]) })
	held = held[:min(len(held), maxValidated)]
	Excuse(held, examples)

	trials = make([]trial, len(held))
	for k := range uint64(folds) {
		others := slices.DeleteFunc(slices.Clone(examples), func(e Example) bool { return hashes[e.Topic]%folds == k })
		overlay, err := NewOverlay(p.Index, others)
		if err != nil {
			return nil, err
		}
		touched := map[int]bool{}
		for _, other := range others {
			for _, region := range other.Relevant() {
				touched[p.Index.DocumentOf(region)] = true
			}
		}
		for i, e := range held {
			if hashes[e.Topic]%folds != k {
				continue
			}
			trials[i] = trial{e, overlay, untouchedWeight}
			if slices.ContainsFunc(e.Relevant(), func(region int) bool { return touched[p.Index.DocumentOf(region)] }) {
				trials[i].weight = 1
			}
		}
	}
	return trials, nil
}

// chooseStrengths takes the surest gain on the menu, or nothing if none gains. It returns that choice's lists too.
func chooseStrengths(ctx context.Context, p pipeline.Pipeline, trials []trial) (Settings, [][]pipeline.Candidate, error) {
	chosen, surest := Settings{Weights: p.Weights}, math.Inf(-1)
	lists, err := searchAll(ctx, p, trials, chosen, false)
	if err != nil {
		return chosen, nil, err
	}
	before := scoreAll(trials, lists, p.Weights)
	for _, settings := range menu {
		settings.Weights = p.Weights
		found, err := searchAll(ctx, p, trials, settings, false)
		if err != nil {
			return chosen, nil, err
		}
		if mean, sure := gain(trials, before, scoreAll(trials, found, p.Weights)); mean > 0 && sure > surest {
			chosen, surest, lists = settings, sure, found
		}
	}
	return chosen, lists, nil
}

// chooseWeight changes one weight only for a sure gain, as a weight acts on every query.
func chooseWeight(trials []trial, lists [][]pipeline.Candidate, current pipeline.Weights, weight func(*pipeline.Weights) *float64) pipeline.Weights {
	chosen, surest := current, 0.0
	before := scoreAll(trials, lists, current)
	for _, factor := range []float64{0.25, 0.5, 2, 4} {
		changed := current
		*weight(&changed) *= factor
		if _, sure := gain(trials, before, scoreAll(trials, lists, changed)); sure > surest {
			chosen, surest = changed, sure
		}
	}
	return chosen
}

func searchAll(ctx context.Context, p pipeline.Pipeline, trials []trial, settings Settings, rerank bool) ([][]pipeline.Candidate, error) {
	lists := make([][]pipeline.Candidate, len(trials))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range trials {
		group.Go(func() error {
			tuned := t.overlay.Tune(p, settings)
			if t.Vector != nil {
				tuned.Embedder = embedded{p.Embedder, t.Vector}
			}
			found, err := tuned.Search(ctx, pipeline.Request{Query: t.Query, Limit: 1, Rerank: rerank}, nil)
			lists[i] = found.Candidates
			return errors.Join(append(found.Failures, err)...)
		})
	}
	return lists, group.Wait()
}

// scoreAll puts each list in the order of the weights, and gives its nDCG.
func scoreAll(trials []trial, lists [][]pipeline.Candidate, weights pipeline.Weights) []float64 {
	scores := make([]float64, len(trials))
	for i, list := range lists {
		weights.Fuse(list)
		weights.Blend(list)
		scores[i] = trials[i].score(regionsOf(list[:min(len(list), pipeline.RerankDepth)])).NDCG
	}
	return scores
}

// gain gives the mean of the weighted differences, and what is left of it after caution.
func gain(trials []trial, before, after []float64) (mean, sure float64) {
	n := float64(len(trials))
	var squares float64
	for i, t := range trials {
		difference := t.weight * (after[i] - before[i])
		mean, squares = mean+difference/n, squares+difference*difference/n
	}
	return mean, mean - caution*math.Sqrt(max(squares-mean*mean, 0)/(n-1))
}
