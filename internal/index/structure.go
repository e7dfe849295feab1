package index

import (
	"cmp"
	"math"
	"slices"

	"rankloop/internal/analysis"
)

// The structure source's query has four parts. Each keeps its strongest terms, and is scaled to a length as a vector.
type part struct {
	words      bool // of the word table, not the feature table
	minHolders int  // what only its own seed holds links nothing
	terms      int
	length     float64
}

var (
	queryFeatures = part{false, 1, 64, 0.5}
	queryWords    = part{true, 1, 32, 1.5}
	seedFeatures  = part{false, 2, 40, 1}
	seedWords     = part{true, 2, 20, 1.5}
)

// A term that more regions hold than this says little of any, and would be slow to score.
const maxHolders = 5000

// Structure ranks regions by the entities, claims and rare words that they share with the query and with the seeds:
// the regions that other sources ranked best, in order. Seeds stay in the list.
func (q *Query) Structure(scope Scope, seeds []int) []Match {
	r := q.ix.reader()
	defer q.ix.readers.Put(r)
	features, words := r.featureWeights, r.wordWeights
	clauses := make([]clause, 0, seedFeatures.terms+seedWords.terms+2*len(q.words))

	for _, term := range q.features {
		features[term] = 1
	}
	for term, w := range q.words {
		words[term] = w.weight
	}
	clauses = q.ix.appendStrongest(clauses, r, features, queryFeatures)
	clauses = q.ix.appendStrongest(clauses, r, words, queryWords)

	for i, seed := range seeds {
		region, document := q.ix.Region(seed), q.ix.Document(q.ix.DocumentOf(seed))
		r.readRegion(&document, &region)
		r.readOwn(&document)
		weight := 1 / float64(i+1) / math.Sqrt(float64(r.length+1))
		r.weigh(features, r.features, weight)
		r.weigh(words, r.content, weight)
	}
	clauses = q.ix.appendStrongest(clauses, r, features, seedFeatures)
	clauses = q.ix.appendStrongest(clauses, r, words, seedWords)
	return q.ix.score(clauses, scope)
}

func (r *reader) weigh(weights map[analysis.Term]float64, terms []analysis.Term, weight float64) {
	r.occurrences = appendOccurrences(r.occurrences[:0], terms, 0)
	for _, o := range r.occurrences {
		weights[o.term] += float64(weight * math.Sqrt(float64(o.count))) // the conversion forbids fusing, which differs by CPU
	}
}

type weightedTerm struct {
	term   analysis.Term
	weight float64
	list   postings
}

// appendStrongest makes clauses of the terms whose weight times rarity is highest, and empties weights.
func (ix *Index) appendStrongest(clauses []clause, r *reader, weights map[analysis.Term]float64, p part) []clause {
	t := ix.features
	if p.words {
		t = ix.words
	}
	r.probes = r.probes[:0]
	for term := range weights {
		r.probes = append(r.probes, t.probe(term))
	}
	locate(r.probes)
	strongest := r.strongest[:0]
	for i := range r.probes {
		term, list := r.probes[i].term, r.probes[i].list
		if list.len() < p.minHolders || list.len() > maxHolders {
			continue
		}
		candidate := weightedTerm{term, weights[term] * idf(list.len(), ix.info.Regions), list}
		if len(strongest) < p.terms || byWeight(candidate, strongest[p.terms-1]) < 0 {
			place, _ := slices.BinarySearchFunc(strongest, candidate, byWeight)
			strongest = slices.Insert(strongest[:min(len(strongest), p.terms-1)], place, candidate)
		}
	}

	var squares float64
	for _, s := range strongest {
		squares += float64(s.weight * s.weight)
	}
	const resolution = 16 // keeps small weights apart once they are integers
	for _, s := range strongest {
		c := clause{regions: s.list, weight: s.weight * resolution * p.length / math.Sqrt(squares)}
		if p.words {
			c.documents, _ = ix.documentWords.find(s.term)
		}
		clauses = append(clauses, c)
	}
	// The reader outlives the index's mapping, and must keep no pointer into it.
	r.strongest = strongest
	clear(strongest)
	clear(r.probes)
	clear(weights)
	return clauses
}

func byWeight(a, b weightedTerm) int {
	if a.weight != b.weight {
		return cmp.Compare(b.weight, a.weight)
	}
	return cmp.Compare(a.term, b.term)
}
