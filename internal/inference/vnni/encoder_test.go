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
			encoders["kernels"] = vnni.New(model)
		}
		for _, n := range random.Perm(model.Positions) {
			ids, types := make([]int64, n+1), make([]int64, n+1)
			for i := range ids {
				ids[i], types[i] = random.Int64N(int64(model.Words)), random.Int64N(2)
			}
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
