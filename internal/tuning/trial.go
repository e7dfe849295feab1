package tuning

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"rankloop/internal/index"
	"rankloop/internal/pipeline"
	"rankloop/internal/verdict"
)

// maxTrials bounds a fit's time, in queries.
const maxTrials = 600

// A premise is what a trial's query may learn from. In none does it see its own topic.
type premise int

const (
	// familiar has all other examples.
	familiar premise = iota
	// novel lacks those that kept any of its passages, as if it were the first query on its subject.
	novel
	// mislabelled gives each example the labels of another.
	mislabelled
	premises
)

// A trial is an example that is searched once, and can then be scored under any settings.
type trial struct {
	grader
	example *Example
	query   *index.Query
	views   [premises]view
	clues   [premises][]clue
	// candidates has those of the untuned search, and then each other region that has a clue.
	// Only the first contending ones are in a list without a lift.
	candidates []pipeline.Candidate
	contending int
	places     map[int]int // in candidates, by region
}

// newTrials searches one example of each topic that can be answered, in the order of a hash of their topics.
func newTrials(ctx context.Context, p pipeline.Pipeline, examples []Example) ([]trial, error) {
	overlay, err := NewOverlay(p.Index, examples)
	if err != nil {
		return nil, err
	}
	wrong, half := *overlay, len(examples)/2
	wrong.kept, wrong.rejected = slices.Concat(overlay.kept[half:], overlay.kept[:half]), slices.Concat(overlay.rejected[half:], overlay.rejected[:half])

	held := sample(examples)
	Excuse(held, examples)
	trials := make([]trial, len(held))
	return trials, inParallel(ctx, trials, func(ctx context.Context, i int, t *trial) error {
		t.example, t.grader = &held[i], held[i].grader()
		others, strangers := make(exampleSet, len(examples)/64+1), make(exampleSet, len(examples)/64+1)
		kept := t.example.Relevant()
		for j := range examples {
			if examples[j].Topic != t.example.Topic {
				others.add(j)
				if countShared(kept, overlay.kept[j]) == 0 {
					strangers.add(j)
				}
			}
		}
		t.views = [premises]view{familiar: {overlay, others}, novel: {overlay, strangers}, mislabelled: {&wrong, others}}
		return t.gather(ctx, p)
	})
}

func sample(examples []Example) (held []Example) {
	hashes := make(map[string]uint64, len(examples))
	for _, e := range examples {
		if _, seen := hashes[e.Topic]; !seen && len(e.Relevant()) > 0 {
			sum := sha256.Sum256([]byte(e.Topic))
			held, hashes[e.Topic] = append(held, e), binary.BigEndian.Uint64(sum[:])
		}
	}
	slices.SortFunc(held, func(a, b Example) int { return cmp.Compare(hashes[a.Topic], hashes[b.Topic]) })
	return held[:min(len(held), maxTrials)]
}

// gather keeps the candidates of an untuned search, and the clues that it would have had on each premise.
func (t *trial) gather(ctx context.Context, p pipeline.Pipeline) error {
	p.Overlay = overlayFunc(func(found pipeline.Retrieved) []index.Match {
		t.query = found.Query
		for on, v := range t.views {
			t.clues[on] = v.clues(found)
		}
		return nil
	})
	found, err := t.search(ctx, p, false)
	t.candidates, t.contending, t.places = found, min(len(found), contenders), make(map[int]int, len(found))
	for i, c := range found {
		t.places[c.Region] = i
	}
	for _, c := range slices.Concat(t.clues[:]...) {
		if _, listed := t.places[c.region]; !listed {
			t.places[c.region] = len(t.candidates)
			t.candidates = append(t.candidates, pipeline.Candidate{Region: c.region, Exact: t.query.Exact(c.region)})
		}
	}
	return err
}

func (t *trial) search(ctx context.Context, p pipeline.Pipeline, rerank bool) ([]pipeline.Candidate, error) {
	if t.example.Vector != nil {
		p.Embedder = embedded{p.Embedder, t.example.Vector}
	}
	found, err := pipeline.Whole(p.Search(ctx, pipeline.Request{Query: t.example.Query, Limit: 1, Rerank: rerank}, nil))
	return found.Candidates, err
}

// contenders is how many of the untuned candidates can reach the first results without a lift, under the weights that a fit tries.
const contenders = 3 * verdict.Depth

// score gives the nDCG that an unreranked search would have.
func (t *trial) score(on premise, settings Settings) float64 {
	list := make([]pipeline.Candidate, t.contending, t.contending+len(t.clues[on]))
	copy(list, t.candidates)
	for _, c := range t.clues[on] {
		lift, place := c.lift(settings), t.places[c.region]
		if place >= t.contending {
			if lift <= 0 {
				continue
			}
			list, place = append(list, t.candidates[place]), len(list)
		}
		list[place].Raise(lift, t.query)
	}
	settings.Weights.Fuse(list)
	return t.ndcg(list)
}

func (t *trial) ndcg(list []pipeline.Candidate) float64 {
	return t.grades.NDCG(t.counted(regionsOf(list[:min(len(list), pipeline.RerankDepth)])), verdict.Depth)
}

func inParallel(ctx context.Context, trials []trial, do func(context.Context, int, *trial) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range trials {
		group.Go(func() error { return do(ctx, i, &trials[i]) })
	}
	return group.Wait()
}
