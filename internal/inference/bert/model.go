// Package bert reads a BERT checkpoint, and writes it as an ONNX graph for one unpadded sequence a run.
package bert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// Config is the part of a model's config.json that shapes the computation.
type Config struct {
	ModelType    string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionKind string  `json:"position_embedding_type"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Depth        int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Positions    int     `json:"max_position_embeddings"`
	Words        int     `json:"vocab_size"`
	Types        int     `json:"type_vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

// Supported reports whether Read knows the architecture.
func (c Config) Supported() bool {
	return c.ModelType == "bert" && c.Activation == "gelu" && cmp.Or(c.PositionKind, "absolute") == "absolute" &&
		min(c.Hidden, c.Intermediate, c.Depth, c.Heads, c.Positions, c.Words) > 0 && c.Types >= 2 && c.Hidden%c.Heads == 0
}

// Result chooses the one row that a run gives.
type Result int

const (
	// Mean is the mean of the last layer's rows, or a multiple of it.
	Mean Result = iota
	// First is the last layer's row for [CLS]. That layer's work on other tokens is skipped.
	First
	// Score is the one logit that a sequence classifier makes of First.
	Score
)

// A Model is a checkpoint's weights. They may point into the bytes that it was read from.
type Model struct {
	Config
	Result Result

	WordTable, PositionTable, TypeTable Matrix
	TableNorm                           Norm
	Layers                              []Layer
	Pooler, Classifier                  Dense // for Score
}

// A Layer is one transformer block.
type Layer struct {
	Query, Key, Value, Mix Dense
	MixNorm                Norm
	Up, Down               Dense
	DownNorm               Norm
}

// A Matrix holds its rows one after another.
type Matrix struct {
	Values     []float32
	Rows, Cols int
}

// Dense is a linear layer: a row of weights and a bias for each output.
type Dense struct {
	Matrix
	Bias []float32
}

// Norm is a layer normalisation.
type Norm struct{ Gain, Bias []float32 }

// Read checks the bytes of a model.safetensors against its config.
func Read(config Config, safetensors []byte, result Result) (*Model, error) {
	if !config.Supported() {
		return nil, errors.New("it is not a plain BERT")
	}
	file, err := readCheckpoint(safetensors)
	if err != nil {
		return nil, err
	}
	tensor := func(name string, shape ...int) []float32 {
		values, failure := file.floats(name, shape...)
		err = cmp.Or(err, failure)
		return values
	}
	matrix := func(name string, rows, cols int) Matrix {
		return Matrix{tensor(name+".weight", rows, cols), rows, cols}
	}
	dense := func(name string, rows, cols int) Dense {
		return Dense{matrix(name, rows, cols), tensor(name+".bias", rows)}
	}
	h := config.Hidden
	norm := func(name string) Norm {
		return Norm{tensor(name+".LayerNorm.weight", h), tensor(name+".LayerNorm.bias", h)}
	}

	config.Epsilon = cmp.Or(config.Epsilon, 1e-12)
	m := &Model{
		Config: config, Result: result,
		WordTable:     matrix("embeddings.word_embeddings", config.Words, h),
		PositionTable: matrix("embeddings.position_embeddings", config.Positions, h),
		TypeTable:     matrix("embeddings.token_type_embeddings", config.Types, h),
		TableNorm:     norm("embeddings"),
	}
	for i := 0; i < config.Depth && err == nil; i++ {
		name := fmt.Sprintf("encoder.layer.%d.", i)
		m.Layers = append(m.Layers, Layer{
			Query:    dense(name+"attention.self.query", h, h),
			Key:      dense(name+"attention.self.key", h, h),
			Value:    dense(name+"attention.self.value", h, h),
			Mix:      dense(name+"attention.output.dense", h, h),
			MixNorm:  norm(name + "attention.output"),
			Up:       dense(name+"intermediate.dense", config.Intermediate, h),
			Down:     dense(name+"output.dense", h, config.Intermediate),
			DownNorm: norm(name + "output"),
		})
	}
	if result == Score {
		m.Pooler, m.Classifier = dense("pooler.dense", h, h), dense("classifier", 1, h)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Quantize maps each row onto -127..127, and returns the scales that map it back.
// It shares nothing that is written, and the race detector would add seconds to each load.
//
//go:norace
func (m Matrix) Quantize() (codes []int8, scales []float32) {
	codes, scales = make([]int8, len(m.Values)), make([]float32, m.Rows)
	for r := range scales {
		row, out := m.Values[r*m.Cols:][:m.Cols], codes[r*m.Cols:][:m.Cols]
		largest := math.Float32bits(1e-30) // magnitudes order as their bits do
		for _, x := range row {
			largest = max(largest, math.Float32bits(x)&^(1<<31))
		}
		scales[r] = math.Float32frombits(largest) / 127
		inverse := 1 / scales[r]
		for i, x := range row {
			out[i] = int8(int32(x*inverse+128.5) - 128) // in range; the offset makes truncation round
		}
	}
	return codes, scales
}
