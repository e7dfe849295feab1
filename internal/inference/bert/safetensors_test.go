package bert

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
)

func file(entry string, padding int, data ...byte) []byte {
	header := `{"__metadata__":{"format":"pt"},"bert.w":` + entry + `}` + strings.Repeat(" ", padding)
	return append(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...), data...)
}

func read(file []byte) ([]float32, error) {
	c, err := readCheckpoint(file)
	if err != nil {
		return nil, err
	}
	return c.floats("w", 2)
}

func TestFloatTypesAtAnyAlignment(t *testing.T) {
	for entry, data := range map[string][]byte{
		`{"dtype":"F32","shape":[2],"data_offsets":[0,8]}`:  {0, 0, 0xC0, 0xBF, 0, 0, 0x80, 0x33},
		`{"dtype":"F16","shape":[2],"data_offsets":[0,4]}`:  {0, 0xBE, 1, 0},
		`{"dtype":"BF16","shape":[2],"data_offsets":[0,4]}`: {0xC0, 0xBF, 0x80, 0x33},
	} {
		for padding := range 4 {
			if got, err := read(file(entry, padding, data...)); err != nil || !slices.Equal(got, []float32{-1.5, 0x1p-24}) {
				t.Errorf("%s: got %v, %v", entry, got, err)
			}
		}
	}
}

func TestBrokenFilesAreRefused(t *testing.T) {
	whole := file(`{"dtype":"F32","shape":[2],"data_offsets":[0,8]}`, 0, make([]byte, 8)...)
	broken := [][]byte{
		file(`{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}`, 0, make([]byte, 8)...),
		file(`{"dtype":"I32","shape":[2],"data_offsets":[0,8]}`, 0, make([]byte, 8)...),
		file(`{"dtype":"F32","shape":[2],"data_offsets":[-4,4]}`, 0, make([]byte, 8)...),
		[]byte("version https://git-lfs.github.com/spec/v1"),
	}
	for n := range whole {
		broken = append(broken, whole[:n])
	}
	for _, data := range broken {
		if _, err := read(data); err == nil {
			t.Errorf("accepted %q", data)
		}
	}
}
