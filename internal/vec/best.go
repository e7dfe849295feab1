package vec

import (
	"math"
	"slices"
)

// Hit is a row and its cosine with the query.
type Hit struct {
	Row   uint32
	Score float32
}

// key orders hits as integers: a smaller key is a higher score, then a lower row.
type key uint64

func keyOf(row uint32, score float32) key {
	return key(descending(math.Float32bits(score+0)))<<32 | key(row) // adding 0 turns -0 into 0
}

func (k key) hit() Hit {
	return Hit{Row: uint32(k), Score: math.Float32frombits(descending(uint32(k >> 32)))}
}

// descending maps a float's bits to an integer that falls as the float rises. It is its own inverse.
func descending(bits uint32) uint32 {
	return bits ^ uint32(int32(^bits)>>31)>>1
}

// best keeps the k smallest keys offered. It gathers twice that many, then drops the worse half.
type best struct {
	k     int
	keys  []key
	worst key
}

func (b *best) reset(k int) {
	b.k, b.keys, b.worst = k, b.keys[:0], math.MaxUint64
}

func (b *best) offer(k key) {
	if k < b.worst {
		if b.keys = append(b.keys, k); len(b.keys) == 2*b.k {
			b.trim()
		}
	}
}

func (b *best) trim() {
	if len(b.keys) > b.k {
		b.worst = nth(b.keys, b.k-1)
		b.keys = b.keys[:b.k]
	}
}

// score returns the score at a rank, counted from 1. That many keys must have been offered.
func (b *best) score(rank int) float32 {
	return nth(b.keys, rank-1).hit().Score
}

func (b *best) hits() []Hit {
	b.trim()
	slices.Sort(b.keys)
	hits := make([]Hit, len(b.keys))
	for i, k := range b.keys {
		hits[i] = k.hit()
	}
	return hits
}

// nth returns the key that sorting would put at n, and leaves the smaller ones before it. Keys are distinct.
func nth(keys []key, n int) key {
	for {
		last := len(keys) - 1
		keys[last/2], keys[last] = keys[last], keys[last/2]
		pivot, smaller := keys[last], 0
		for i, k := range keys[:last] {
			// Swapping every time spares a branch that cannot be predicted.
			keys[i], keys[smaller] = keys[smaller], k
			if k < pivot {
				smaller++
			}
		}
		keys[last], keys[smaller] = keys[smaller], pivot
		switch {
		case n < smaller:
			keys = keys[:smaller]
		case n > smaller:
			keys, n = keys[smaller+1:], n-smaller-1
		default:
			return pivot
		}
	}
}
