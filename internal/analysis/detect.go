package analysis

import (
	"strings"
	"unicode"
)

const (
	sampleBytes = 2048 // read from each text, so that one long document does not outvote the rest
	enoughBytes = 4 << 20
)

// Scripts that name a language. Weight is the number of Latin letters that one character is worth.
var scripts = []struct {
	table  *unicode.RangeTable
	code   string
	weight int
}{
	{unicode.Latin, "en", 1}, {unicode.Cyrillic, "ru", 1}, {unicode.Han, "zh", 4}, {unicode.Hiragana, "ja", 16},
	{unicode.Katakana, "ja", 4}, {unicode.Hangul, "ko", 3}, {unicode.Arabic, "ar", 1}, {unicode.Greek, "el", 1},
	{unicode.Hebrew, "he", 1}, {unicode.Thai, "th", 1}, {unicode.Devanagari, "hi", 1}, {unicode.Bengali, "bn", 1},
	{unicode.Tamil, "ta", 1}, {unicode.Telugu, "te", 1}, {unicode.Georgian, "ka", 1}, {unicode.Armenian, "hy", 1},
	{unicode.Khmer, "km", 1}, {unicode.Lao, "lo", 1}, {unicode.Myanmar, "my", 1}, {unicode.Ethiopic, "am", 1},
}

// A Detector finds the main language of a collection, by script and then by function words. The zero value is ready.
type Detector struct {
	letters map[string]int // by the script's language code
	words   map[string]int
	read    int
}

// Add samples one text, and reports whether more texts are still of use.
func (d *Detector) Add(text string) bool {
	if d.read >= enoughBytes {
		return false
	}
	if d.letters == nil {
		d.letters, d.words = make(map[string]int), make(map[string]int)
	}
	text = text[:min(len(text), sampleBytes)]
	d.read += len(text)
	for word := range strings.FieldsSeq(text) {
		if isASCII(word) {
			if unicode.IsLetter(rune(word[0])) {
				d.letters["en"] += len(word)
			}
		} else {
			d.countLetters(word)
		}
		if len(word) > 1 && len(word) <= 16 { // single letters are as often variables and list marks
			d.words[fold(word)]++
		}
	}
	return d.read < enoughBytes
}

func (d *Detector) countLetters(word string) {
	for _, r := range word {
		for _, s := range scripts {
			if unicode.Is(s.table, r) {
				d.letters[s.code] += s.weight
				break
			}
		}
	}
}

// Language returns the code of the language seen most, or "en" when nothing tells.
func (d *Detector) Language() string {
	script := "en"
	for _, s := range scripts {
		if d.letters[s.code] > d.letters[script] {
			script = s.code
		}
	}
	if script != "en" && script != "ru" {
		return script
	}
	total := 0
	for _, n := range d.words {
		total += n
	}
	// Prose is a fifth function words or more. A few hits in a list of names or in code are chance.
	best, most := script, max(1, total/20)
	for _, l := range languages {
		hits := 0
		for word := range l.stops {
			if isASCII(word) == (script == "en") {
				hits += d.words[word]
			}
		}
		if hits > most {
			best, most = l.code, hits
		}
	}
	return best
}
