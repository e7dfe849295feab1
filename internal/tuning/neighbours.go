package tuning

import (
	"cmp"
	"slices"

	"rankloop/internal/index"
	"rankloop/internal/pipeline"
)

const (
	// So many examples are looked up by words, and by meaning.
	nearestByWords, nearestByMeaning = 8, 12
	// From a likeness of repeat, a query is the reviewed one again. meaningShare of it is the vectors', and the rest the words'.
	repeat, meaningShare = 0.98, 0.7
)

// A neighbour is an example that is like a query. A likeness is 1 for the same, and 0 for nothing in common.
type neighbour struct {
	example int
	words   float64
	// likeness is by meaning, or by words for a search without a vector.
	likeness float64
	repeated bool
	answers  []int
}

// A neighbourhood has what is like a query, the most alike first.
type neighbourhood struct {
	examples []neighbour
	// passages are a source's list, whose scores likenessOf turns into likenesses.
	// Both are nil for a search without the source that the margin was chosen for: dense, or lexical in an index without vectors.
	passages   []index.Match
	likenessOf func(score float64) float64
}

func (v view) neighbourhood(found pipeline.Retrieved) (near neighbourhood) {
	terms, fullScore := unitTerms(found.Query)
	rows := v.words.nearest(terms, nearestByWords, v.shown)
	var cosines []float32
	switch {
	case v.vectors != nil && found.Vector != nil:
		// These fail only for a vector of another size than the index's, which the dense source has refused.
		hits, _ := v.vectors.Search(found.Vector, nearestByMeaning, v.shown)
		for _, hit := range hits {
			if !slices.Contains(rows, hit.Row) {
				rows = append(rows, hit.Row)
			}
		}
		cosines, _ = v.vectors.Score(found.Vector, rows)
		near.passages, near.likenessOf = found.Dense, func(cosine float64) float64 { return (cosine - v.unrelated) / (1 - v.unrelated) }
	case v.index.Info().Vectors == 0 && found.Lexical != nil:
		near.passages, near.likenessOf = found.Lexical, func(score float64) float64 { return score / fullScore }
	}
	near.examples = make([]neighbour, len(rows))
	for i, row := range rows {
		words := termCosine(terms, v.words.terms[row])
		likeness := words
		if cosines != nil {
			likeness = near.likenessOf(float64(cosines[i]))
		}
		near.examples[i] = neighbour{int(row), words, likeness, words+meaningShare*(likeness-words) >= repeat, v.answers(row, rows)}
	}
	slices.SortStableFunc(near.examples, func(a, b neighbour) int { return cmp.Compare(b.likeness, a.likeness) })
	return near
}

// answers are the regions that an example kept, and those of the other neighbours that agree with it.
// A review sees only the first results, so each may have kept some that the others were not shown.
func (o *Overlay) answers(example uint32, near []uint32) []int {
	own := o.kept[example]
	answers := slices.Clip(own)
	for _, other := range near {
		theirs := o.kept[other]
		if shared := countShared(own, theirs); shared < len(theirs) && agree(shared, len(own)) {
			answers = append(answers, theirs...)
		}
	}
	if len(answers) > len(own) {
		slices.Sort(answers)
		answers = slices.Compact(answers)
	}
	return answers
}

// countShared takes two lists in order.
func countShared(a, b []int) (n int) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			n, a, b = n+1, a[1:], b[1:]
		}
	}
	return n
}
