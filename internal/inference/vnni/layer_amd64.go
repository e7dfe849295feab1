package vnni

import (
	"math"
	"unsafe"

	"rankloop/internal/inference/bert"
)

// A group is up to groupTokens neighbouring tokens. Each of its matrices has a row for each hidden feature.
type group struct {
	x, queries, keys, values []row
	tokens, blocks           int
}

// workspace is the memory of one run. Nothing in it carries over to the next.
type workspace struct {
	bert.Config
	groups []group // allocated as longer sequences come
	tokens int

	narrow, wide []row // a group's hidden and intermediate features
	codes        []row // the quantised input of the next product
	low, scale   row   // what maps codes back, by token

	// One head's keys and values for all tokens as int16, its scores for one group, and its output's terms.
	headKeys, headValues []float32
	scores               []row
	headTerms            []term
}

func newWorkspace(c bert.Config) *workspace {
	padded, headSize := roundUp(c.Positions, blockTokens), c.Hidden/c.Heads
	return &workspace{
		Config: c,
		narrow: newRows(c.Hidden), wide: newRows(c.Intermediate), codes: newRows(max(c.Hidden, c.Intermediate) / 2),
		headKeys: make([]float32, headSize*padded/2), headValues: make([]float32, headSize*padded/2),
		scores: newRows(padded), headTerms: make([]term, headSize),
	}
}

// newRows asks for more than 32 KiB, which Go aligns to a page: a vector that straddles cache lines loads slowly.
func newRows(count int) []row { return make([]row, count, max(count, 256)) }

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func (w *workspace) begin(tokens int) []group {
	w.tokens = tokens
	count := roundUp(tokens, groupTokens) / groupTokens
	for h := w.Hidden; len(w.groups) < count; {
		w.groups = append(w.groups, group{x: newRows(h), queries: newRows(h), keys: newRows(h), values: newRows(h)})
	}
	for i := range count {
		g := &w.groups[i]
		g.tokens = min(groupTokens, tokens-i*groupTokens)
		g.blocks = roundUp(g.tokens, blockTokens) / blockTokens
	}
	return w.groups[:count]
}

// transform runs one layer. All groups are attended to, but only the wanted ones, which lead them, are updated.
func (w *workspace) transform(l *layer, all, wanted []group) {
	for i, g := range all {
		w.quantize(g.x, g.blocks)
		w.apply(l.key, g.keys, g.blocks)
		w.apply(l.value, g.values, g.blocks)
		if i < len(wanted) {
			w.apply(l.query, g.queries, wanted[i].blocks)
		}
	}
	for head := range w.Heads {
		w.attend(head, all, wanted)
	}
	for _, g := range wanted {
		w.quantize(g.queries, g.blocks)
		w.apply(l.mix, w.narrow, g.blocks)
		w.addAndNormalize(g, l.mixNorm)

		w.quantize(g.x, g.blocks)
		w.apply(l.up, w.wide, g.blocks)
		for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
			gelu(&w.wide[0][lane], len(w.wide), curve)
		}
		w.quantize(w.wide, g.blocks)
		w.apply(l.down, w.narrow, g.blocks)
		w.addAndNormalize(g, l.downNorm)
	}
}

// quantize makes x the input of the calls to apply that follow.
func (w *workspace) quantize(x []row, blocks int) {
	w.low, w.scale = x[0], x[0]
	for lane := 0; lane < blocks*blockTokens; lane += blockTokens {
		widen(&x[0][lane], len(x), &w.low[lane], &w.scale[lane])
		packBytes(&x[0][lane], len(x), &w.codes[0][lane], &w.low[lane], &w.scale[lane])
	}
}

func (w *workspace) apply(l linear, out []row, blocks int) {
	inputs := len(l.weights) / len(l.terms)
	multiplyBytes(&product{
		out: &out[0], count: len(out), lanes: &w.codes[0], depth: inputs / 4,
		matrix: unsafe.Pointer(&l.weights[0]), rowStride: inputs, cellStride: 4,
		terms: &l.terms[0], scale: &w.scale, low: &w.low,
	}, blocks)
}

// addAndNormalize adds w.narrow to the group's x.
func (w *workspace) addAndNormalize(g group, n bert.Norm) {
	for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
		addAndNormalize(&g.x[0][lane], &w.narrow[0][lane], w.Hidden, &n.Gain[0], &n.Bias[0], w.Epsilon)
	}
}

// weightBits is the precision of an attention weight, relative to the highest of its token.
const weightBits = 12

// attend replaces one head's rows of the wanted groups' queries by what they gather from all tokens.
func (w *workspace) attend(head int, all, wanted []group) {
	size := w.Hidden / w.Heads
	first, padded := head*size, roundUp(w.tokens, blockTokens)

	// Each side gets the largest int16 range in which no sum can leave an int32, with a margin for rounding.
	const room = 0.99 * math.MaxInt32
	scoreRange := float32(math.Sqrt(room / float64(size)))
	valueRange := min(math.MaxInt16, room/(1<<weightBits)/float32(w.tokens))
	var keys, values extent
	for _, g := range all {
		keys.include(g.keys[first:][:size], g.blocks)
		values.include(g.values[first:][:size], g.blocks)
	}
	keyFactor, valueFactor := scoreRange/keys.peak(), valueRange/values.peak()
	for i, g := range all {
		for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
			token := i*groupTokens + lane
			packRowPairs(&g.keys[first][lane], size, &w.headKeys[token], 4*padded, keyFactor)
			packLanePairs(&g.values[first][lane], size, &w.headValues[token/2], 2*padded, valueFactor)
		}
	}
	for i := range w.headTerms {
		w.headTerms[i] = term{scale: 1 / valueFactor}
	}

	for _, g := range wanted {
		var queries extent
		queries.include(g.queries[first:][:size], g.blocks)
		queryFactor := scoreRange / queries.peak()
		for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
			packRowPairs(&g.queries[first][lane], size, &w.codes[0][lane], 4*groupTokens, queryFactor)
		}
		multiplyWords(&product{
			out: &w.scores[0], count: roundUp(w.tokens, tileRows), lanes: &w.codes[0], depth: size / 2,
			matrix: unsafe.Pointer(&w.headKeys[0]), rowStride: 4, cellStride: 4 * padded,
		}, g.blocks)
		toExponent := float32(math.Log2E/math.Sqrt(float64(size))) / queryFactor / keyFactor
		for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
			softmax(&w.scores[0][lane], w.tokens, toExponent, weightBits, &w.scale[lane])
		}
		multiplyWords(&product{
			out: &g.queries[first], count: size, lanes: &w.scores[0], depth: (w.tokens + 1) / 2,
			matrix: unsafe.Pointer(&w.headValues[0]), rowStride: 2 * padded, cellStride: 4,
			terms: &w.headTerms[0], scale: &w.scale, low: &noOffset,
		}, g.blocks)
	}
}

var noOffset row

// extent is the range of some values, by lane.
type extent struct{ low, high [blockTokens]float32 }

func (e *extent) include(x []row, blocks int) {
	for lane := 0; lane < blocks*blockTokens; lane += blockTokens {
		widen(&x[0][lane], len(x), &e.low[0], &e.high[0])
	}
}

// peak is the largest magnitude, and never zero.
func (e *extent) peak() float32 {
	largest := math.Float32bits(1e-10) // magnitudes order as their bits do
	for lane := range blockTokens {
		largest = max(largest, math.Float32bits(e.low[lane])&^(1<<31), math.Float32bits(e.high[lane])&^(1<<31))
	}
	return math.Float32frombits(largest)
}
