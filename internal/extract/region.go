package extract

import (
	"strings"
	"unicode"
)

// Region is a passage that search returns whole. The first region of a section starts with its heading.
type Region struct {
	// Start and End are byte offsets in the source, on rune boundaries.
	Start, End int
	// Headings is the path to the region, outermost first, in plain text. Regions share these slices.
	Headings []string
	// Anchor is the fragment that links to the innermost heading that has one, with no "#" and not percent-encoded.
	Anchor string
	// Page counts from 1, and is 0 in formats without pages.
	Page int
	// Markup lists the [start, end) ranges that are not words, in order. They index the region's own text.
	Markup [][2]int
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
