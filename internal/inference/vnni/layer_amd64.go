package vnni

import (
	"unsafe"

	"rankloop/internal/inference/bert"
)

// A group is up to groupTokens neighbouring tokens. Each of its matrices has a row for each hidden feature.
type group struct {
	x, queries, keys, values []row
	extent                   extent // of x
	blocks                   int
}

// extent is the range of a matrix, by token.
type extent struct{ low, high row }

// workspace is the memory of one run. Nothing in it carries over to the next.
type workspace struct {
	bert.Config
	groups []group // allocated as longer sequences come
	firsts group   // each sequence's first token, where only those are wanted

	narrow, wide []row // a group's hidden and intermediate features
	codes        []row // the quantised input of the next product
	low, scale   row   // what maps codes back, by token

	// One head's keys and values for all tokens as int16, its scores for one group, and its output's terms.
	headKeys, headValues []float32
	scores               []row
	headTerms            []term
}

func newWorkspace(c bert.Config) *workspace {
	padded, headSize := paddedTokens(c.Positions), c.Hidden/c.Heads
	return &workspace{
		Config: c, firsts: group{x: newRows(c.Hidden), queries: newRows(c.Hidden), blocks: 1},
		narrow: newRows(c.Hidden), wide: newRows(c.Intermediate), codes: newRows(max(c.Hidden, c.Intermediate) / 2),
		headKeys: make([]float32, headSize*padded/2), headValues: make([]float32, headSize*padded/2),
		scores: newRows(padded), headTerms: make([]term, headSize),
	}
}

// newRows asks for more than 32 KiB, which Go aligns to a page: a vector that straddles cache lines loads slowly.
func newRows(count int) []row { return make([]row, count, max(count, 256)) }

func roundUp(n, step int) int { return (n + step - 1) / step * step }

func blocksFor(tokens int) int { return roundUp(tokens, blockTokens) / blockTokens }

func (w *workspace) begin(tokens int) []group {
	count := roundUp(tokens, groupTokens) / groupTokens
	for h := w.Hidden; len(w.groups) < count; {
		w.groups = append(w.groups, group{x: newRows(h), queries: newRows(h), keys: newRows(h), values: newRows(h)})
	}
	for i := range count {
		w.groups[i].blocks = blocksFor(min(groupTokens, tokens-i*groupTokens))
	}
	return w.groups[:count]
}

// gatherFirsts copies each sequence's first token into one group, and returns that with the tokens' places in it.
func (w *workspace) gatherFirsts(all []group, sequences []span) ([]group, []span) {
	places := make([]span, len(sequences))
	for i, s := range sequences {
		g, lane := &all[s.first/groupTokens], s.first%groupTokens
		move(&g.x[0][lane], w.Hidden, 1, &w.firsts.x[0][i])
		w.firsts.extent.low[i], w.firsts.extent.high[i], places[i] = g.extent.low[lane], g.extent.high[lane], span{i, 1}
	}
	return []group{w.firsts}, places
}

// transform runs one layer. All groups are attended to, and the wanted ones are updated: asking has each sequence's lanes in those.
func (w *workspace) transform(l *layer, all []group, sequences []span, wanted []group, asking []span) {
	whole := &wanted[0] == &all[0]
	for i := range all {
		g := &all[i]
		w.quantize(g.x, &g.extent, g.blocks)
		w.apply(l.key, g.keys, g.blocks)
		w.apply(l.value, g.values, g.blocks)
		if whole {
			w.apply(l.query, g.queries, g.blocks)
		}
	}
	if g := &wanted[0]; !whole {
		w.quantize(g.x, &g.extent, g.blocks)
		w.apply(l.query, g.queries, g.blocks)
	}
	for i, sequence := range sequences {
		for head := range w.Heads {
			w.attend(head, all, sequence, wanted, asking[i])
		}
	}
	var e extent
	for i := range wanted {
		g := &wanted[i]
		for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
			measure(&g.queries[0][lane], w.Hidden, &e.low[lane], &e.high[lane])
		}
		w.quantize(g.queries, &e, g.blocks)
		w.apply(l.mix, w.narrow, g.blocks)
		w.addAndNormalize(g, l.mixNorm)

		w.quantize(g.x, &g.extent, g.blocks)
		w.apply(l.up, w.wide, g.blocks)
		for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
			gelu(&w.wide[0][lane], len(w.wide), curve, &e.low[lane], &e.high[lane])
		}
		w.quantize(w.wide, &e, g.blocks)
		w.apply(l.down, w.narrow, g.blocks)
		w.addAndNormalize(g, l.downNorm)
	}
}

// quantize makes x the input of the calls to apply that follow.
func (w *workspace) quantize(x []row, e *extent, blocks int) {
	w.low, w.scale = e.low, e.high
	for lane := 0; lane < blocks*blockTokens; lane += blockTokens {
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
func (w *workspace) addAndNormalize(g *group, n bert.Norm) {
	for lane := 0; lane < g.blocks*blockTokens; lane += blockTokens {
		addAndNormalize(&g.x[0][lane], &w.narrow[0][lane], w.Hidden, &n.Gain[0], &n.Bias[0], &g.extent.low[lane], &g.extent.high[lane], w.Epsilon)
	}
}
