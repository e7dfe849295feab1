package tuning

import (
	"bytes"
	"slices"

	"rankloop/internal/index"
	"rankloop/internal/pipeline"
	"rankloop/internal/vec"
)

// An Overlay holds examples so that those like a query are quickly found. It is safe for concurrent use.
type Overlay struct {
	index *index.Index
	// kept and rejected are each example's regions, in order.
	kept, rejected [][]int
	words          *wordIndex
	vectors        *vec.Store // a row an example; nil if one has no vector
	// unrelated is the cosine of two queries that have nothing in common, which differs from model to model.
	unrelated float64
}

// NewOverlay compiles examples for the index that they were placed in. It keeps none of their text.
func NewOverlay(ix *index.Index, examples []Example) (*Overlay, error) {
	o := &Overlay{index: ix, words: newWordIndex(ix, examples)}
	for _, e := range examples {
		o.kept, o.rejected = append(o.kept, e.Relevant()), append(o.rejected, e.regions(false))
	}
	if len(examples) == 0 || slices.ContainsFunc(examples, func(e Example) bool { return e.Vector == nil }) {
		return o, nil
	}
	return o, o.storeVectors(examples)
}

func (o *Overlay) storeVectors(examples []Example) error {
	var data bytes.Buffer
	writer, err := vec.NewWriter(&data, len(examples[0].Vector))
	if err != nil {
		return err
	}
	cosines := make([]float32, len(examples))
	for i, example := range examples {
		if err := writer.Add(example.Vector); err != nil {
			return err
		}
		cosines[i] = vec.Dot(example.Vector, examples[(i+len(examples)/2)%len(examples)].Vector)
	}
	if err := writer.Close(); err != nil {
		return err
	}
	// The lower quartile stays low where many reviews are of one topic, and the cap where all are.
	slices.Sort(cosines)
	o.unrelated = min(float64(cosines[len(cosines)/4]), 0.8)
	o.vectors, err = vec.Open(data.Bytes())
	return err
}

// Tune returns the pipeline with the settings applied.
func (o *Overlay) Tune(p pipeline.Pipeline, settings Settings) pipeline.Pipeline {
	return view{Overlay: o}.tune(p, settings)
}

// An exampleSet has a bit for each example, as vec.Store takes them. Nil has all.
type exampleSet []uint64

func (s exampleSet) has(example int) bool { return s == nil || s[example/64]>>(example%64)&1 != 0 }

func (s exampleSet) add(example int) { s[example/64] |= 1 << (example % 64) }

// A view is an overlay less the examples that validation hides from a query.
type view struct {
	*Overlay
	shown exampleSet
}

func (v view) tune(p pipeline.Pipeline, settings Settings) pipeline.Pipeline {
	p.Weights, p.Overlay = settings.Weights, overlayFunc(func(found pipeline.Retrieved) []index.Match {
		clues := v.clues(found)
		lifts := make([]index.Match, 0, len(clues))
		for _, c := range clues {
			if lift := c.lift(settings); lift != 0 {
				lifts = append(lifts, index.Match{Region: c.region, Score: lift})
			}
		}
		return lifts
	})
	return p
}

// An overlayFunc is a pipeline.Overlay.
type overlayFunc func(pipeline.Retrieved) []index.Match

func (f overlayFunc) Lifts(found pipeline.Retrieved) []index.Match { return f(found) }
