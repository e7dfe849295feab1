package bert

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"
)

// Element types, from onnx.proto. The field numbers in this file come from there too.
const (
	typeFloat = 1
	typeUint8 = 2
	typeInt8  = 3
	typeInt64 = 7
)

const (
	irVersion = 8
	opset     = 17
	// contrib is the domain of ONNX Runtime's own fused operators.
	contrib = "com.microsoft"
)

// message is a protocol buffer under construction.
type message []byte

func (m message) number(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v)) // two's complement is the wire format
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message { return m.bytes(field, []byte(v)) }

// An attribute is an AttributeProto.
type attribute message

func intAttribute(name string, v int) attribute {
	return attribute(message{}.text(1, name).number(3, v).number(20, 2))
}

func intsAttribute(name string, only int) attribute {
	return attribute(message{}.text(1, name).number(8, only).number(20, 7))
}

func floatAttribute(name string, v float32) attribute {
	m := protowire.AppendTag(message{}.text(1, name), 2, protowire.Fixed32Type)
	return attribute(message(protowire.AppendFixed32(m, math.Float32bits(v))).number(20, 1))
}

// graph is a GraphProto under construction. Its methods return the name of the value that they add.
type graph struct {
	fields [][]byte // kept apart until the end, so that the weights are copied once
	values int
}

func (g *graph) add(field protowire.Number, m message) {
	g.fields = append(g.fields, message{}.bytes(field, m))
}

func (g *graph) newName() string {
	g.values++
	return "v" + strconv.Itoa(g.values)
}

// node adds an operator, written as "Name" or "domain:Name". An input of "" is left out.
func (g *graph) node(operator string, inputs []string, attributes ...attribute) string {
	output := g.newName()
	g.nodeInto(output, operator, inputs, attributes...)
	return output
}

func (g *graph) op(operator string, inputs ...string) string { return g.node(operator, inputs) }

func (g *graph) nodeInto(output, operator string, inputs []string, attributes ...attribute) {
	var m message
	for _, input := range inputs {
		m = m.text(1, input)
	}
	if domain, name, ok := strings.Cut(operator, ":"); ok {
		m, operator = m.text(7, domain), name
	}
	for _, a := range attributes {
		m = m.bytes(5, a)
	}
	g.add(1, m.text(2, output).text(3, output).text(4, operator))
}

// bytesOf views values as ONNX stores them, little-endian like the machine, without a copy.
func bytesOf[T int8 | int64 | float32](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), len(values)*int(unsafe.Sizeof(values[0])))
}

func (g *graph) constant(elementType int, raw []byte, shape ...int) string {
	name := g.newName()
	m := message{}.number(2, elementType).text(8, name)
	for _, size := range shape {
		m = m.number(1, size)
	}
	m = protowire.AppendVarint(protowire.AppendTag(m, 9, protowire.BytesType), uint64(len(raw)))
	head := protowire.AppendVarint(protowire.AppendTag(nil, 5, protowire.BytesType), uint64(len(m)+len(raw)))
	g.fields = append(g.fields, head, m, raw)
	return name
}

func (g *graph) floats(values []float32, shape ...int) string {
	return g.constant(typeFloat, bytesOf(values), shape...)
}

func (g *graph) vector(values []float32) string { return g.floats(values, len(values)) }

func (g *graph) ints(values ...int64) string {
	return g.constant(typeInt64, bytesOf(values), len(values))
}

// input declares an int64 input of shape [1, tokens].
func (g *graph) input(name string) string {
	shape := message{}.bytes(1, message{}.number(1, 1)).bytes(1, message{}.text(2, "tokens"))
	g.add(11, message{}.text(1, name).bytes(2, message{}.bytes(1, message{}.number(1, typeInt64).bytes(2, shape))))
	return name
}

// model ends the graph with one float output, and returns it as a ModelProto.
func (g *graph) model(value, output string) []byte {
	g.nodeInto(output, "Identity", []string{value})
	g.add(12, message{}.text(1, output).bytes(2, message{}.bytes(1, message{}.number(1, typeFloat))))
	g.add(2, message("bert"))
	size := 0
	for _, field := range g.fields {
		size += len(field)
	}
	head := message{}.number(1, irVersion).
		bytes(8, message{}.number(2, opset)).
		bytes(8, message{}.text(1, contrib).number(2, 1))
	head = protowire.AppendVarint(protowire.AppendTag(head, 7, protowire.BytesType), uint64(size))
	return slices.Concat(append([][]byte{head}, g.fields...)...)
}
