package vnni

import (
	"errors"
	"math"
	"slices"
	"sync"

	"golang.org/x/sys/cpu"

	"rankloop/internal/inference/bert"
)

// Supports reports whether this processor, and the kernels, can run a model of the given shape.
func Supports(c bert.Config) bool {
	return cpu.X86.HasAVX512VNNI && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ &&
		c.Supported() && c.Hidden/c.Heads%tileRows == 0 && c.Intermediate%tileRows == 0
}

// An Encoder is safe for concurrent use. Each run uses only its caller's goroutine.
type Encoder struct {
	config bert.Config
	result bert.Result

	words            []int8
	wordScales       []float32
	positions, types []float32
	tableNorm        bert.Norm
	layers           []layer
	pooler           linear
	classifier       bert.Dense

	workspaces sync.Pool
}

type layer struct {
	query, key, value, mix, up, down linear
	mixNorm, downNorm                bert.Norm
}

type linear struct {
	weights []int8
	terms   []term // one an output
}

// New quantises a model that Supports accepts. It keeps no reference to the model's weights.
func New(m *bert.Model) *Encoder {
	e := &Encoder{
		config: m.Config, result: m.Result,
		positions: slices.Clone(m.PositionTable.Values), types: slices.Clone(m.TypeTable.Values),
		tableNorm: cloneNorm(m.TableNorm), pooler: newLinear(m.Pooler),
		classifier: bert.Dense{Matrix: bert.Matrix{Values: slices.Clone(m.Classifier.Values)}, Bias: slices.Clone(m.Classifier.Bias)},
	}
	e.words, e.wordScales = m.WordTable.Quantize()
	for _, l := range m.Layers {
		e.layers = append(e.layers, layer{
			query: newLinear(l.Query), key: newLinear(l.Key), value: newLinear(l.Value),
			mix: newLinear(l.Mix), up: newLinear(l.Up), down: newLinear(l.Down),
			mixNorm: cloneNorm(l.MixNorm), downNorm: cloneNorm(l.DownNorm),
		})
	}
	return e
}

func cloneNorm(n bert.Norm) bert.Norm {
	return bert.Norm{Gain: slices.Clone(n.Gain), Bias: slices.Clone(n.Bias)}
}

func newLinear(d bert.Dense) linear {
	weights, scales := d.Quantize()
	terms := make([]term, d.Rows)
	for i, scale := range scales {
		total := 0
		for _, weight := range weights[i*d.Cols:][:d.Cols] {
			total += int(weight)
		}
		terms[i] = term{scale: scale, total: scale * float32(total), bias: d.Bias[i]}
	}
	return linear{weights, terms}
}

// Run encodes one sequence, and gives the one row of the model's Result with its width.
func (e *Encoder) Run(ids, types []int64) ([]float32, int, error) {
	if len(ids) == 0 || len(ids) > e.config.Positions {
		return nil, 0, errors.New("the sequence does not fit the model")
	}
	w, _ := e.workspaces.Get().(*workspace)
	if w == nil {
		w = newWorkspace(e.config)
	}
	defer e.workspaces.Put(w)

	groups := w.begin(len(ids))
	for i, g := range groups {
		e.lookUp(w, g, i*groupTokens, ids, types)
	}
	for i := range e.layers {
		wanted := groups
		if e.result != bert.Mean && i == len(e.layers)-1 {
			wanted = []group{groups[0]}
			wanted[0].blocks = 1 // the one that holds [CLS]
		}
		w.transform(&e.layers[i], groups, wanted)
	}
	out := e.finish(w, groups)
	return out, len(out), nil
}

// lookUp fills a group from the tables, starting at token first.
func (e *Encoder) lookUp(w *workspace, g group, first int, ids, types []int64) {
	h := e.config.Hidden
	x := g.x[:h]
	clear(x) // so that the lanes past the last token, which share scales with the rest, never vary
	for lane := range g.tokens {
		token := first + lane
		word, scale := e.words[int(ids[token])*h:][:h], e.wordScales[ids[token]]
		position, kind := e.positions[token*h:][:h], e.types[int(types[token])*h:][:h]
		for i := range x {
			x[i][lane] = float32(word[i])*scale + position[i] + kind[i]
		}
	}
	clear(w.narrow)
	w.addAndNormalize(g, e.tableNorm)
}

func (e *Encoder) finish(w *workspace, groups []group) []float32 {
	if e.result == bert.Score {
		w.quantize(groups[0].x, 1)
		w.apply(e.pooler, w.narrow, 1)
		score := e.classifier.Bias[0]
		for i, weight := range e.classifier.Values {
			score += weight * float32(math.Tanh(float64(w.narrow[i][0])))
		}
		return []float32{score}
	}
	if e.result == bert.First {
		groups = []group{{x: groups[0].x, tokens: 1}}
	}
	out := make([]float32, e.config.Hidden)
	for _, g := range groups {
		for i := range out {
			var sum float32
			for _, x := range g.x[i][:g.tokens] {
				sum += x
			}
			out[i] += sum
		}
	}
	return out
}
