package analysis

import (
	"html"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Unmarked gives a text as a reader sees it: without its markup, and with single spaces between words.
// Markup lists the ascending byte ranges that hold no words.
func Unmarked(text string, markup [][2]int) string {
	var shown strings.Builder
	eachShown(text, markup, func(piece string, _, _ int, _ bool) { shown.WriteString(piece) })
	return strings.Join(strings.Fields(shown.String()), " ")
}

// eachShown passes on, in order, what is shown for each range of text: the range itself, or what stands in for markup.
func eachShown(text string, markup [][2]int, show func(piece string, start, end int, verbatim bool)) {
	at := 0
	for _, m := range markup {
		if start, end := m[0], m[1]; at <= start && start < end && end <= len(text) {
			show(text[at:start], at, start, true)
			show(standIn(text, start, end), start, end, false)
			at = end
		}
	}
	show(text[at:], at, len(text), true)
}

// standIn is what a reader sees in place of markup. Emphasis, escapes and character references
// may sit inside a word, while a tag or a link between two words parts them.
func standIn(text string, start, end int) string {
	core := strings.Trim(text[start:end], "*_~`\\")
	if core == "" || core[0] == '&' && core[len(core)-1] == ';' && !strings.ContainsAny(core, "<>[]() \n") {
		return html.UnescapeString(core)
	}
	before, _ := utf8.DecodeLastRuneInString(text[:start])
	after, _ := utf8.DecodeRuneInString(text[end:])
	if !unicode.In(before, unicode.Ps, unicode.Pi) && (unicode.IsLetter(after) || unicode.IsNumber(after)) {
		return " "
	}
	return ""
}

// appendMarked reads the text as it is shown, and then points the tokens back at the original.
func (a *Analyzer) appendMarked(dst []Token, text string, markup [][2]int) []Token {
	a.shown, a.origins = a.shown[:0], a.origins[:0]
	eachShown(text, markup, func(piece string, start, end int, verbatim bool) {
		a.shown = append(a.shown, piece...)
		for i := range len(piece) {
			if verbatim {
				a.origins = append(a.origins, [2]int32{int32(start + i), int32(start + i + 1)})
			} else {
				a.origins = append(a.origins, [2]int32{int32(start), int32(end)})
			}
		}
	})
	first := len(dst)
	dst = a.Append(dst, string(a.shown), nil)
	for i := first; i < len(dst); i++ {
		dst[i].Start, dst[i].End = a.origins[dst[i].Start][0], a.origins[dst[i].End-1][1]
	}
	return dst
}
