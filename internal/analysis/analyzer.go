// Package analysis turns text into the terms, entities and claims that an index matches.
package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
)

// Version changes whenever the same text could give other terms. It is part of an index's profile.
const Version = 1

// A Term is the 64-bit hash of a folded, stemmed word, or of an entity or a claim.
type Term uint64

func termOf(folded string) Term { return Term(xxhash.Sum64String(folded)) }

// Flags say what kind of word a token is and what stands before it.
type Flags uint16

const (
	// Stop marks a function word. It is indexed, but a query uses it only when it has nothing else.
	Stop Flags = 1 << iota
	// Extra marks a second reading of text that other tokens already cover: a part of an
	// identifier, a hyphenated word run together, one character of a script without spaces.
	Extra
	// Code marks every token of an identifier such as ERR_CONN_42, C++, v1.2.3, getUser or p53.
	Code
	// Joined marks every token of an identifier that no ordinary word looks like: one with _, + or #, or a version.
	Joined
	// Exact marks the token that stands for a whole identifier.
	Exact
	// Plain marks a word of letters alone, which may be corrected to a near one.
	Plain
	capital       // begins with an upper-case letter
	afterPause    // punctuation stands before it, so it ends no phrase
	opensSentence // implies afterPause
	inQuestion    // the last token before a question mark
)

// A Token is one term and the bytes of the original text that it was read from.
type Token struct {
	Term       Term
	Start, End int32
	Flags      Flags
}

// Is reports whether the token has any of the flags.
func (t Token) Is(flags Flags) bool { return t.Flags&flags != 0 }

const maxWordBytes = 256 // longer runs, such as base64, are cut into words of this size

// An Analyzer reads text in one language. It remembers recent words, so keep it for many texts. It is not safe for concurrent use.
type Analyzer struct {
	// OnSpelling, if set, is called at least once with the Spelling of each distinct plain word read.
	OnSpelling func(Term)

	language *language
	cache    wordCache
	shown    []byte     // a marked text without its markup
	origins  [][2]int32 // the original range of each shown byte
}

// New returns an analyzer for a language tag such as "en" or "pt-BR".
// Words of a language with no stemmer are folded only.
func New(tag string) *Analyzer {
	return &Analyzer{language: languageOf(tag), cache: newWordCache()}
}

// Append appends the tokens of text to dst, in order. Markup lists ascending byte ranges that hold no words.
func (a *Analyzer) Append(dst []Token, text string, markup [][2]int) []Token {
	if len(markup) > 0 {
		return a.appendMarked(dst, text, markup)
	}
	s := scanner{Analyzer: a, tokens: dst, first: len(dst), pending: opensSentence | afterPause}
	s.scan(text)
	return s.tokens
}

type scanner struct {
	*Analyzer
	tokens  []Token
	first   int   // tokens before this one belong to other texts
	pending Flags // for the next word
}

func (s *scanner) scan(text string) {
	for at := 0; at < len(text); {
		if text[at] == ' ' {
			at++
			continue
		}
		r, size := runeAt(text, at)
		switch classOf(r) {
		case letter, digit:
			at = s.word(text, at)
		case unspaced:
			at = s.unspaced(text, at)
		default:
			at += size
			s.punctuation(r, text[at:])
		}
	}
}

func (s *scanner) punctuation(r rune, rest string) {
	switch {
	case r == '\n' && strings.HasPrefix(strings.TrimLeft(rest[:min(len(rest), 4)], " \t\r"), "\n"):
		s.pending |= opensSentence | afterPause
	case r == '?' || r == '؟':
		if len(s.tokens) > s.first {
			s.tokens[len(s.tokens)-1].Flags |= inQuestion
		}
		fallthrough
	case r == '.' || r == '!' || r == '。' || r == '।':
		s.pending |= opensSentence | afterPause
	case unicode.IsSpace(r) || isApostrophe(r) || r == '-' || r == '/':
	default:
		s.pending |= afterPause
	}
}

// word reads the word or identifier that starts at text[start], and returns its end.
func (s *scanner) word(text string, start int) int {
	end := wordEnd(text, start)
	word := text[start:end]
	tokens := s.tokensOf(word)
	at := len(s.tokens)
	for _, t := range tokens {
		s.tokens = append(s.tokens, Token{t.Term, t.Start + int32(start), t.End + int32(start), t.Flags})
	}
	if len(tokens) == 0 {
		return end
	}
	head := &s.tokens[at]
	switch {
	case len(word) <= 2 && isClitic(text, start, end):
		head.Flags = Stop
	case word == "A" && s.pending&opensSentence == 0: // vitamin A
		head.Flags &^= Stop
	}
	head.Flags |= s.pending
	s.pending = 0
	return end
}

// isClitic reports whether a short word hangs on another by an apostrophe, as in "it's" or "l'eau".
func isClitic(text string, start, end int) bool {
	if r, size := utf8.DecodeLastRuneInString(text[:start]); isApostrophe(r) {
		before, _ := utf8.DecodeLastRuneInString(text[:start-size])
		return classOf(before) == letter
	}
	if r, size := runeAt(text, end); isApostrophe(r) && end-start == 1 {
		after, _ := runeAt(text, end+size)
		return classOf(after) == letter
	}
	return false
}

// wordEnd takes letters and digits, the joiners between them, and the signs that end C++ and C#.
func wordEnd(text string, start int) int {
	end := start
	for end-start < maxWordBytes {
		if end < len(text) && text[end]-'a' < 26 {
			end++
			continue
		}
		r, size := runeAt(text, end)
		switch classOf(r) {
		case letter, digit, mark:
			end += size
		case joiner:
			next, nextSize := runeAt(text, end+size)
			if r == '_' && next == '_' {
				size += nextSize
				next, _ = runeAt(text, end+size)
			}
			if c := classOf(next); c != letter && c != digit {
				return end
			}
			end += size
		default:
			return signsEnd(text, start, end)
		}
	}
	return end
}

func signsEnd(text string, start, end int) int {
	r, size := runeAt(text, end)
	if r != '+' && r != '#' {
		return end
	}
	if last, _ := utf8.DecodeLastRuneInString(text[:end]); classOf(last) != letter {
		return end
	}
	next, nextSize := runeAt(text, end+size)
	switch {
	case r == '+' && next == '+':
		return end + size + nextSize
	case r == '#' && utf8.RuneCountInString(text[start:end]) == 1 && classOf(next) != letter:
		return end + size
	}
	return end
}

// unspaced reads a run of a script without spaces as overlapping pairs of characters, and each character as an extra.
func (s *scanner) unspaced(text string, at int) int {
	var previous Token
	count := 0
	for ; ; count++ {
		r, size := runeAt(text, at)
		if classOf(r) != unspaced {
			break
		}
		end := at + size
		for next, n := runeAt(text, end); classOf(next) == mark && end-at < maxWordBytes; next, n = runeAt(text, end) {
			end += n
		}
		character := Token{termOf(foldCharacter(text[at:end])), int32(at), int32(end), Extra}
		if count > 0 {
			s.tokens = append(s.tokens, Token{chain(previous.Term, character.Term), previous.Start, character.End, s.pending})
			s.pending = 0
		}
		s.tokens = append(s.tokens, character)
		previous, at = character, end
	}
	if count == 1 {
		s.tokens[len(s.tokens)-1].Flags, s.pending = s.pending, 0
	}
	return at
}

// chain hashes an ordered pair of terms.
func chain(a, b Term) Term {
	h := a*0x9e3779b97f4a7c15 + b
	h = (h ^ h>>32) * 0xd6e8feb86659fd93
	return h ^ h>>32
}
