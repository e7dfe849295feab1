package pipeline

import (
	"cmp"
	"slices"

	"rankloop/internal/rank"
)

// Weights say how much each stage's ranks count. A tuning replaces them.
type Weights struct {
	Lexical   float64 `json:"lexical"`
	Dense     float64 `json:"dense"`
	Structure float64 `json:"structure"`
	// Reranker, in 0..1, is the reranker's share of the final order; the fused order has the rest.
	Reranker float64 `json:"reranker"`
	// K is the constant of reciprocal rank fusion.
	K float64 `json:"k"`
}

// DefaultWeights were chosen as docs/ranking.md describes.
func DefaultWeights() Weights {
	return Weights{Lexical: 1, Dense: 2, Structure: 2, Reranker: 0.4, K: 10}
}

// Ranks are a candidate's places in each stage's list, from 1; 0 where the stage did not run or did not list it.
type Ranks struct {
	Lexical, Dense, Structure, Fused, Reranker int
}

// A Candidate is a region that some source listed. With one hit a document, it stands for its document,
// whose ranks are those of its best region in each source.
type Candidate struct {
	Region int // the ordinal in the index
	Ranks  Ranks
	// Identifiers counts the query's identifiers that it holds whole. More of them beat any ranks.
	Identifiers int

	score float64
}

// Fuse orders candidates by weighted reciprocal rank fusion of the sources' ranks, and sets their fused ranks.
func (w Weights) Fuse(candidates []Candidate) {
	for i := range candidates {
		r := candidates[i].Ranks
		candidates[i].score = rank.Reciprocal(w.Lexical, w.K, r.Lexical) + rank.Reciprocal(w.Dense, w.K, r.Dense) +
			rank.Reciprocal(w.Structure, w.K, r.Structure)
	}
	order(candidates, func(c *Candidate) int { return c.Region })
	for i := range candidates {
		candidates[i].Ranks.Fused = i + 1
	}
}

// Blend reorders the first RerankDepth of fused candidates by their fused and reranker ranks. Fuse and then Blend
// give a Result's candidates the order of other weights, with no model; one that the reranker never saw counts as its last.
func (w Weights) Blend(candidates []Candidate) {
	head := candidates[:min(len(candidates), RerankDepth)]
	for i := range head {
		r := head[i].Ranks
		head[i].score = rank.Reciprocal(1-w.Reranker, w.K, r.Fused) + rank.Reciprocal(w.Reranker, w.K, cmp.Or(r.Reranker, RerankDepth+1))
	}
	order(head, func(c *Candidate) int { return c.Ranks.Fused })
}

func order(candidates []Candidate, tie func(*Candidate) int) {
	slices.SortFunc(candidates, func(a, b Candidate) int {
		switch {
		case a.Identifiers != b.Identifiers:
			return b.Identifiers - a.Identifiers
		case a.score != b.score:
			return cmp.Compare(b.score, a.score)
		}
		return tie(&a) - tie(&b)
	})
}
