package bert

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// The graph's inputs, of shape [1, tokens], and its output.
const (
	inputIDs   = "input_ids"
	inputTypes = "token_type_ids"
	Output     = "output"
)

// Format is how a graph stores its weights. Signed and Unsigned hold the same values.
type Format int

// The formats.
const (
	Float Format = iota
	Signed
	Unsigned
)

// Int8Format is the fastest 8-bit format that is right on this processor. Without VNNI, x86 sums pairs of
// unsigned × signed products in 16 bits, which saturate; its unsigned × unsigned path does not.
func Int8Format() Format {
	if runtime.GOARCH == "amd64" && !cpu.X86.HasAVX512VNNI && !cpu.X86.HasAVXVNNI {
		return Unsigned
	}
	return Signed
}

// Graph writes the model as ONNX.
func (m *Model) Graph(format Format) []byte {
	b := &builder{Model: m, format: format}
	x := b.embeddings()
	for i, layer := range m.Layers {
		x = b.layer(layer, x, m.Result != Mean && i == len(m.Layers)-1)
	}
	switch m.Result {
	case Mean:
		x = b.op("ReduceSum", x, b.ints(1))
	case Score:
		x = b.exactLinear(b.op("Tanh", b.exactLinear(x, m.Pooler)), m.Classifier)
	case First:
	}
	return b.model(x, Output)
}

type builder struct {
	graph
	*Model
	format Format
}

func (b *builder) matrix(m Matrix) string { return b.floats(m.Values, m.Rows, m.Cols) }

func (b *builder) embeddings() string {
	ids, types := b.input(inputIDs), b.input(inputTypes)
	var words string
	if b.format != Float {
		codes, scales := b.WordTable.Quantize()
		words = b.op("Gather", b.constant(typeInt8, bytesOf(codes), b.Words, b.Hidden), ids)
		words = b.node("Cast", []string{words}, intAttribute("to", typeFloat))
		words = b.op("Mul", words, b.op("Gather", b.floats(scales, b.Words, 1), ids))
	} else {
		words = b.op("Gather", b.matrix(b.WordTable), ids)
	}
	length := b.node("Shape", []string{ids}, intAttribute("start", 1))
	positions := b.op("Slice", b.matrix(b.PositionTable), b.ints(0), length)
	return b.addAndNormalize(b.op("Add", words, b.op("Gather", b.matrix(b.TypeTable), types)), positions, b.TableNorm)
}

// layer is one transformer block. With firstOnly, every token is attended to, but only [CLS] goes on.
func (b *builder) layer(l Layer, x string, firstOnly bool) string {
	keys, values := b.linear(x, l.Key), b.linear(x, l.Value)
	if firstOnly {
		x = b.op("Slice", x, b.ints(0), b.ints(1), b.ints(1))
	}
	mixed := b.node(contrib+":MultiHeadAttention", []string{b.linear(x, l.Query), keys, values}, intAttribute("num_heads", b.Heads))
	x = b.addAndNormalize(b.linear(mixed, l.Mix), x, l.MixNorm)
	return b.addAndNormalize(b.linearByToken(b.op(contrib+":Gelu", b.linear(x, l.Up)), l.Down), x, l.DownNorm)
}

// addAndNormalize avoids the fused SkipLayerNormalization, which some releases run six times slower.
func (b *builder) addAndNormalize(x, skip string, n Norm) string {
	inputs := []string{b.op("Add", x, skip), b.vector(n.Gain), b.vector(n.Bias)}
	return b.node("LayerNormalization", inputs, floatAttribute("epsilon", b.Epsilon))
}

func (b *builder) linear(x string, d Dense) string {
	if b.format == Float {
		return b.exactLinear(x, d)
	}
	return b.int8Product(x, d, b.vector(d.Bias))
}

// linearByToken is linear for GELU's output. A few tokens' outliers there would set ONNX Runtime's one scale
// for all of x, so each token is first divided by its own peak: half the error, for a twentieth more time.
func (b *builder) linearByToken(x string, d Dense) string {
	if b.format == Float {
		return b.exactLinear(x, d)
	}
	const deepestDip = 0.17 // GELU never falls below minus this
	peak := b.op("Max", b.node("ReduceMax", []string{x}, intsAttribute("axes", -1)), b.vector([]float32{deepestDip}))
	return b.op("Add", b.op("Mul", b.int8Product(b.op("Div", x, peak), d, ""), peak), b.vector(d.Bias))
}

// int8Product has one scale for each output's weights; ONNX Runtime quantises x anew on each run.
func (b *builder) int8Product(x string, d Dense, bias string) string {
	codes, scales := d.Quantize()
	raw, elementType, zero := bytesOf(transpose(codes, d.Cols)), typeInt8, ""
	if b.format == Unsigned {
		for i := range raw {
			raw[i] += 128
		}
		elementType, zero = typeUint8, b.constant(typeUint8, []byte{128})
	}
	return b.op(contrib+":DynamicQuantizeMatMul", x, b.constant(elementType, raw, d.Cols, d.Rows), b.vector(scales), zero, bias)
}

func (b *builder) exactLinear(x string, d Dense) string {
	return b.op("Add", b.op("MatMul", x, b.floats(transpose(d.Values, d.Cols), d.Cols, d.Rows)), b.vector(d.Bias))
}

//go:norace
func transpose[T any](values []T, width int) []T {
	out, height := make([]T, len(values)), len(values)/width
	for r := range height {
		for c, x := range values[r*width : (r+1)*width] {
			out[c*height+r] = x
		}
	}
	return out
}
