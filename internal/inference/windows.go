package inference

import (
	"cmp"
	"slices"
)

// windowsPerPassage bounds what a reranker spends on one long passage.
const windowsPerPassage = 3

// Likeliest returns the windows of a passage that a reranker should read: all of them if they are few,
// else those that share the most distinct terms with the query. Terms gives both sides' terms for a window.
func Likeliest[W any, T comparable](windows []W, terms func(W) (query, passage []T)) []W {
	if len(windows) <= windowsPerPassage {
		return windows
	}
	order, shared := make([]int, len(windows)), make([]int, len(windows))
	for i, window := range windows {
		order[i], shared[i] = i, countShared(terms(window))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shared[b], shared[a]) })
	kept := make([]W, windowsPerPassage)
	for i := range kept {
		kept[i] = windows[order[i]]
	}
	return kept
}

func countShared[T comparable](a, b []T) int {
	unseen := make(map[T]struct{}, len(a))
	for _, term := range a {
		unseen[term] = struct{}{}
	}
	distinct := len(unseen)
	for _, term := range b {
		delete(unseen, term)
	}
	return distinct - len(unseen)
}
