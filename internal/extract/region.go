package extract

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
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

// Plain gives a region's text as a model should read it: without its markup, and with single spaces between words.
// text is Source[Start:End].
func Plain(text string, markup [][2]int) string {
	var plain strings.Builder
	at := 0
	for _, span := range markup {
		plain.WriteString(text[at:span[0]])
		plain.WriteString(shownAs(text, span))
		at = span[1]
	}
	plain.WriteString(text[at:])
	return squeeze(plain.String())
}

// shownAs gives what a reader sees in place of a span of markup. Emphasis and escapes may sit inside a word,
// while a tag or a link between two words parts them.
func shownAs(text string, span [2]int) string {
	core := strings.Trim(text[span[0]:span[1]], "*_~`\\")
	if core == "" || characterReferences.FindString(core) == core {
		return html.UnescapeString(core)
	}
	before, _ := utf8.DecodeLastRuneInString(text[:span[0]])
	after, _ := utf8.DecodeRuneInString(text[span[1]:])
	if !unicode.In(before, unicode.Ps, unicode.Pi) && isWordRune(after) {
		return " "
	}
	return ""
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
