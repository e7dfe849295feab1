package pdf

import (
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"rankloop/internal/extract"
)

const (
	// headingScale is how much larger than the body a heading's type is, at least.
	headingScale = 1.15
	// paragraphGap is how much wider than the usual step between lines a step between paragraphs is, at least.
	paragraphGap = 1.25
)

// layout is how a document's body text is set.
type layout struct {
	size     float64         // of its type
	leading  float64         // the usual step between lines, in type sizes
	headings []float64       // the larger sizes, ascending
	words    map[string]bool // those with a hyphen inside a line, in lower case
}

// paragraphs joins lines into paragraphs, and takes those in larger type for headings.
func paragraphs(lines []line) []extract.Paragraph {
	style := layoutOf(lines)
	var found []extract.Paragraph
	for start, end := 0, 1; start < len(lines); end++ {
		if end < len(lines) && style.continues(lines[end-1], lines[end]) {
			continue
		}
		p := extract.Paragraph{Text: style.join(lines[start:end]), Page: lines[start].page}
		if i, larger := slices.BinarySearch(style.headings, lines[start].size); larger && hasWord(p.Text) {
			p.Level = min(len(style.headings)-i, 9)
		}
		found, start = append(found, p), end
	}
	return found
}

// hasWord tells a heading from a large page number, bullet or formula sign.
func hasWord(text string) bool {
	return strings.IndexFunc(text, unicode.IsLetter) != strings.LastIndexFunc(text, unicode.IsLetter)
}

func layoutOf(lines []line) layout {
	style := layout{words: map[string]bool{}}
	sizes, steps := map[float64]int{}, map[float64]int{}
	for i, l := range lines {
		sizes[l.size] += len(l.text)
		if i > 0 && l.size > 0 && lines[i-1].size == l.size && lines[i-1].y > l.y {
			steps[math.Round(20*(lines[i-1].y-l.y)/l.size)/20]++
		}
		for word := range strings.FieldsFuncSeq(l.text, partsWords) {
			if strings.Contains(word, "-") {
				style.words[strings.ToLower(word)] = true
			}
		}
	}
	const singleSpacing, doubleSpacing = 1.2, 2.4
	style.size, style.leading = commonest(sizes), min(max(commonest(steps), singleSpacing), doubleSpacing)
	style.headings = slices.DeleteFunc(slices.Sorted(maps.Keys(sizes)), func(size float64) bool {
		return size <= headingScale*style.size
	})
	return style
}

func partsWords(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// commonest breaks a tie towards the smaller value, so that a file always gives the same text.
func commonest(counts map[float64]int) (best float64) {
	most := 0
	for value, count := range counts {
		if count > most || count == most && value < best {
			best, most = value, count
		}
	}
	return best
}

func (s layout) continues(above, l line) bool {
	switch larger := max(above.size, l.size); {
	case above.page != l.page:
		return false
	case strings.HasSuffix(above.text, hyphenMark):
		return true
	case larger > headingScale*s.size && above.size != l.size:
		return false
	default:
		step := above.y - l.y
		indented := l.x-above.x > l.size/2 && strings.ContainsAny(above.text[len(above.text)-1:], ".!?:")
		return step > -larger && step < paragraphGap*s.leading*larger && !indented
	}
}

// join undoes the line breaks of a paragraph.
func (s layout) join(lines []line) string {
	var text strings.Builder
	for i, l := range lines {
		body, hyphenated := strings.CutSuffix(l.text, hyphenMark)
		text.WriteString(body)
		next := ""
		if i+1 < len(lines) {
			next = lines[i+1].text
		}
		last, _ := utf8.DecodeLastRuneInString(body)
		first, _ := utf8.DecodeRuneInString(next)
		switch {
		case hyphenated && (next == "" || unicode.IsLower(last) && !unicode.IsLower(first) || s.hyphenates(body, next)):
			text.WriteByte('-')
		case !hyphenated && (!writtenWithoutSpaces(last) || !writtenWithoutSpaces(first)):
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// hyphenates says whether the word broken between two lines has a hyphen where the document prints it whole.
func (s layout) hyphenates(above, below string) bool {
	inWord := func(r rune) bool { return !partsWords(r) }
	head := above[len(strings.TrimRightFunc(above, inWord)):]
	tail := below[:len(below)-len(strings.TrimLeftFunc(below, inWord))]
	return s.words[strings.ToLower(head+"-"+tail)]
}

func writtenWithoutSpaces(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}
