package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// read gives the tokens of one word or identifier. The first is never an Extra.
func (a *Analyzer) read(word string) []Token {
	folded := fold(word)
	parts, hyphenated := split(word)
	hasDigit := strings.ContainsFunc(folded, unicode.IsNumber)
	hasLetter := strings.ContainsFunc(folded, unicode.IsLetter)
	whole := Token{End: int32(len(word))}
	if first, _ := utf8.DecodeRuneInString(word); unicode.IsUpper(first) {
		whole.Flags = capital
	}

	switch {
	case strings.ContainsAny(folded, "_.+#"):
		code := Code
		if len(folded) > 1 && folded[0] == 'v' && folded[1]-'0' < 10 {
			folded, code = folded[1:], Code|Joined // a version is the same with or without its "v"
		} else if strings.ContainsAny(folded, "_+#") || hasDigit && strings.Count(folded, ".") > 1 {
			code |= Joined
		}
		whole.Term = termOf(folded)
		whole.Flags |= code | Exact
		if len(parts) == 1 { // C++ is not a kind of C
			return []Token{whole}
		}
		return a.appendParts([]Token{whole}, word, parts, code|Extra)

	case hyphenated:
		var code Flags
		if hasDigit {
			code = Code
			whole.Flags |= Code | Exact
		}
		if hasLetter { // e-mail is email, but 1-2 is not 12
			folded = strings.Join(strings.FieldsFunc(folded, isHyphen), "")
		}
		whole.Term = termOf(a.language.stem(folded))
		whole.Flags |= Extra
		tokens := a.appendParts(nil, word, parts, code)
		tokens[0].Flags |= whole.Flags & capital
		return append(tokens, whole)

	case len(parts) > 1: // camelCase
		whole.Term = termOf(a.language.stem(folded))
		whole.Flags |= Code | Exact
		return a.appendParts([]Token{whole}, word, parts, Code|Extra)
	}

	tokens := a.appendParts(nil, word, parts, 0)
	head := &tokens[0]
	head.Flags |= whole.Flags
	if hasLetter && !head.Is(Stop) && (hasDigit || len(folded) == 1) {
		head.Flags |= Code | Exact
	} else if !hasDigit {
		head.Flags |= Plain
	}
	return tokens
}

func (a *Analyzer) appendParts(tokens []Token, word string, parts [][2]int, flags Flags) []Token {
	for _, p := range parts {
		part := word[p[0]:p[1]]
		accented := lower(part)
		folded := unaccent(accented)
		stem := a.language.stem(folded)
		token := Token{termOf(stem), int32(p[0]), int32(p[1]), flags}
		isAcronym := len(part) > 1 && isASCII(part) && part == strings.ToUpper(part) // WHO, IT, US
		if a.language.stops[folded] && !isAcronym {
			token.Flags |= Stop
		}
		tokens = append(tokens, token)
		if a.OnSpelling != nil {
			a.OnSpelling(Spelling(folded))
		}
		// Stemmers know some endings only by their accents, and the plain spelling must match too: keep both stems.
		if accented != folded {
			if other := unaccent(a.language.stem(accented)); other != stem {
				tokens = append(tokens, Token{termOf(other), token.Start, token.End, token.Flags | Extra})
			}
		}
	}
	return tokens
}

// split cuts a word at its joiners and at the humps of camelCase, and reports whether it has a hyphen.
func split(word string) (parts [][2]int, hyphenated bool) {
	start, at := 0, 0
	var previous rune
	for at < len(word) {
		r, size := runeAt(word, at)
		if r == '+' || r == '#' {
			break
		}
		if classOf(r) == joiner {
			if at > start {
				parts = append(parts, [2]int{start, at})
			}
			start, hyphenated = at+size, hyphenated || isHyphen(r)
		} else if at-start > 1 && unicode.IsUpper(r) && isHump(previous, word[at+size:]) {
			parts = append(parts, [2]int{start, at})
			start = at
		}
		previous, at = r, at+size
	}
	if at > start {
		parts = append(parts, [2]int{start, at})
	}
	return parts, hyphenated
}

// isHump reports whether a capital opens a part: getUser and HTTPServer, but not URLs.
func isHump(previous rune, rest string) bool {
	if unicode.IsLower(previous) {
		return true
	}
	return unicode.IsUpper(previous) && len(rest) > 1 && rest[0]-'a' < 26 && rest[1]-'a' < 26
}

// Spelling identifies a folded word before stemming.
func Spelling(folded string) Term { return termOf(folded) }

// Shorter words have too many neighbours for a guess, and longer ones are not typed by hand.
const minNearLetters, maxNearLetters = 4, 24

// The alphabets in which a slip can be corrected, as first and last letter.
var alphabets = [][2]rune{{'a', 'z'}, {'α', 'ω'}, {'а', 'я'}, {'א', 'ת'}, {'ء', 'ي'}}

// Near returns the terms of the known words that are one slip away from word: a letter missing, added or
// changed, or two letters swapped. In a short word only a missing letter and a swap count, since
// changing one letter of four mostly gives another word.
func (a *Analyzer) Near(word string, known func(spelling Term) bool) []Term {
	letters := []rune(fold(word))
	if len(letters) < minNearLetters || len(letters) > maxNearLetters {
		return nil
	}
	var terms []Term
	var buffer []byte
	try := func(head, tail []rune, middle ...rune) {
		buffer = buffer[:0]
		for _, part := range [...][]rune{head, middle, tail} {
			for _, r := range part {
				buffer = utf8.AppendRune(buffer, r)
			}
		}
		if known(Spelling(string(buffer))) && !a.language.stops[string(buffer)] {
			terms = append(terms, termOf(a.language.stem(string(buffer))))
		}
	}
	long := len(letters) > minNearLetters+1
	for i := range len(letters) + 1 {
		head, tail := letters[:i], letters[i:]
		if len(tail) > 1 {
			try(head, tail[2:], tail[1], tail[0])
		}
		if len(tail) > 0 && (long || len(tail) > 1 && tail[0] == tail[1]) {
			try(head, tail[1:])
		}
		for _, alphabet := range alphabets {
			if letters[0] < alphabet[0] || letters[0] > alphabet[1] {
				continue
			}
			for r := alphabet[0]; r <= alphabet[1] && i > 0; r++ { // people rarely miss the first letter
				try(head, tail, r)
				if len(tail) > 0 && long {
					try(head, tail[1:], r)
				}
			}
		}
	}
	return terms
}
