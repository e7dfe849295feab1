package extract

import (
	"hash/crc32"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Sizes of passages, in bytes of source.
const (
	wholeBytes  = 2000 // a block up to this size is never split
	mergedBytes = 1000 // neighbours are merged up to this size
	scrapBytes  = 200  // anything smaller says too little alone, and is merged up to wholeBytes
)

// passages splits long blocks and merges small ones.
func (o *outline) passages(blocks []span) []span {
	pieces := make([]span, 0, len(blocks))
	for _, b := range blocks {
		if b.size() <= wholeBytes {
			pieces = append(pieces, b)
			continue
		}
		pieces = append(pieces, o.merge(o.gather(o.divide(nil, b, sentenceEnd, lineEnd, wordsEnd)), fitsWhole)...)
	}
	return o.gather(pieces)
}

func (o *outline) gather(pieces []span) []span {
	return o.merge(o.merge(pieces, fitsMerged), rescuesScrap)
}

func fitsWhole(a, b span) bool    { return b.End-a.Start <= wholeBytes }
func fitsMerged(a, b span) bool   { return b.End-a.Start <= mergedBytes }
func rescuesScrap(a, b span) bool { return min(a.size(), b.size()) < scrapBytes && fitsWhole(a, b) }

// mergeRounds is how many turns the seams between pieces are spread over.
const mergeRounds = 16

// merge joins neighbours, in place, until no two fit together. Filling from the left would let one edit move every
// later boundary, and each moved region must be embedded again. So each seam takes its turn in a round that the text
// around it decides, and an edit reaches only a region or two away.
func (o *outline) merge(pieces []span, fits func(a, b span) bool) []span {
	if len(pieces) < 2 {
		return pieces
	}
	turns := make([]uint8, len(pieces)) // of the seam before each piece
	for i := 1; i < len(pieces); i++ {
		turns[i] = o.turn(pieces[i-1], pieces[i])
	}
	for round := range uint8(mergeRounds) {
		kept := 1
		for i := 1; i < len(pieces); i++ {
			if turns[i] == round && fits(pieces[kept-1], pieces[i]) {
				pieces[kept-1].End = pieces[i].End
				continue
			}
			pieces[kept], turns[kept] = pieces[i], turns[i]
			kept++
		}
		pieces = pieces[:kept]
	}
	return pieces
}

// turn puts first the seam after a colon, which introduces the code or list that follows.
func (o *outline) turn(before, after span) uint8 {
	if o.source[before.End-1] == ':' {
		return 0
	}
	const sampleBytes = 32
	sample := o.source[after.Start:min(after.End, after.Start+sampleBytes)]
	return uint8(1 + crc32.ChecksumIEEE([]byte(sample))%(mergeRounds-1))
}

// divide appends the parts of s that the first boundary gives, and divides those still too long by the next.
// A boundary gives the length of its text's first part, which is never 0.
func (o *outline) divide(pieces []span, s span, boundaries ...func(string) int) []span {
	for s.size() > 0 {
		end := s.Start + boundaries[0](o.source[s.Start:s.End])
		switch part := o.trim(span{s.Start, end}); {
		case part.size() > wholeBytes:
			pieces = o.divide(pieces, part, boundaries[1:]...)
		case o.readable(part):
			pieces = append(pieces, part)
		}
		s.Start = end
	}
	return pieces
}

// sentenceEnd finds a stop that white space follows, and no lower-case letter as after "e.g.".
// A line break alone ends nothing, since prose is often wrapped.
func sentenceEnd(text string) int {
	for at := 0; ; {
		i := strings.IndexAny(text[at:], ".!?。！？।؟")
		if i < 0 {
			return len(text)
		}
		stop, size := utf8.DecodeRuneInString(text[at+i:])
		rest := strings.TrimLeft(text[at+i+size:], `"')]*_”’»」』）`)
		at = len(text) - len(rest)
		following := strings.TrimLeftFunc(rest, unicode.IsSpace)
		next, _ := utf8.DecodeRuneInString(following)
		if stop >= utf8.RuneSelf || len(following) < len(rest) && !unicode.IsLower(next) {
			return at
		}
	}
}

func lineEnd(text string) int {
	if i := strings.IndexAny(text, "\r\n"); i >= 0 {
		return i + 1
	}
	return len(text)
}

// wordsEnd takes up to mergedBytes, ending at white space, else after punctuation, else before a base character.
func wordsEnd(text string) int {
	if len(text) <= mergedBytes {
		return len(text)
	}
	window := text[:runeStart(text, mergedBytes)]
	for _, endsWord := range []func(rune) bool{unicode.IsSpace, unicode.IsPunct} {
		if i := strings.LastIndexFunc(window, endsWord); i > 0 {
			_, size := utf8.DecodeRuneInString(window[i:])
			return i + size
		}
	}
	if i := strings.LastIndexFunc(window, func(r rune) bool { return !unicode.IsMark(r) }); i > 0 {
		return i
	}
	return len(window)
}
