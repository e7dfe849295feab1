// Package wordpiece turns text into the token ids of a BERT-family model, as its tokenizer.json describes.
package wordpiece

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A Tokenizer is safe for concurrent use.
type Tokenizer struct {
	// Start and Separator are the ids of [CLS] and [SEP], which frame the model's input.
	Start, Separator int32

	unknown int32
	// heads holds the pieces that begin a word; tails those that continue one, less their "##".
	heads, tails map[string]int32
	isTail       []bool // by id
	longestPiece int    // bytes
	longestWord  int    // characters

	lowercase, stripAccents, splitHan bool
}

// Size is one more than the highest id.
func (t *Tokenizer) Size() int { return len(t.isTail) }

// Encode returns the ids of all of text, with no frame around them.
// A literal "[SEP]" stays text: what users write never becomes a control token.
func (t *Tokenizer) Encode(text string) []int32 {
	e := encoder{t: t, ids: make([]int32, 0, len(text)/4+1), word: make([]byte, 0, 64)}
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z':
			e.word = append(e.word, byte(r))
		case r == ' ', r == '\t', r == '\n', r == '\r':
			e.endWord()
		case r < utf8.RuneSelf:
			if !unicode.IsControl(r) {
				e.add(r)
			}
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
		case unicode.IsSpace(r):
			e.endWord()
		case t.splitHan && isHan(r):
			e.endWord()
			e.addDecomposed(text[i : i+utf8.RuneLen(r)])
			e.endWord()
		default:
			e.addDecomposed(text[i : i+utf8.RuneLen(r)])
		}
	}
	e.endWord()
	return e.ids
}

// Windows cuts ids into stretches of at most size, of about equal length and between words.
// There is always at least one.
func (t *Tokenizer) Windows(ids []int32, size int) [][]int32 {
	var windows [][]int32
	for len(ids) > size {
		count := (len(ids) + size - 1) / size
		even := (len(ids) + count - 1) / count
		cut := even
		for cut > 0 && t.isTail[ids[cut]] {
			cut--
		}
		if cut == 0 {
			cut = even
		}
		windows, ids = append(windows, ids[:cut]), ids[cut:]
	}
	return append(windows, ids)
}

// encoder gathers one normalised word at a time.
type encoder struct {
	t    *Tokenizer
	ids  []int32
	word []byte
}

func (e *encoder) addDecomposed(character string) {
	if e.t.stripAccents {
		character = norm.NFD.String(character)
	}
	for _, r := range character {
		if !e.t.stripAccents || !unicode.Is(unicode.Mn, r) {
			e.add(r)
		}
	}
}

func (e *encoder) add(r rune) {
	if isPunctuation(r) {
		e.endWord()
		e.word = utf8.AppendRune(e.word, r)
		e.endWord()
		return
	}
	if e.t.lowercase {
		r = unicode.ToLower(r)
	}
	e.word = utf8.AppendRune(e.word, r)
}

// endWord emits the longest pieces that spell the word, or one [UNK] if none do.
func (e *encoder) endWord() {
	word, mark, pieces := e.word, len(e.ids), e.t.heads
	e.word = e.word[:0]
	if len(word) > e.t.longestWord && utf8.RuneCount(word) > e.t.longestWord {
		e.ids = append(e.ids, e.t.unknown)
		return
	}
	for len(word) > 0 {
		end := min(len(word), e.t.longestPiece)
		for ; end > 0; end-- {
			if id, ok := pieces[string(word[:end])]; ok {
				e.ids = append(e.ids, id)
				break
			}
		}
		if end == 0 {
			e.ids = append(e.ids[:mark], e.t.unknown)
			return
		}
		word, pieces = word[end:], e.t.tails
	}
}

// isPunctuation follows BERT, which also counts every ASCII symbol.
func isPunctuation(r rune) bool {
	if r < utf8.RuneSelf {
		return strings.IndexByte("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", byte(r)) >= 0
	}
	return unicode.IsPunct(r)
}

// isHan holds the ranges of Hugging Face's BertNormalizer, which are not all of Unicode's Han.
func isHan(r rune) bool {
	return 0x4E00 <= r && r <= 0x9FFF || 0x3400 <= r && r <= 0x4DBF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F ||
		0x2B920 <= r && r <= 0x2CEAF || 0x2F800 <= r && r <= 0x2FA1F
}
