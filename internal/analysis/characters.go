package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

type class uint8

const (
	other class = iota
	letter
	digit
	mark     // belongs to the character before it
	joiner   // may stand inside an identifier
	unspaced // of a script that puts no spaces between words, or (Hangul) glues particles to them
)

var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

var latinClasses = func() (classes [0x250]class) {
	for r := range classes {
		classes[r] = classify(rune(r))
	}
	return classes
}()

func classOf(r rune) class {
	if int(r) < len(latinClasses) {
		return latinClasses[r]
	}
	return classify(r)
}

func classify(r rune) class {
	switch {
	case isIdeograph(r), r == 'ー', r == 'ｰ':
		return unspaced
	case r == '_', r == '.', isHyphen(r):
		return joiner
	case unicode.IsMark(r), r == 'ﾞ', r == 'ﾟ', isInvisible(r),
		r >= 0x1160 && r <= 0x11ff: // the vowel and final of a decomposed Hangul syllable
		return mark
	case unicode.IsLetter(r) && unicode.In(r, unspacedScripts...):
		return unspaced
	case unicode.IsLetter(r) && !isApostrophe(r):
		return letter
	case unicode.IsNumber(r):
		return digit
	}
	return other
}

func isIdeograph(r rune) bool  { return r >= 0x4e00 && r <= 0x9fff }
func isHyphen(r rune) bool     { return r == '-' || r == '‐' || r == '‑' }
func isApostrophe(r rune) bool { return r == '\'' || r == '’' || r == 'ʼ' }

// isInvisible covers the soft hyphen and the zero-width joiners.
func isInvisible(r rune) bool { return r == 0xad || r == 0x200c || r == 0x200d || r == 0x2060 }

// runeAt decodes the rune at text[at], reading full-width ASCII as ASCII. At the end it gives utf8.RuneError.
func runeAt(text string, at int) (r rune, size int) {
	if at < len(text) && text[at] < utf8.RuneSelf {
		return rune(text[at]), 1
	}
	r, size = utf8.DecodeRuneInString(text[at:])
	if r >= '！' && r <= '～' {
		r -= '！' - '!'
	}
	return r, size
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// lower folds case, width and ligatures, and keeps accents.
func lower(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	visible := strings.Map(func(r rune) rune {
		if isInvisible(r) {
			return -1
		}
		return r
	}, word)
	return norm.NFC.String(cases.Fold().String(norm.NFKC.String(visible)))
}

// Letters that people type without their stroke or ligature, and that Unicode does not decompose.
var plainLetters = strings.NewReplacer("ø", "o", "ł", "l", "đ", "d", "ð", "d", "ħ", "h", "ı", "i", "æ", "ae", "œ", "oe", "þ", "th", "ـ", "")

// unaccent drops the marks that writers leave out. It keeps those that spell vowels, as in Devanagari, and Cyrillic й.
func unaccent(word string) string {
	if isASCII(word) {
		return word
	}
	var base rune
	bare := strings.Map(func(r rune) rune {
		switch {
		case !unicode.Is(unicode.Mn, r):
			base = r
		case r < 0x700 && (base != 'и' || r != 0x306): // Latin, Greek, Cyrillic, Hebrew and Arabic marks
			return -1
		}
		return r
	}, norm.NFD.String(word))
	return plainLetters.Replace(norm.NFC.String(bare))
}

func fold(word string) string { return unaccent(lower(word)) }

func foldCharacter(character string) string {
	r, size := utf8.DecodeRuneInString(character)
	if isIdeograph(r) {
		return character[:size] // without any variation selector
	}
	return norm.NFKC.String(character)
}
