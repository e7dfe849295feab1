// Package onnx runs a text encoder's graph on ONNX Runtime. It is the only package that needs cgo.
package onnx

// The names that Hugging Face's exports give to an encoder's inputs.
const (
	InputIDs   = "input_ids"
	InputTypes = "token_type_ids"
	inputMask  = "attention_mask"
)

// A Graph is an encoder that takes one sequence, as int64 tensors of shape [1, tokens].
type Graph struct {
	// Path names an ONNX file, whose inputs and first output are read from it.
	Path string
	// Data is a graph in memory, used if there is no Path. It takes InputIDs and InputTypes, and gives Output.
	Data   []byte
	Output string
}
