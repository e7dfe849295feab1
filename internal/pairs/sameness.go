package pairs

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// The keys and the split are stored or relied on, so none of them may change.

var caseFolder = cases.Fold()

func foldCase(text string) string {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return norm.NFC.String(caseFolder.String(text))
		}
	}
	return strings.ToLower(text)
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// key is 63 bits of SHA-256, and never the zero that stands for no text.
func key(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]) | 1)
}

// QueryKey is equal for the same query: NFC text that differs only in case and runs of white space.
func QueryKey(query string) int64 { return key(collapse(foldCase(query))) }

// PassageKey is equal for the same passage: NFC text that differs only in runs of white space. It is zero for none.
func PassageKey(passage string) int64 {
	if passage == "" {
		return 0
	}
	return key(collapse(passage))
}

// Phrase finds a text in others, whatever their case and runs of white space.
type Phrase string

// NewPhrase keeps white space at either end, which then stands for the edge of a word.
func NewPhrase(text string) Phrase {
	return Phrase(strings.TrimSuffix(collapse("." + foldCase(norm.NFC.String(text)) + ".")[1:], "."))
}

// In reports whether any of the texts holds the phrase.
func (p Phrase) In(texts ...string) bool {
	for _, text := range texts {
		if text != "" && strings.Contains(" "+collapse(foldCase(norm.NFC.String(text)))+" ", string(p)) {
			return true
		}
	}
	return false
}

// Split is the part of the data that a query belongs to.
type Split string

// The splits, with about 60, 15 and 25 percent of the queries.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

// Topic is all that decides a query's split: its letters and digits, folded.
// It is looser than QueryKey, so that a near copy cannot leak into the test.
func Topic(query string) string {
	folded := foldCase(norm.NFKC.String(query))
	letters := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N, unicode.Mn, unicode.Mc) {
			return r
		}
		return -1
	}, folded)
	if letters == "" {
		return collapse(folded)
	}
	return letters
}

// SplitOf depends on the query alone, so it stays as data grows.
func SplitOf(query string) Split {
	switch percentile := uint64(key(Topic(query))) >> 1 % 100; {
	case percentile < 60:
		return Train
	case percentile < 75:
		return Validation
	}
	return Test
}
