package index

import (
	"slices"

	"rankloop/internal/analysis"
)

const (
	// A query asks for its identifiers when they make up this share of its weight. The share
	// is higher for those that prose is full of, such as p53, 0.5 or iPhone.
	joinedShare, codeShare = 0.25, 0.7
	maxIdentifiers         = 16
	// When at most this many regions hold every word of a query, it quotes them or names something in them.
	maxQuoted = 3
)

// exactParts are what a query asks for to the letter.
type exactParts struct {
	identifiers []postings
	quoted      []int           // regions
	phrase      []analysis.Term // a query of function words alone, which mean something only in order
}

// exactPartsOf takes the tokens that count in a query, as they were typed.
func (ix *Index) exactPartsOf(tokens []analysis.Token) (e exactParts) {
	var total, ofCode, ofJoined float64
	var words []postings
	for _, t := range tokens {
		list, _ := ix.words.find(t.Term)
		weight := tokenWeight(t) * idf(list.len(), ix.info.Regions)
		total += weight
		if t.Is(analysis.Code) {
			ofCode += weight
		}
		if t.Is(analysis.Joined) {
			ofJoined += weight
		}
		if t.Is(analysis.Extra) {
			continue
		}
		if t.Is(analysis.Stop) {
			e.phrase = append(e.phrase, t.Term)
		} else {
			words = append(words, list)
		}
	}
	e.quoted = fewHolders(words)
	for _, t := range tokens {
		asked := ofCode >= codeShare*total || t.Is(analysis.Joined) && ofJoined >= joinedShare*total
		if asked && t.Is(analysis.Exact) && len(e.identifiers) < maxIdentifiers {
			list, _ := ix.words.find(t.Term)
			e.identifiers = append(e.identifiers, list)
		}
	}
	return e
}

// fewHolders returns the regions that are in all the lists, or nil if they are more than maxQuoted.
func fewHolders(lists []postings) (regions []int) {
	slices.SortFunc(lists, func(a, b postings) int { return len(a) - len(b) })
	if len(lists) == 0 || lists[0].len() > maxHolders {
		return nil
	}
	for i := range lists[0].len() {
		region := lists[0].at(i) >> 8
		if !slices.ContainsFunc(lists[1:], func(list postings) bool { return !holds(list, region) }) {
			if regions = append(regions, region); len(regions) > maxQuoted {
				return nil
			}
		}
	}
	return regions
}

// Exact counts what a region holds of the things that the query asks for to the letter: each of its identifiers,
// all its words where few regions do, or the phrase of a query of function words.
// For an ordinary question it is 0 throughout.
func (q *Query) Exact(region int) (n int) {
	for _, list := range q.exact.identifiers {
		if holds(list, region) {
			n++
		}
	}
	if slices.Contains(q.exact.quoted, region) || q.holdsPhrase(region) {
		n++
	}
	return n
}

// HasIdentifiers reports whether the query asks for an identifier to the letter.
func (q *Query) HasIdentifiers() bool { return len(q.exact.identifiers) > 0 }

func (q *Query) holdsPhrase(ordinal int) bool {
	phrase := q.exact.phrase
	if len(phrase) < 2 {
		return false
	}
	r := q.ix.reader()
	defer q.ix.readers.Put(r)
	region, document := q.ix.Region(ordinal), q.ix.Document(q.ix.DocumentOf(ordinal))
	r.readRegion(&document, &region)
	for words := r.words; len(words) >= len(phrase); words = words[1:] {
		if slices.Equal(words[:len(phrase)], phrase) {
			return true
		}
	}
	return false
}
