package analysis

import (
	"encoding/binary"
	"strings"
)

const (
	bucketBits    = 16 // 4 MB, touched only as it fills
	maxOtherWords = 1 << 15
)

// A wordCache remembers the tokens of recent words, since stemming costs far more than a look-up.
type wordCache struct {
	// Buckets hold the common case, a short word that is one token, so that finding it reads one cache line.
	buckets *[1 << bucketBits][2]shortWord
	others  map[string][]Token
	one     [1]Token
}

type shortWord struct {
	key   [2]uint64 // the word's bytes, padded with NUL, which no word holds
	term  Term
	flags Flags
}

func newWordCache() wordCache {
	return wordCache{buckets: new([1 << bucketBits][2]shortWord), others: make(map[string][]Token)}
}

// tokensOf returns a word's tokens, valid until the next call. Their offsets count from the start of the word.
func (a *Analyzer) tokensOf(word string) []Token {
	c := &a.cache
	var padded [16]byte
	short := copy(padded[:], word) == len(word)
	key := [2]uint64{binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])}
	bucket := &c.buckets[chain(Term(key[0]), Term(key[1]))>>(64-bucketBits)]
	for i := range bucket {
		if entry := &bucket[i]; short && entry.key == key {
			c.one[0] = Token{entry.term, 0, int32(len(word)), entry.flags}
			return c.one[:]
		}
	}
	tokens, ok := c.others[word]
	if ok {
		return tokens
	}
	tokens = a.read(word)
	if short && len(tokens) == 1 && tokens[0].Start == 0 && int(tokens[0].End) == len(word) {
		bucket[0], bucket[1] = shortWord{key, tokens[0].Term, tokens[0].Flags}, bucket[0]
		return tokens
	}
	if len(c.others) >= maxOtherWords {
		clear(c.others)
	}
	c.others[strings.Clone(word)] = tokens
	return tokens
}
