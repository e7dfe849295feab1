package vec

import (
	"encoding/binary"
	"sync"
)

// A store's bytes, little-endian, with all vectors rotated and padded to width:
//
//	rows     for each row: width × int8, then the float32 that scales them to length 1
//	padding  zeros, to a multiple of 64 bytes
//	blocks   for each 64 rows: width/8 lines of sign bits, 64 × int16 along, 64 × int16 gain
//	axis     width × float32: the direction of the first rows' mean
//	footer   float32 spread, uint32 rows, uint32 dimensions, magic
//
// Embeddings crowd around one direction, which sign bits would only repeat. So a row's part along the axis is kept as
// a number, and the signs describe the rest; gain scales them to an unbiased estimate of that rest, as in RaBitQ
// (Gao and Long, 2024). Spread is the root mean square length of the rests. Line j of a block holds dimensions
// 8j..8j+7 of its rows, one byte a row, in the order of slot.
const (
	magic      = "RLV1"
	footerSize = 16
	blockRows  = 64
	scaleSize  = 4
)

// slot places a row's byte in a line so that the kernels' 16-bit lanes come out in row order.
func slot(row int) int { return row%32*2 + row/32 }

func blockSize(width int) int { return width/8*blockRows + 2*2*blockRows }

func blocksFor(rows int) int { return (rows + blockRows - 1) / blockRows }

func padding(size int) int { return -size & 63 }

// Store is a read-only set of vectors, safe for concurrent use.
type Store struct {
	rotation
	count        int
	rows, blocks []byte
	axis         []float32
	spread       float32
	searches     sync.Pool
}

// Open reads a store in place: data must stay valid and unchanged while it is used. It is fastest when data starts
// at a multiple of 64 bytes. Open checks the structure only; damaged content gives wrong scores but never a panic.
func Open(data []byte) (*Store, error) {
	if len(data) < footerSize || string(data[len(data)-len(magic):]) != magic {
		return nil, ErrCorrupt
	}
	footer := data[len(data)-footerSize:]
	count, dim := int(binary.LittleEndian.Uint32(footer[4:])), int(binary.LittleEndian.Uint32(footer[8:]))
	if dim < 1 || dim > MaxDim {
		return nil, ErrCorrupt
	}
	s := &Store{rotation: newRotation(dim), count: count, spread: float32At(footer, 0)}
	rowsEnd := count * s.stride()
	blocksAt := rowsEnd + padding(rowsEnd)
	axisAt := blocksAt + blocksFor(count)*blockSize(s.width)
	if len(data) != axisAt+4*s.width+footerSize {
		return nil, ErrCorrupt
	}
	s.rows, s.blocks, s.axis = data[:rowsEnd], data[blocksAt:axisAt], make([]float32, s.width)
	for i := range s.axis {
		s.axis[i] = float32At(data[axisAt:], i)
	}
	s.searches.New = func() any { return newSearch(s) }
	return s, nil
}

// Len returns the number of rows.
func (s *Store) Len() int { return s.count }

// Dim returns the number of dimensions.
func (s *Store) Dim() int { return s.dim }

// Row returns a row's vector at length 1, as exactly as int8 keeps it. The row must be below Len.
func (s *Store) Row(row uint32) []float32 {
	v, scale := make([]float32, s.width), s.scale(row)
	for i, x := range s.rows[int(row)*s.stride():][:s.width] {
		v[i] = float32(int8(x)) * scale
	}
	s.undo(v)
	return v[:s.dim]
}

func (s *Store) stride() int { return s.width + scaleSize }

func (s *Store) scale(row uint32) float32 {
	return float32At(s.rows[int(row)*s.stride()+s.width:], 0)
}
