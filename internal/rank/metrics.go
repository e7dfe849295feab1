package rank

import (
	"maps"
	"math"
	"slices"
)

// Judgments grade the items of one query. A grade above 0 is relevant, and is also the item's gain.
type Judgments[ID comparable] map[ID]int

// NDCG is the normalised discounted cumulative gain of the first k items found, with linear gain as in trec_eval.
// In every metric an item found again, such as a second region of a document, takes no rank and earns nothing,
// and a query with no hits or no relevant item scores 0.
func (j Judgments[ID]) NDCG(found []ID, k int) float64 {
	ideal := slices.Sorted(maps.Values(j))
	slices.Reverse(ideal)
	best := discounted(ideal[:min(k, len(ideal))])
	if best == 0 {
		return 0
	}
	return discounted(j.grades(found, k)) / best
}

// MRR is the reciprocal rank of the first relevant item among the first k.
func (j Judgments[ID]) MRR(found []ID, k int) float64 {
	if i := slices.IndexFunc(j.grades(found, k), isRelevant); i >= 0 {
		return 1 / float64(i+1)
	}
	return 0
}

// Recall is the share of the relevant items that are among the first k.
func (j Judgments[ID]) Recall(found []ID, k int) float64 {
	relevant := countRelevant(slices.Collect(maps.Values(j)))
	if relevant == 0 {
		return 0
	}
	return float64(countRelevant(j.grades(found, k))) / float64(relevant)
}

// grades returns the grades of the first k distinct items.
func (j Judgments[ID]) grades(found []ID, k int) []int {
	var grades []int
	for i := 0; i < len(found) && len(grades) < k; i++ {
		if !slices.Contains(found[:i], found[i]) {
			grades = append(grades, j[found[i]])
		}
	}
	return grades
}

func isRelevant(grade int) bool { return grade > 0 }

func countRelevant(grades []int) (n int) {
	for _, grade := range grades {
		if isRelevant(grade) {
			n++
		}
	}
	return n
}

func discounted(grades []int) (sum float64) {
	for i, grade := range grades {
		sum += float64(max(grade, 0)) / math.Log2(float64(i+2))
	}
	return sum
}
