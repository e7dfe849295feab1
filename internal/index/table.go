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
	if len(t) < directoryBytes {
		return nil, false
	}
	directory := uint64s(t[len(t)-directoryBytes:])
	start, n := directory.at(2*blockOf(term)), directory.at(2*blockOf(term)+1)
	if n == 0 || n > uint64(len(t))/12 {
		return nil, false
	}
	i, found := locate(slice(t, start, start+8*n), uint64(term))
	if !found {
		return nil, false
	}
	ends := uint32s(slice(t, start+8*n, start+12*n))
	base := start + 12*n
	return slice(t, base+4*uint64(ends.at(i-1)), base+4*uint64(ends.at(i))), true
}

// locate finds a term among those of its block. Terms are hashes, so their spacing predicts the place:
// a few corrections land beside it, where a binary search would miss the cache at every step.
func locate(terms uint64s, term uint64) (int, bool) {
	n := terms.len()
	place := func(term uint64) int {
		high, _ := bits.Mul64(term<<8, uint64(n))
		return int(high)
	}
	i := place(term)
	for range 2 {
		i = max(0, min(n-1, i+place(term)-place(terms.at(i))))
	}
	for i > 0 && terms.at(i) > term {
		i--
	}
	for i < n && terms.at(i) < term {
		i++
	}
	return i, i < n && terms.at(i) == term
}

func holds(list postings, ordinal int) bool {
	i := sort.Search(list.len(), func(i int) bool { return list.at(i)>>8 >= ordinal })
	return i < list.len() && list.at(i)>>8 == ordinal
}
