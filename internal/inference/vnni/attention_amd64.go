package vnni

import (
	"iter"
	"math"
	"unsafe"
)

// A span is the lanes of one sequence, counted through a run's groups.
type span struct{ first, tokens int }

// A piece is the part of a span that lies in one block.
type piece struct {
	group, lane int
	offset      int // in the span
	tokens      int
}

func (p piece) mask() uint16 { return 1<<p.tokens - 1 }

func (s span) pieces() iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for offset := 0; offset < s.tokens; {
			at := s.first + offset
			p := piece{at / groupTokens, at % groupTokens, offset, min(blockTokens-at%blockTokens, s.tokens-offset)}
			if !yield(p) {
				return
			}
			offset += p.tokens
		}
	}
}

// paddedTokens is the length of a row of one head's keys or values: the last piece writes a whole block.
func paddedTokens(tokens int) int { return roundUp(tokens, blockTokens) + blockTokens }

// weightBits is the precision of an attention weight, relative to the highest of its token.
const weightBits = 12

// attend replaces one head's rows of the queries of a span of wanted by what they gather from a span of all.
// It reads no lane outside the two, so a sequence's output does not depend on its neighbours.
func (w *workspace) attend(head int, all []group, sequence span, wanted []group, asking span) {
	size := w.Hidden / w.Heads
	first, padded := head*size, paddedTokens(sequence.tokens)

	// Each side gets the largest int16 range in which no sum can leave an int32, with a margin for rounding.
	const room = 0.99 * math.MaxInt32
	scoreRange := float32(math.Sqrt(room / float64(size)))
	valueRange := min(math.MaxInt16, room/(1<<weightBits)/float32(sequence.tokens))
	var keys, values magnitudes
	for p := range sequence.pieces() {
		raise(&all[p.group].keys[first][p.lane], size, p.mask(), &keys)
		raise(&all[p.group].values[first][p.lane], size, p.mask(), &values)
	}
	keyFactor, valueFactor := scoreRange/keys.peak(), valueRange/values.peak()
	for p := range sequence.pieces() {
		packRowPairs(&all[p.group].keys[first][p.lane], size, p.mask(), &w.headKeys[p.offset], 4*padded, keyFactor)
		packLanePairs(&all[p.group].values[first][p.lane], size, p.mask(), &w.headValues[p.offset/2], 2*padded, valueFactor)
	}
	for i := range w.headTerms {
		w.headTerms[i] = term{scale: 1 / valueFactor}
	}

	for done := 0; done < asking.tokens; done += groupTokens {
		part := span{asking.first + done, min(groupTokens, asking.tokens-done)}
		blocks := blocksFor(part.tokens)
		var queries magnitudes
		for p := range part.pieces() {
			raise(&wanted[p.group].queries[first][p.lane], size, p.mask(), &queries)
		}
		queryFactor := scoreRange / queries.peak()
		for p := range part.pieces() {
			packRowPairs(&wanted[p.group].queries[first][p.lane], size, p.mask(), &w.codes[0][p.offset], 4*groupTokens, queryFactor)
		}
		multiplyWords(&product{
			out: &w.scores[0], count: roundUp(sequence.tokens, tileRows), lanes: &w.codes[0], depth: size / 2,
			matrix: unsafe.Pointer(&w.headKeys[0]), rowStride: 4, cellStride: 4 * padded,
		}, blocks)
		toExponent := float32(math.Log2E/math.Sqrt(float64(size))) / queryFactor / keyFactor
		for lane := 0; lane < blocks*blockTokens; lane += blockTokens {
			softmax(&w.scores[0][lane], sequence.tokens, toExponent, weightBits, &w.scale[lane])
		}
		multiplyWords(&product{
			out: &w.narrow[0], count: size, lanes: &w.scores[0], depth: (sequence.tokens + 1) / 2,
			matrix: unsafe.Pointer(&w.headValues[0]), rowStride: 2 * padded, cellStride: 4,
			terms: &w.headTerms[0], scale: &w.scale, low: &noOffset,
		}, blocks)
		for p := range part.pieces() {
			move(&w.narrow[0][p.offset], size, p.mask(), &wanted[p.group].queries[first][p.lane])
		}
	}
}

var noOffset row

// magnitudes are the largest of some values, by lane, whatever their signs.
type magnitudes [blockTokens]float32

// peak is never zero.
func (m *magnitudes) peak() float32 {
	largest := math.Float32bits(1e-10) // magnitudes order as their bits do
	for _, x := range m {
		largest = max(largest, math.Float32bits(x))
	}
	return math.Float32frombits(largest)
}
