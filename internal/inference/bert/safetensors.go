package bert

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/go-json-experiment/json"
)

// checkpoint is a safetensors file: a length, a JSON table of tensors, then their bytes.
type checkpoint struct {
	tensors map[string]tensorEntry
	data    []byte
}

type tensorEntry struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

var errTruncated = errors.New("its weights file is incomplete")

func readCheckpoint(file []byte) (*checkpoint, error) {
	if len(file) < 8 || binary.LittleEndian.Uint64(file) > uint64(len(file)-8) {
		return nil, errTruncated
	}
	end := 8 + binary.LittleEndian.Uint64(file)
	c := &checkpoint{data: file[end:]}
	if err := json.Unmarshal(file[8:end], &c.tensors); err != nil {
		return nil, fmt.Errorf("its weights file is not safetensors: %w", err)
	}
	return c, nil
}

// floats returns a tensor that must have the given shape. Task models put "bert." before the encoder's names.
func (c *checkpoint) floats(name string, shape ...int) ([]float32, error) {
	entry, ok := c.tensors[name]
	if !ok {
		entry = c.tensors["bert."+name]
	}
	if !slices.Equal(entry.Shape, shape) {
		return nil, fmt.Errorf("its weights lack %s of shape %v", name, shape)
	}
	width := map[string]int{"F32": 4, "F16": 2, "BF16": 2}[entry.Type]
	if width == 0 {
		return nil, fmt.Errorf("its weights are of type %s", entry.Type)
	}
	start, end := entry.Offsets[0], entry.Offsets[1]
	if start < 0 || start > end || end > len(c.data) || end-start != width*product(shape) {
		return nil, errTruncated
	}
	raw := c.data[start:end]
	// Safetensors are little-endian, as is every machine that ONNX Runtime is built for.
	if first := unsafe.Pointer(&raw[0]); entry.Type == "F32" && uintptr(first)%4 == 0 { // bounds and alignment are checked
		return unsafe.Slice((*float32)(first), product(shape)), nil
	}
	values := make([]float32, product(shape))
	switch entry.Type {
	case "F32":
		for i := range values {
			values[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
	case "BF16":
		for i := range values {
			values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(raw[2*i:])) << 16)
		}
	case "F16":
		for i := range values {
			// Move the fields into place, then correct the exponent's bias; this holds for subnormals too.
			half := uint32(binary.LittleEndian.Uint16(raw[2*i:]))
			values[i] = math.Float32frombits(half&0x8000<<16|half&0x7FFF<<13) * 0x1p112
		}
	}
	return values, nil
}

func product(shape []int) int {
	n := 1
	for _, size := range shape {
		n *= size
	}
	return n
}
