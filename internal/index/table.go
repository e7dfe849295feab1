package index

import (
	"math/bits"
	"sort"

	"rankloop/internal/analysis"
)

// A table maps terms to postings. The first byte of a term picks one of 256 blocks, each of which holds its sorted
// terms, the end of each term's postings, and the postings. After the blocks stand each one's offset and term count.
type table []byte

const (
	blockCount     = 256
	directoryBytes = blockCount * 16
	maxImpact      = 255
)

// postings name regions or documents in ascending order: each is the ordinal<<8 | an impact of 1..maxImpact.
type postings = uint32s

func blockOf(term analysis.Term) int { return int(term >> 56) }

func (t table) find(term analysis.Term) (list postings, found bool) {
	p := [1]probe{t.probe(term)}
	locate(p[:])
	return p[0].list, p[0].found
}

// A probe is the search for one term in its block.
type probe struct {
	term  analysis.Term
	terms uint64s
	rest  []byte // the table from the block's ends on
	at    int
	found bool
	list  postings
}

func (t table) probe(term analysis.Term) probe {
	p := probe{term: term}
	if len(t) >= directoryBytes {
		directory := uint64s(t[len(t)-directoryBytes:])
		if start, n := directory.at(2*blockOf(term)), directory.at(2*blockOf(term)+1); n <= uint64(len(t))/12 {
			p.terms, p.rest = slice(t, start, start+8*n), slice(t, start+8*n, uint64(len(t)))
		}
	}
	p.at = p.place(uint64(term))
	return p
}

// place is where a term would stand if the block's were evenly spaced.
func (p *probe) place(term uint64) int {
	high, _ := bits.Mul64(term<<8, uint64(p.terms.len()))
	return int(high)
}

// locate finishes the probes. Terms are hashes, so their spacing predicts the place: a few corrections land beside it,
// where a binary search would miss the cache at every step. All probes take each step together, so that their misses overlap.
func locate(probes []probe) {
	for range 3 {
		for i := range probes {
			p := &probes[i]
			p.at = max(0, min(p.terms.len()-1, p.at+p.place(uint64(p.term))-p.place(p.terms.at(p.at))))
		}
	}
	for i := range probes {
		p := &probes[i]
		term, n := uint64(p.term), p.terms.len()
		for p.at > 0 && p.terms.at(p.at) > term {
			p.at--
		}
		for p.at < n && p.terms.at(p.at) < term {
			p.at++
		}
		p.found = p.at < n && p.terms.at(p.at) == term
	}
	for i := range probes {
		if p := &probes[i]; p.found {
			ends, base := uint32s(p.rest), 4*uint64(p.terms.len())
			p.list = slice(p.rest, base+4*uint64(ends.at(p.at-1)), base+4*uint64(ends.at(p.at)))
		}
	}
}

func holds(list postings, ordinal int) bool {
	i := sort.Search(list.len(), func(i int) bool { return list.at(i)>>8 >= ordinal })
	return i < list.len() && list.at(i)>>8 == ordinal
}
