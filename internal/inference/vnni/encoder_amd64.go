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

// Run encodes one sequence, or one pack of them, and gives the row of the model's Result for each.
// A sequence gives the same bits in any pack.
func (e *Encoder) Run(inputs ...Input) ([][]float32, error) {
	sequences, lanes := make([]span, len(inputs)), 0
	for i, input := range inputs {
		if len(input.IDs) == 0 || len(input.IDs) > e.config.Positions || i == packSequences {
			return nil, errors.New("the sequence does not fit the model")
		}
		sequences[i], lanes = span{lanes, len(input.IDs)}, lanes+lanesFor(len(input.IDs))
	}
	w, _ := e.workspaces.Get().(*workspace)
	if w == nil {
		w = newWorkspace(e.config)
	}
	defer e.workspaces.Put(w)

	all := w.begin(lanes)
	e.lookUp(w, all, sequences, inputs)
	wanted, asking := all, sequences
	for i := range e.layers {
		if e.result != bert.Mean && i == len(e.layers)-1 {
			wanted, asking = w.gatherFirsts(all, sequences)
		}
		w.transform(&e.layers[i], all, sequences, wanted, asking)
	}
	if e.result == bert.Score {
		return e.classify(w, &wanted[0], len(inputs)), nil
	}
	return e.sum(wanted, asking), nil
}

// lookUp fills the groups from the tables.
func (e *Encoder) lookUp(w *workspace, groups []group, sequences []span, inputs []Input) {
	h := e.config.Hidden
	for _, g := range groups {
		clear(g.x) // the empty lanes are computed too, and must stay finite
	}
	for i, input := range inputs {
		for token, id := range input.IDs {
			at := sequences[i].first + token
			x, lane := groups[at/groupTokens].x[:h], at%groupTokens
			word, scale := e.words[int(id)*h:][:h], e.wordScales[id]
			position, kind := e.positions[token*h:][:h], e.types[int(input.Types[token])*h:][:h]
			for j := range x {
				x[j][lane] = float32(word[j])*scale + position[j] + kind[j]
			}
		}
	}
	clear(w.narrow)
	for i := range groups {
		w.addAndNormalize(&groups[i], e.tableNorm)
	}
}

func (e *Encoder) classify(w *workspace, firsts *group, count int) [][]float32 {
	w.quantize(firsts.x, &firsts.extent, 1)
	w.apply(e.pooler, w.narrow, 1)
	scores := make([][]float32, count)
	for lane := range scores {
		score := e.classifier.Bias[0]
		for i, weight := range e.classifier.Values {
			score += weight * float32(math.Tanh(float64(w.narrow[i][lane])))
		}
		scores[lane] = []float32{score}
	}
	return scores
}

// sum adds up each span's tokens in their order, so that its place in the groups does not show.
func (e *Encoder) sum(groups []group, spans []span) [][]float32 {
	sums := make([][]float32, len(spans))
	for i, s := range spans {
		sums[i] = make([]float32, e.config.Hidden)
		for p := range s.pieces() {
			x := groups[p.group].x
			for j, sum := range sums[i] {
				for _, value := range x[j][p.lane:][:p.tokens] {
					sum += value
				}
				sums[i][j] = sum
			}
		}
	}
	return sums
}
