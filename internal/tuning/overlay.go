package tuning

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"

	"rankloop/internal/analysis"
	"rankloop/internal/index"
	"rankloop/internal/pipeline"
	"rankloop/internal/vec"
)

// An Overlay finds the examples that are like a query. It is safe for concurrent use.
type Overlay struct {
	index  *index.Index
	labels [][]Label // by example
	terms  [][]term  // by example, at length 1
	// postings list the examples of each term.
	postings map[analysis.Term][]posting
	vectors  *vec.Store // a row an example; nil if one has no vector
	// unrelated is the cosine of two queries that have nothing in common, which differs from model to model.
	unrelated float64
	scores    *sync.Pool
}

type term struct {
	term   analysis.Term
	weight float64
}

type posting struct {
	example int32
	weight  float32
}

// NewOverlay compiles examples for the index that they were placed in. It keeps none of their text.
func NewOverlay(ix *index.Index, examples []Example) (*Overlay, error) {
	o := &Overlay{index: ix, postings: map[analysis.Term][]posting{}}
	count := len(examples) // so that the pool does not keep the examples
	o.scores = &sync.Pool{New: func() any { return new(make([]float32, count)) }}
	for i, example := range examples {
		terms, _ := unitTerms(ix.Query(example.Query))
		o.labels, o.terms = append(o.labels, example.Labels), append(o.terms, terms)
		for _, t := range terms {
			o.postings[t.term] = append(o.postings[t.term], posting{int32(i), float32(t.weight)})
		}
	}
	if len(examples) == 0 || slices.ContainsFunc(examples, func(e Example) bool { return e.Vector == nil }) {
		return o, nil
	}
	return o, o.storeVectors(examples)
}

// unitTerms gives a query's terms in order, with their weights divided by length.
func unitTerms(query *index.Query) (terms []term, length float64) {
	weights := query.Weights()
	terms = make([]term, 0, len(weights))
	for _, t := range slices.Sorted(maps.Keys(weights)) {
		terms, length = append(terms, term{t, weights[t]}), length+weights[t]*weights[t]
	}
	length = math.Sqrt(length)
	for i := range terms {
		terms[i].weight /= length
	}
	return terms, length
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

// mislabelled gives each example the labels of one far from it in the list.
func (o *Overlay) mislabelled() *Overlay {
	wrong, half := *o, len(o.labels)/2
	wrong.labels = slices.Concat(o.labels[half:], o.labels[:half])
	return &wrong
}

// Tune returns the pipeline with the settings applied. It serves one search.
func (o *Overlay) Tune(p pipeline.Pipeline, settings Settings) pipeline.Pipeline {
	p.Weights, p.Overlay = settings.Weights, &lookup{Overlay: o, settings: settings}
	return p
}

// A neighbour is an example with its likeness to a query.
type neighbour struct {
	example  int
	likeness float64
}

func byLikeness(a, b neighbour) int {
	return cmp.Or(cmp.Compare(b.likeness, a.likeness), a.example-b.example)
}

// nearestByWords returns the n examples whose terms have the highest cosine with the given ones.
func (o *Overlay) nearestByWords(terms []term, n int) []neighbour {
	pooled, _ := o.scores.Get().(*[]float32)
	defer o.scores.Put(pooled)
	scores := *pooled
	for _, t := range terms {
		for _, p := range o.postings[t.term] {
			scores[p.example] += p.weight * float32(t.weight)
		}
	}
	nearest := make([]neighbour, 0, n+1)
	for _, t := range terms {
		for _, p := range o.postings[t.term] {
			next := neighbour{int(p.example), float64(scores[p.example])}
			scores[p.example] = 0
			if next.likeness > 0 && (len(nearest) < n || byLikeness(next, nearest[n-1]) < 0) {
				place, _ := slices.BinarySearchFunc(nearest, next, byLikeness)
				nearest = slices.Insert(nearest[:min(len(nearest), n-1)], place, next)
			}
		}
	}
	return nearest
}

// shared returns the cosine of two lists of terms, and the weight that the first gives the terms of both.
func shared(a, b []term) (cosine, weight float64) {
	for len(a) > 0 && len(b) > 0 {
		switch cmp.Compare(a[0].term, b[0].term) {
		case -1:
			a = a[1:]
		case 1:
			b = b[1:]
		default:
			cosine, weight = cosine+a[0].weight*b[0].weight, weight+a[0].weight
			a, b = a[1:], b[1:]
		}
	}
	return cosine, weight
}
