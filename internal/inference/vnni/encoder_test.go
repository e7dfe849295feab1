package vnni_test

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"rankloop/internal/inference"
	"rankloop/internal/inference/bert"
	"rankloop/internal/inference/onnx"
	"rankloop/internal/inference/vnni"
)

type encoder interface {
	Run(ids, types []int64) ([]float32, int, error)
}

type alone struct{ *vnni.Encoder }

func (a alone) Run(ids, types []int64) ([]float32, int, error) {
	rows, err := a.Encoder.Run(vnni.Input{IDs: ids, Types: types})
	return rows[0], len(rows[0]), err
}

func randomInput(random *rand.Rand, model *bert.Model, tokens int) (ids, types []int64) {
	for range tokens {
		ids, types = append(ids, random.Int64N(int64(model.Words))), append(types, random.Int64N(2))
	}
	return ids, types
}

// Every length up to a third group meets each remainder of tiles, blocks and groups.
func TestInt8EncodersAgreeWithFP32(t *testing.T) {
	if err := onnx.Start(os.Getenv("RANKLOOP_ONNXRUNTIME")); err != nil {
		t.Fatal(err)
	}
	for result, heads := range map[bert.Result]int{bert.Mean: 2, bert.First: 1, bert.Score: 8} {
		random := rand.New(rand.NewPCG(1, uint64(heads)))
		model := randomModel(random, result, heads)
		exact := open(t, model, bert.Float)
		encoders := map[string]encoder{"graph": open(t, model, bert.Int8Format()), "unsigned graph": open(t, model, bert.Unsigned)}
		if vnni.Supports(model.Config) {
			encoders["kernels"] = alone{vnni.New(model)}
		}
		for _, n := range random.Perm(model.Positions) {
			ids, types := randomInput(random, model, n+1)
			want := run(t, exact, ids, types)
			for name, e := range encoders {
				got := run(t, e, ids, types)
				if !near(got, want) {
					t.Fatalf("%s, result %d, %d tokens: got %v, want %v", name, result, len(ids), got, want)
				}
				run(t, e, slices.Repeat([]int64{1}, model.Positions), make([]int64, model.Positions))
				if again := run(t, e, ids, types); !slices.Equal(again, got) {
					t.Fatalf("%s, result %d, %d tokens: the output depends on the run before", name, result, len(ids))
				}
			}
		}
	}
}

func TestPackedSequencesGiveTheBitsThatTheyGiveAlone(t *testing.T) {
	for _, result := range []bert.Result{bert.Mean, bert.First, bert.Score} {
		random := rand.New(rand.NewPCG(2, uint64(result)))
		model, lengths := randomModel(random, result, 2), make([]int, 200)
		for i := range lengths {
			lengths[i] = 1 + random.IntN(model.Positions)
		}
		packs, lanes := vnni.Pack(lengths), 0
		for _, pack := range packs {
			used := 0
			for _, i := range pack {
				used += lengths[i] + lengths[i]%2
			}
			lanes += (used + 15) / 16 * 16
		}
		dealt, tokens := slices.Sorted(slices.Values(slices.Concat(packs...))), 0
		for i, n := range lengths {
			if tokens += n; len(dealt) != len(lengths) || dealt[i] != i {
				t.Fatalf("the packs %v do not hold each sequence once", packs)
			}
		}
		if lanes > tokens*104/100 {
			t.Errorf("%d tokens take %d lanes", tokens, lanes)
		}
		if !vnni.Supports(model.Config) {
			continue
		}
		kernels := vnni.New(model)
		for _, pack := range append(packs, dealt[:16]) {
			inputs := make([]vnni.Input, len(pack))
			for j, i := range pack {
				inputs[j].IDs, inputs[j].Types = randomInput(random, model, lengths[i])
			}
			together, err := kernels.Run(inputs...)
			for j, input := range inputs {
				if err != nil || !slices.Equal(together[j], run(t, alone{kernels}, input.IDs, input.Types)) {
					t.Fatalf("result %d: sequence %d of the pack %v differs: %v", result, j, pack, err)
				}
			}
		}
	}
}

func near(got, want []float32) bool {
	if len(want) == 1 {
		return math.Abs(float64(got[0]-want[0])) < 0.1
	}
	return inference.Dot(got, want) > 0.998*math.Sqrt(inference.Dot(got, got)*inference.Dot(want, want))
}

func open(t *testing.T, model *bert.Model, format bert.Format) encoder {
	t.Helper()
	session, err := onnx.Open(onnx.Graph{Data: model.Graph(format), Output: bert.Output})
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func run(t *testing.T, e encoder, ids, types []int64) []float32 {
	t.Helper()
	row, width, err := e.Run(ids, types)
	if err != nil || len(row) != width {
		t.Fatalf("%d values of width %d: %v", len(row), width, err)
	}
	return row
}

func randomModel(random *rand.Rand, result bert.Result, heads int) *bert.Model {
	const hidden, wide = 64, 136
	values := func(n int, mean, deviation float64) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(mean + deviation*random.NormFloat64())
		}
		return v
	}
	matrix := func(rows, cols int) bert.Matrix {
		return bert.Matrix{Values: values(rows*cols, 0, 1.2/math.Sqrt(float64(cols))), Rows: rows, Cols: cols}
	}
	dense := func(rows, cols int) bert.Dense {
		return bert.Dense{Matrix: matrix(rows, cols), Bias: values(rows, 0, 0.1)}
	}
	norm := func() bert.Norm { return bert.Norm{Gain: values(hidden, 1, 0.1), Bias: values(hidden, 0, 0.1)} }
	c := bert.Config{
		ModelType: "bert", Activation: "gelu", Hidden: hidden, Intermediate: wide,
		Depth: 2, Heads: heads, Positions: 101, Words: 50, Types: 2, Epsilon: 1e-12,
	}
	m := &bert.Model{
		Config: c, Result: result, TableNorm: norm(), Pooler: dense(hidden, hidden), Classifier: dense(1, hidden),
		WordTable: matrix(c.Words, hidden), PositionTable: matrix(c.Positions, hidden), TypeTable: matrix(c.Types, hidden),
	}
	for range c.Depth {
		m.Layers = append(m.Layers, bert.Layer{
			Query: dense(hidden, hidden), Key: dense(hidden, hidden), Value: dense(hidden, hidden), Mix: dense(hidden, hidden),
			MixNorm: norm(), Up: dense(wide, hidden), Down: dense(hidden, wide), DownNorm: norm(),
		})
	}
	return m
}
