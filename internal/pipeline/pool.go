package pipeline

import (
	"math"
	"slices"

	"rankloop/internal/index"
)

// A pool merges the sources' lists into candidates: one for each region, or for each document.
type pool struct {
	index          *index.Index
	query          *index.Query
	onePerDocument bool
	candidates     []Candidate
	places         map[int]int // in candidates, by region or document
}

func newPool(ix *index.Index, query *index.Query, onePerDocument bool) *pool {
	return &pool{ix, query, onePerDocument, make([]Candidate, 0, 3*MaxLimit), make(map[int]int, 3*MaxLimit)}
}

// add enters one source's list under the rank that field picks. Where sources prefer different regions of a
// document, it is shown by the one with more exact matches, and else by the one ranked best by words or by meaning.
func (p *pool) add(matches []index.Match, field func(*Ranks) *int) {
	for i, m := range matches {
		c := p.enter(m.Region)
		*field(&c.Ranks) = i + 1
		if c.Region != m.Region {
			n := p.query.Exact(m.Region)
			if betterByMeaning := c.Ranks.Structure == 0 && c.Ranks.Dense < c.Ranks.Lexical; n > c.Exact || n == c.Exact && betterByMeaning {
				c.Region, c.Exact = m.Region, n
			}
		}
	}
}

// enter returns the candidate that stands for a region, which it adds if there is none.
func (p *pool) enter(region int) *Candidate {
	key := p.keyOf(region)
	place, ok := p.places[key]
	if !ok {
		place = len(p.candidates)
		p.places[key] = place
		p.candidates = append(p.candidates, Candidate{Region: region, Exact: p.query.Exact(region)})
	}
	return &p.candidates[place]
}

func (p *pool) keyOf(region int) int {
	if p.onePerDocument {
		return p.index.DocumentOf(region)
	}
	return region
}

// lift gives each candidate the largest in size of its lifts. A document is shown by a region that is lifted
// surely, unless that has fewer identifiers, and is lowered only for the region that shows it.
func (p *pool) lift(scope index.Scope, lifts []index.Match) {
	for _, m := range lifts {
		if _, listed := p.places[p.keyOf(m.Region)]; !listed && (m.Score <= 0 || !scope.Admits(p.index.DocumentOf(m.Region))) {
			continue
		}
		c := p.enter(m.Region)
		if math.Abs(m.Score) <= math.Abs(c.Lift) || m.Score < 0 && m.Region != c.Region {
			continue
		}
		if m.Score >= sureLift && (!p.query.HasIdentifiers() || p.query.Exact(m.Region) >= c.Exact) {
			c.Region = m.Region
		}
		c.Raise(m.Score, p.query)
	}
}

// best returns the regions of the first n candidates as fused so far.
func (p *pool) best(w Weights, n int) []int {
	w.score(p.candidates)
	leaders := make([]Candidate, 0, n+1)
	for _, c := range p.candidates {
		if len(leaders) < n || byMerit(c, leaders[n-1]) < 0 {
			place, _ := slices.BinarySearchFunc(leaders, c, byMerit)
			leaders = slices.Insert(leaders[:min(len(leaders), n-1)], place, c)
		}
	}
	regions := make([]int, len(leaders))
	for i, c := range leaders {
		regions[i] = c.Region
	}
	return regions
}
