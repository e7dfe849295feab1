package pairs

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// MaxSearchBytes limits a list's q.
const MaxSearchBytes = 1024

// Containing is the condition that one of the columns holds the text, in any
// case. It does not depend on the database's locale, which may know only ASCII.
func Containing(text string, columns ...string) clause.Expr {
	test, argument := `strpos(lower(%s COLLATE "C"), ?) > 0`, strings.ToLower(text)
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf && unicode.SimpleFold(r) != r }) {
		test, argument = `%s COLLATE "C" ~ ?`, everyCase(norm.NFC.String(text))
	}
	tests, arguments := make([]string, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		tests[i], arguments[i] = fmt.Sprintf(test, column), norm.NFC.String(argument)
	}
	return gorm.Expr("("+strings.Join(tests, " OR ")+")", arguments...)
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
