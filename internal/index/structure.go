package index

import (
	"cmp"
	"math"
	"slices"

	"rankloop/internal/analysis"
)

var (
	seedFeatures = int(knob("SF", 40))
	seedWords    = int(knob("SW", 0))
	ownWeight    = knob("QW", 1)
	wordMass     = knob("WM", 1)
	lexMass      = knob("LM", 0)
	seedDecay    = knob("SD", 1)
)

// A feature that more regions hold than this says nothing of any, and would be slow to score.
const maxFeatureHolders = 5000

// Structure ranks regions by the entities and claims that they share with the query and with the seeds:
// the regions that other sources ranked best, in order. Seeds stay in the list.
func (q *Query) Structure(scope Scope, seeds []int) []Match {
	ix := q.ix
	feature := func(term analysis.Term) (c clause, ok bool) {
		c.regions, ok = ix.features.find(term)
		c.weight = idf(c.regions.len(), ix.info.Regions)
		return c, ok
	}
	own := make(map[analysis.Term]float64)
	for _, term := range q.features {
		own[term] = 1
	}
	features, words := ix.readSeeds(seeds)
	clauses := slices.Concat(
		strongest(own, feature, 1, len(own), ownWeight),
		strongest(features, feature, 2, seedFeatures, 1),
		strongest(words, ix.wordClause, 2, seedWords, wordMass),
	)
	if lexMass > 0 {
		m := map[analysis.Term]float64{}
		for t, w := range q.words {
			m[t] = w.weight
		}
		clauses = append(clauses, strongest(m, ix.wordClause, 1, len(m), lexMass)...)
	}
	return ix.score(clauses, nil, scope)
}

// readSeeds weighs the features and words of the seeds, those of the first seed most.
func (ix *Index) readSeeds(seeds []int) (features, words map[analysis.Term]float64) {
	r := ix.reader()
	defer ix.readers.Put(r)
	features, words = make(map[analysis.Term]float64, 64*len(seeds)), make(map[analysis.Term]float64, 64*len(seeds))
	for i, seed := range seeds {
		region, document := ix.Region(seed), ix.Document(ix.DocumentOf(seed))
		r.readRegion(&document, &region)
		r.readOwn(&document)
		weight := 1 / math.Pow(float64(i+1), seedDecay) / math.Sqrt(float64(r.length+1))
		for _, o := range appendOccurrences(nil, r.features, 0) {
			features[o.term] += weight * math.Sqrt(float64(o.count))
		}
		if seedWords > 0 {
			for _, o := range appendOccurrences(nil, r.words, 0) {
				words[o.term] += weight * math.Sqrt(float64(o.count))
			}
		}
	}
	return features, words
}

// strongest makes clauses of the n terms whose weight times rarity is highest, scaled to the given length as a vector.
func strongest(weights map[analysis.Term]float64, find func(analysis.Term) (clause, bool), minHolders, n int, length float64) []clause {
	type candidate struct {
		clause
		term analysis.Term
	}
	candidates := make([]candidate, 0, len(weights))
	for term, weight := range weights {
		if c, _ := find(term); c.regions.len() >= minHolders && c.regions.len() <= maxFeatureHolders {
			c.weight *= weight
			candidates = append(candidates, candidate{c, term})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.term, b.term))
	})
	clauses := make([]clause, min(n, len(candidates)))
	var squares float64
	for i := range clauses {
		clauses[i] = candidates[i].clause
		squares += clauses[i].weight * clauses[i].weight
	}
	const resolution = 16 // keeps small weights apart once they are integers
	for i := range clauses {
		clauses[i].weight *= resolution * length / math.Sqrt(squares)
	}
	if length == 0 {
		return nil
	}
	return clauses
}
