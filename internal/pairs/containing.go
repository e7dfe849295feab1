package pairs

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// MaxSearchBytes limits a list's q.
const MaxSearchBytes = 1024

// Containing is the condition that one of the columns holds the text, in any
// case. It does not depend on the database's locale, which may know only ASCII.
func Containing(text string, columns ...string) clause.Expr {
	text = compose(text)
	// Lowering in the C locale touches only ASCII, and is several times faster than a pattern.
	test, argument := `strpos(lower(%s COLLATE "C"), ?) > 0`, strings.ToLower(text)
	if strings.ContainsFunc(text, casedBeyondASCII) {
		test, argument = `%s COLLATE "C" ~ ?`, everyCase(text)
	}
	tests, arguments := make([]string, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		tests[i], arguments[i] = fmt.Sprintf(test, column), argument
	}
	return gorm.Expr("("+strings.Join(tests, " OR ")+")", arguments...)
}

// casedBeyondASCII asks twice, since the dotted capital I has a lower case and yet folds to no one letter.
func casedBeyondASCII(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.SimpleFold(r) != r || unicode.ToLower(r) != r)
}

// everyCase spells text as a Postgres regular expression, with each letter's cases in brackets.
func everyCase(text string) string {
	var pattern strings.Builder
	for _, r := range text {
		fmt.Fprintf(&pattern, `[\U%08x`, r)
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			fmt.Fprintf(&pattern, `\U%08x`, other)
		}
		pattern.WriteByte(']')
	}
	return pattern.String()
}

// Phrase finds a text in others, whatever their case and runs of white space.
type Phrase string

// NewPhrase keeps white space at either end, which then stands for the edge of a word.
func NewPhrase(text string) Phrase {
	return Phrase(strings.TrimSuffix(collapse("." + foldCase(compose(text)) + ".")[1:], "."))
}

// In reports whether any of the texts holds the phrase.
func (p Phrase) In(texts ...string) bool {
	firstWord, _, _ := strings.Cut(strings.TrimSpace(string(p)), " ")
	for _, text := range texts {
		// Few texts hold the first word, and only those are worth collapsing.
		if text = foldCase(compose(text)); strings.Contains(text, firstWord) && strings.Contains(" "+collapse(text)+" ", string(p)) {
			return true
		}
	}
	return false
}
