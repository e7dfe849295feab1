package tuning

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"rankloop/internal/analysis"
	"rankloop/internal/index"
)

// A wordIndex finds examples by the words of their queries.
type wordIndex struct {
	terms    [][]term // by example
	postings map[analysis.Term][]posting
	scores   sync.Pool // of *[]float32, a zero for each example
}

type term struct {
	term   analysis.Term
	weight float64
}

type posting struct {
	example int32
	weight  float32
}

func newWordIndex(ix *index.Index, examples []Example) *wordIndex {
	w := &wordIndex{terms: make([][]term, len(examples)), postings: map[analysis.Term][]posting{}}
	w.scores.New = func() any { return new(make([]float32, len(w.terms))) }
	for i, example := range examples {
		w.terms[i], _ = unitTerms(ix.Query(example.Query))
		for _, t := range w.terms[i] {
			w.postings[t.term] = append(w.postings[t.term], posting{int32(i), float32(t.weight)})
		}
	}
	return w
}

// unitTerms gives a query's terms in order, weighted by rarity and scaled to length 1.
// fullScore is the lexical score that no region can pass.
func unitTerms(query *index.Query) (terms []term, fullScore float64) {
	weights := query.Weights()
	terms = make([]term, 0, len(weights))
	for t, weight := range weights {
		terms = append(terms, term{t, weight})
	}
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.term, b.term) })
	length := math.Sqrt(termCosine(terms, terms))
	for i := range terms {
		fullScore += terms[i].weight
		terms[i].weight /= length
	}
	return terms, fullScore
}

// nearest returns the n shown examples whose terms have the highest cosine with the given ones. Of equals it takes the first.
func (w *wordIndex) nearest(terms []term, n int, shown exampleSet) []uint32 {
	pooled, _ := w.scores.Get().(*[]float32)
	defer w.scores.Put(pooled)
	scores := *pooled
	for _, t := range terms {
		for _, p := range w.postings[t.term] {
			scores[p.example] += p.weight * float32(t.weight)
		}
	}
	order := func(a, b posting) int { return cmp.Or(cmp.Compare(b.weight, a.weight), int(a.example-b.example)) }
	best := make([]posting, 0, n)
	for _, t := range terms {
		for _, p := range w.postings[t.term] {
			p.weight, scores[p.example] = scores[p.example], 0
			if p.weight == 0 || len(best) == n && p.weight < best[n-1].weight || !shown.has(int(p.example)) {
				continue
			}
			if place, _ := slices.BinarySearchFunc(best, p, order); place < n {
				best = slices.Insert(best[:min(len(best), n-1)], place, p)
			}
		}
	}
	examples := make([]uint32, len(best))
	for i, p := range best {
		examples[i] = uint32(p.example)
	}
	return examples
}

func termCosine(a, b []term) (cosine float64) {
	for len(a) > 0 && len(b) > 0 {
		switch cmp.Compare(a[0].term, b[0].term) {
		case -1:
			a = a[1:]
		case 1:
			b = b[1:]
		default:
			cosine += a[0].weight * b[0].weight
			a, b = a[1:], b[1:]
		}
	}
	return cosine
}
