// Package rank fuses ranked lists and measures a ranking against judgments.
package rank

// Reciprocal is what one list adds to an item's score in weighted reciprocal rank fusion.
// Ranks count from 1, and 0 means that the list lacks the item. The larger k, the less the first ranks stand out.
func Reciprocal(weight, k float64, rank int) float64 {
	if rank == 0 {
		return 0
	}
	return weight / (k + float64(rank))
}
