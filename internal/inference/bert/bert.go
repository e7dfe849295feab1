// Package bert builds an ONNX graph from a BERT checkpoint, tuned for one unpadded sequence a run.
package bert

import (
	"cmp"
	"errors"
	"fmt"
	"math"
)

// The graph's inputs, of shape [1, tokens], and its output.
const (
	inputIDs   = "input_ids"
	inputTypes = "token_type_ids"
	Output     = "output"
)

// Config is the part of a model's config.json that shapes the graph.
type Config struct {
	ModelType    string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionKind string  `json:"position_embedding_type"`
	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Layers       int     `json:"num_hidden_layers"`
	Heads        int     `json:"num_attention_heads"`
	Positions    int     `json:"max_position_embeddings"`
	Words        int     `json:"vocab_size"`
	Types        int     `json:"type_vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

// Supported reports whether Build knows the architecture.
func (c Config) Supported() bool {
	return c.ModelType == "bert" && c.Activation == "gelu" && cmp.Or(c.PositionKind, "absolute") == "absolute" &&
		min(c.Hidden, c.Intermediate, c.Layers, c.Heads, c.Positions, c.Words, c.Types) > 0 && c.Hidden%c.Heads == 0
}

// Head chooses what the graph gives.
type Head int

const (
	// AllTokens gives the last layer's row for every token.
	AllTokens Head = iota
	// FirstToken gives only the row of [CLS], and skips the last layer's work on the others.
	FirstToken
	// Score gives the one logit of a sequence classifier.
	Score
)

// Build returns the graph for the bytes of a model.safetensors. With quantize, its weights are int8.
func Build(config Config, safetensors []byte, head Head, quantize bool) ([]byte, error) {
	if !config.Supported() {
		return nil, errors.New("it is not a plain BERT")
	}
	weights, err := readCheckpoint(safetensors)
	if err != nil {
		return nil, err
	}
	b := &builder{Config: config, weights: weights, quantize: quantize}
	x := b.embeddings()
	for i := 0; i < b.Layers && b.err == nil; i++ {
		x = b.layer(fmt.Sprintf("encoder.layer.%d.", i), x, head != AllTokens && i == b.Layers-1)
	}
	if head == Score {
		x = b.op("Tanh", b.exactLinear(x, b.dense("pooler.dense", b.Hidden, b.Hidden)))
		x = b.exactLinear(x, b.dense("classifier", 1, b.Hidden))
	}
	if b.err != nil {
		return nil, b.err
	}
	return b.model(x, Output), nil
}

// builder keeps its first error, and builds on with empty tensors, so that the layers read as formulas.
type builder struct {
	graph
	Config
	weights  *checkpoint
	quantize bool
	err      error
}

func (b *builder) tensor(name string, shape ...int) []float32 {
	values, err := b.weights.floats(name, shape...)
	b.err = cmp.Or(b.err, err)
	return values
}

// dense is a linear layer: a row of weights and a bias for each output.
type dense struct {
	weights, bias []float32
	inputs        int
}

func (b *builder) dense(name string, outputs, inputs int) dense {
	return dense{b.tensor(name+".weight", outputs, inputs), b.tensor(name+".bias", outputs), inputs}
}

func (b *builder) embeddings() string {
	ids, types := b.input(inputIDs), b.input(inputTypes)
	table := b.tensor("embeddings.word_embeddings.weight", b.Words, b.Hidden)
	var words string
	if b.quantize {
		codes, scales := quantizeRows(table, b.Hidden)
		words = b.node("Cast", []string{b.op("Gather", b.constant(typeInt8, codes, b.Words, b.Hidden), ids)}, intAttribute("to", typeFloat))
		words = b.op("Mul", words, b.op("Gather", b.floats(scales, b.Words, 1), ids))
	} else {
		words = b.op("Gather", b.floats(table, b.Words, b.Hidden), ids)
	}
	positions := b.floats(b.tensor("embeddings.position_embeddings.weight", b.Positions, b.Hidden), b.Positions, b.Hidden)
	positions = b.op("Slice", positions, b.ints(0), b.node("Shape", []string{ids}, intAttribute("start", 1)))
	segments := b.op("Gather", b.floats(b.tensor("embeddings.token_type_embeddings.weight", b.Types, b.Hidden), b.Types, b.Hidden), types)
	return b.addAndNormalize("embeddings.LayerNorm", b.op("Add", words, positions), segments)
}

// layer is one transformer block. With firstOnly, every token is attended to, but only [CLS] goes on.
func (b *builder) layer(name, x string, firstOnly bool) string {
	h := b.Hidden
	keys := b.linear(x, b.dense(name+"attention.self.key", h, h))
	values := b.linear(x, b.dense(name+"attention.self.value", h, h))
	if firstOnly {
		x = b.op("Slice", x, b.ints(0), b.ints(1), b.ints(1))
	}
	queries := b.linear(x, b.dense(name+"attention.self.query", h, h))
	mixed := b.node(contrib+":MultiHeadAttention", []string{queries, keys, values}, intAttribute("num_heads", b.Heads))
	x = b.addAndNormalize(name+"attention.output.LayerNorm", b.linear(mixed, b.dense(name+"attention.output.dense", h, h)), x)
	wide := b.op(contrib+":Gelu", b.linear(x, b.dense(name+"intermediate.dense", b.Intermediate, h)))
	return b.addAndNormalize(name+"output.LayerNorm", b.linear(wide, b.dense(name+"output.dense", h, b.Intermediate)), x)
}

func (b *builder) addAndNormalize(name, x, skip string) string {
	gain, bias := b.vector(b.tensor(name+".weight", b.Hidden)), b.vector(b.tensor(name+".bias", b.Hidden))
	return b.node(contrib+":SkipLayerNormalization", []string{x, skip, gain, bias}, floatAttribute("epsilon", cmp.Or(b.Epsilon, 1e-12)))
}

// linear has one scale for each output's weights; ONNX Runtime quantises x anew on each run.
func (b *builder) linear(x string, d dense) string {
	if !b.quantize {
		return b.exactLinear(x, d)
	}
	codes, scales := quantizeRows(d.weights, d.inputs)
	matrix := b.constant(typeInt8, transpose(codes, d.inputs), d.inputs, len(scales))
	return b.op(contrib+":DynamicQuantizeMatMul", x, matrix, b.vector(scales), "", b.vector(d.bias))
}

func (b *builder) exactLinear(x string, d dense) string {
	return b.op("Add", b.op("MatMul", x, b.floats(transpose(d.weights, d.inputs), d.inputs, len(d.bias))), b.vector(d.bias))
}

// quantizeRows maps each row onto -127..127, and returns the scales that map it back.
func quantizeRows(values []float32, width int) (codes []byte, scales []float32) {
	codes, scales = make([]byte, len(values)), make([]float32, len(values)/width)
	for r := range scales {
		row := values[r*width : (r+1)*width]
		largest := math.Float32bits(1e-30) // magnitudes order as their bits do
		for _, x := range row {
			largest = max(largest, math.Float32bits(x)&^(1<<31))
		}
		scales[r] = math.Float32frombits(largest) / 127
		inverse := 1 / float64(scales[r])
		for i, x := range row {
			codes[r*width+i] = byte(int8(math.RoundToEven(float64(x) * inverse)))
		}
	}
	return codes, scales
}

func transpose[T any](values []T, width int) []T {
	out, height := make([]T, len(values)), len(values)/width
	for r := range height {
		for c, x := range values[r*width : (r+1)*width] {
			out[c*height+r] = x
		}
	}
	return out
}
