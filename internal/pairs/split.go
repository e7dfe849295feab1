package pairs

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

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

// SplitOf depends on the query alone, so it stays as data grows. Like the keys, it may not change.
func SplitOf(query string) Split {
	switch percentile := uint64(key(Topic(query))) >> 1 % 100; {
	case percentile < 60:
		return Train
	case percentile < 75:
		return Validation
	}
	return Test
}
