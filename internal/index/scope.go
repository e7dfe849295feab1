package index

import (
	"iter"
	"math/bits"
)

// A Scope is the part of an index that one search may see, and how its lists are cut. Every source applies it before its top-k.
type Scope struct {
	// Depth is the length of each source's list.
	Depth int
	// OnePerDocument keeps only the best region of each document, so that a list holds Depth documents.
	OnePerDocument bool

	documents bitset // nil admits all
}

// Scope admits the documents that pass the filter and whose ids are not excluded.
func (ix *Index) Scope(depth int, onePerDocument bool, filter Filter, excluded []string) Scope {
	s := Scope{Depth: depth, OnePerDocument: onePerDocument}
	for _, ranges := range filter.conditions {
		meets := newBitset(ix.info.Documents)
		for _, r := range ranges {
			ix.metadata.mark(meets, r)
		}
		for i, word := range s.documents {
			meets[i] &= word
		}
		s.documents = meets
	}
	for _, id := range excluded {
		list, _ := ix.ids.find(idTerm(id))
		for i := range list.len() {
			document := list.at(i) >> 8
			if stored := ix.record(ix.documentRecords.at(document)); stored.string() != id {
				continue
			}
			if s.documents == nil {
				s.documents = newBitset(ix.info.Documents)
				s.documents.setRange(0, ix.info.Documents)
			}
			s.documents.unset(document)
		}
	}
	return s
}

// Admits reports whether a document may be returned.
func (s Scope) Admits(document int) bool { return s.documents == nil || s.documents.has(document) }

// A bitset ignores positions past its end.
type bitset []uint64

func newBitset(n int) bitset { return make(bitset, (n+63)/64) }

func (b bitset) has(i int) bool { return i>>6 < len(b) && b[i>>6]>>(i&63)&1 != 0 }

func (b bitset) set(i int) {
	if i>>6 < len(b) {
		b[i>>6] |= 1 << (i & 63)
	}
}

func (b bitset) unset(i int) {
	if i>>6 < len(b) {
		b[i>>6] &^= 1 << (i & 63)
	}
}

func (b bitset) setRange(start, end int) {
	for end = min(end, 64*len(b)); start < end; {
		n := min(end-start, 64-start&63)
		b[start>>6] |= ^uint64(0) >> (64 - n) << (start & 63)
		start += n
	}
}

// runs yields the ranges of set positions, cut at every 64.
func (b bitset) runs() iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i, word := range b {
			for word != 0 {
				start := bits.TrailingZeros64(word)
				end := start + bits.TrailingZeros64(^(word >> start))
				if !yield(64*i+start, 64*i+end) {
					return
				}
				word &= ^uint64(0) << end
			}
		}
	}
}
