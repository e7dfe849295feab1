package vec

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
)

// axisRows is how many of the first rows choose the axis. An untypical axis loses nothing against having none.
const axisRows = 4096

// Writer streams a store. It holds only the first rows and the sign bits (52 bytes a row at 384 dimensions).
type Writer struct {
	rotation
	out          *bufio.Writer // keeps its first error, which Add and Close return
	count        int
	row, scratch []float32
	waiting      [][]float32 // rows seen before the axis is known
	axis         []float32
	blocks       [][]byte
	sketched     int
	restSquares  float64
}

// NewWriter starts a store of vectors with 1 to MaxDim dimensions.
func NewWriter(w io.Writer, dim int) (*Writer, error) {
	if dim < 1 || dim > MaxDim {
		return nil, fmt.Errorf("%w: %d is not between 1 and %d", ErrDimension, dim, MaxDim)
	}
	r := newRotation(dim)
	return &Writer{
		rotation: r, out: bufio.NewWriterSize(w, 1<<16),
		row: make([]float32, r.width), scratch: make([]float32, r.width),
	}, nil
}

// Add appends the next row, counted from 0. The vector may have any length, and is neither kept nor changed.
func (w *Writer) Add(v []float32) error {
	if err := w.apply(w.row, w.scratch, v); err != nil {
		return err
	}
	if _, err := w.out.Write(quantise(w.out.AvailableBuffer(), w.row)); err != nil {
		return err
	}
	w.count++
	if w.axis != nil {
		w.sketch(w.row)
	} else if w.waiting = append(w.waiting, slices.Clone(w.row)); w.count == axisRows {
		w.chooseAxis()
	}
	return nil
}

// Close ends the store. It does not close the underlying writer.
func (w *Writer) Close() error {
	if w.axis == nil {
		w.chooseAxis()
	}
	var tail []byte
	for _, x := range w.axis {
		tail = appendFloat32(tail, x)
	}
	tail = appendFloat32(tail, sqrt(float32(w.restSquares/float64(max(1, w.count)))))
	tail = binary.LittleEndian.AppendUint32(tail, uint32(w.count))
	tail = binary.LittleEndian.AppendUint32(tail, uint32(w.dim))
	zeros := make([]byte, padding(w.count*(w.width+scaleSize)))
	for _, part := range slices.Concat([][]byte{zeros}, w.blocks, [][]byte{tail, []byte(magic)}) {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	return w.out.Flush()
}

// quantise appends a row. It depends on that vector alone, so equal vectors always tie.
func quantise(dst []byte, v []float32) []byte {
	var peak uint32 // the bits of floats without a sign order as the floats do
	for _, x := range v {
		peak = max(peak, math.Float32bits(abs(x)))
	}
	if peak == 0 {
		return append(dst, make([]byte, len(v)+scaleSize)...)
	}
	factor, squares := math.MaxInt8/math.Float32frombits(peak), int32(0)
	for _, x := range v {
		n := round(x * factor)
		squares += n * n
		dst = append(dst, byte(n))
	}
	return appendFloat32(dst, 1/sqrt(float32(squares)))
}

func (w *Writer) chooseAxis() {
	w.axis = make([]float32, w.width)
	for _, v := range w.waiting {
		for i, x := range v {
			w.axis[i] += x
		}
	}
	Normalize(w.axis)
	for _, v := range w.waiting {
		w.sketch(v)
	}
	w.waiting = nil
}

// sketch adds the next row to the blocks, and spoils v.
func (w *Writer) sketch(v []float32) {
	row := w.sketched % blockRows
	w.sketched++
	if row == 0 {
		w.blocks = append(w.blocks, make([]byte, blockSize(w.width)))
	}
	block := w.blocks[len(w.blocks)-1]

	along := reject(v, w.axis)
	var magnitudes float32
	for line := range w.width / 8 {
		var negative uint32
		var sum float32
		for bit, x := range (*[8]float32)(v[8*line:]) {
			negative |= math.Float32bits(x) >> 31 << (bit & 7)
			sum += abs(x)
		}
		block[line*blockRows+slot(row)] = byte(negative)
		magnitudes += sum
	}
	var gain float32
	squares := Dot(v, v)
	if magnitudes > 0 {
		gain = squares / magnitudes / gainUnit(w.width)
	}
	w.restSquares += float64(squares)
	numbers := block[w.width/8*blockRows:]
	binary.LittleEndian.PutUint16(numbers[2*row:], uint16(fixed(along)))
	binary.LittleEndian.PutUint16(numbers[2*(blockRows+row):], uint16(fixed(gain)))
}

// gainUnit is the largest gain that can be stored. That of a rotated unit vector is near 1.25/√width.
func gainUnit(width int) float32 { return 2 / sqrt(float32(width)) }
