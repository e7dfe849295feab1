package pipeline

import (
	"cmp"
	"slices"

	"rankloop/internal/index"
	"rankloop/internal/rank"
)

// Weights say how much each stage's ranks count. A tuning replaces them.
type Weights struct {
	Lexical   float64 `json:"lexical"`
	Dense     float64 `json:"dense"`
	Structure float64 `json:"structure"`
	Reranker  float64 `json:"reranker"`
	// K is the constant of reciprocal rank fusion.
	K float64 `json:"k"`
}

// DefaultWeights were chosen as docs/ranking.md describes.
func DefaultWeights() Weights {
	return Weights{Lexical: 1, Dense: 2, Structure: 3, Reranker: 2, K: 5}
}

// Ranks are a candidate's places in each stage's list, from 1; 0 where the stage did not run or did not list it.
type Ranks struct {
	Lexical, Dense, Structure, Fused, Reranker int
}

// A Candidate is a region that some source listed, or an overlay lifted. With one hit a document, it stands for its document,
// whose ranks are those of its best region in each source.
type Candidate struct {
	Region int // the ordinal in the index
	Ranks  Ranks
	// Exact counts what it holds of the things asked for to the letter: see index.Query.Exact. More beats any ranks.
	Exact int
	// Lift is what an overlay adds to its fused score.
	Lift float64

	score float64
}

// sureLift is half of a first place in every source, at the default weights.
const sureLift = 0.5

// Raise gives a candidate its lift. A sure one counts as much as holding all of a query's words, since reviews are
// better evidence than that coincidence. It never makes up for an identifier, where alike queries want different things.
func (c *Candidate) Raise(lift float64, query *index.Query) {
	if c.Lift = lift; lift >= sureLift && !query.HasIdentifiers() {
		c.Exact = 1
	}
}

// Fuse orders candidates by weighted reciprocal rank fusion of the sources' ranks, and sets their fused ranks.
func (w Weights) Fuse(candidates []Candidate) {
	w.Reranker = 0
	w.order(candidates)
	for i := range candidates {
		candidates[i].Ranks.Fused = i + 1
	}
}

// Blend reorders the first RerankDepth of fused candidates, with the reranker's ranks as one more list.
// Fuse and then Blend give a Result's candidates the order of other weights, with no model.
func (w Weights) Blend(candidates []Candidate) {
	w.order(candidates[:min(len(candidates), RerankDepth)])
}

func (w Weights) order(candidates []Candidate) {
	w.score(candidates)
	slices.SortFunc(candidates, byMerit)
}

func (w Weights) score(candidates []Candidate) {
	for i := range candidates {
		r := &candidates[i].Ranks
		candidates[i].score = rank.Reciprocal(w.Lexical, w.K, r.Lexical) + rank.Reciprocal(w.Dense, w.K, r.Dense) +
			rank.Reciprocal(w.Structure, w.K, r.Structure) + rank.Reciprocal(w.Reranker, w.K, r.Reranker) + candidates[i].Lift
	}
}

func byMerit(a, b Candidate) int {
	switch {
	case a.Exact != b.Exact:
		return b.Exact - a.Exact
	case a.score != b.score:
		return cmp.Compare(b.score, a.score)
	}
	return a.Region - b.Region
}
