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
	// So many standard errors are taken off a gain before it is believed. A weight needs more,
	// as sixteen are tried and each acts on every query.
	caution, weightCaution = 2, 3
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
	// control is that overlay with each example's labels given to another.
	control *Overlay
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
	if sound, err := beatsChance(ctx, p, trials, chosen, lists); err != nil || !sound {
		return Settings{Weights: p.Weights}, err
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
		control, touched := overlay.mislabelled(), map[int]bool{}
		for _, other := range others {
			for _, region := range other.Relevant() {
				touched[p.Index.DocumentOf(region)] = true
			}
		}
		for i, e := range held {
			if hashes[e.Topic]%folds != k {
				continue
			}
			trials[i] = trial{e, overlay, control, untouchedWeight}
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
		if mean, spread := gain(trials, before, scoreAll(trials, found, p.Weights)); mean > 0 && mean-caution*spread > surest {
			chosen, surest, lists = settings, mean-caution*spread, found
		}
	}
	return chosen, lists, nil
}

// beatsChance reports whether the settings do surely better with the right labels than with wrong ones. Labels that
// have nothing to do with their queries can still seem to gain, by raising the passages that are chosen most.
func beatsChance(ctx context.Context, p pipeline.Pipeline, trials []trial, settings Settings, lists [][]pipeline.Candidate) (bool, error) {
	if settings == (Settings{Weights: p.Weights}) {
		return true, nil
	}
	controls := slices.Clone(trials)
	for i := range controls {
		controls[i].overlay = controls[i].control
	}
	byChance, err := searchAll(ctx, p, controls, settings, false)
	mean, spread := gain(trials, scoreAll(trials, byChance, p.Weights), scoreAll(trials, lists, p.Weights))
	return mean > caution*spread, err
}

// chooseWeight changes one weight, only for a sure gain.
func chooseWeight(trials []trial, lists [][]pipeline.Candidate, current pipeline.Weights, weight func(*pipeline.Weights) *float64) pipeline.Weights {
	chosen, surest := current, 0.0
	before := scoreAll(trials, lists, current)
	for _, factor := range []float64{0.25, 0.5, 2, 4} {
		changed := current
		*weight(&changed) *= factor
		if mean, spread := gain(trials, before, scoreAll(trials, lists, changed)); mean-weightCaution*spread > surest {
			chosen, surest = changed, mean-weightCaution*spread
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

// gain gives the mean of the weighted differences, and its standard error.
func gain(trials []trial, before, after []float64) (mean, spread float64) {
	n := float64(len(trials))
	var squares float64
	for i, t := range trials {
		difference := t.weight * (after[i] - before[i])
		mean, squares = mean+difference/n, squares+difference*difference/n
	}
	return mean, math.Sqrt(max(squares-mean*mean, 0) / (n - 1))
}
