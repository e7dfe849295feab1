// Package vec stores vectors and finds the nearest by cosine.
//
// A store is written once by a Writer and read in place by Open. Each row is kept twice: as int8, which gives its
// score, and as one bit a dimension, which a search scans to choose the rows worth scoring.
//
// Every CPU gives the same bytes and the same scores, so replicas agree: the assembly kernels work in integers, and
// each float product that feeds a sum is converted explicitly, which forbids the compiler to fuse the two.
package vec

import (
	"encoding/binary"
	"errors"
	"math"
)

// MaxDim is the most dimensions a vector may have. It keeps the kernels' sums inside their integers.
const MaxDim = 4096

// Errors that callers tell apart.
var (
	ErrDimension = errors.New("vec: wrong number of dimensions")
	ErrNotFinite = errors.New("vec: a vector holds NaN or infinity")
	ErrCorrupt   = errors.New("vec: corrupt data")
)

// Dot returns the dot product of two vectors of the same length.
func Dot(a, b []float32) float32 {
	b = b[:len(a)]
	var s0, s1, s2, s3 float32
	for len(a) >= 4 && len(b) >= 4 {
		s0 += float32(a[0] * b[0])
		s1 += float32(a[1] * b[1])
		s2 += float32(a[2] * b[2])
		s3 += float32(a[3] * b[3])
		a, b = a[4:], b[4:]
	}
	for i, x := range a {
		s0 += float32(x * b[i])
	}
	return (s0 + s1) + (s2 + s3)
}

// Normalize scales v to length 1 and reports whether it is finite. A zero or non-finite vector is left as it is.
func Normalize(v []float32) bool {
	var squares float64
	for _, x := range v {
		squares += float64(float64(x) * float64(x))
	}
	if math.IsNaN(squares) || math.IsInf(squares, 0) {
		return false
	}
	if squares > 0 {
		scale := 1 / math.Sqrt(squares)
		for i, x := range v {
			v[i] = float32(float64(x) * scale)
		}
	}
	return true
}

// Encode packs a vector of length 1 (see Normalize) into two bytes a dimension, for a cache. It is fixed point,
// which is as exact as float16 on such values and needs no conversion tables.
func Encode(v []float32) []byte {
	packed := make([]byte, 2*len(v))
	for i, x := range v {
		binary.LittleEndian.PutUint16(packed[2*i:], uint16(fixed(x)))
	}
	return packed
}

// Decode unpacks what Encode made into dst, which must have the vector's length.
func Decode(dst []float32, packed []byte) error {
	if len(packed) != 2*len(dst) {
		return ErrDimension
	}
	for i := range dst {
		dst[i] = float32(int16At(packed, i)) / math.MaxInt16
	}
	return nil
}

// fixed maps -1..1 onto int16.
func fixed(x float32) int16 {
	return int16(round(max(-1, min(1, x)) * math.MaxInt16))
}

// round gives the nearest integer for |x| < 2^22: adding 1.5 × 2^23 leaves it in the low bits of the mantissa.
func round(x float32) int32 {
	const shift = 3 << 22
	return int32(math.Float32bits(float32(x)+shift) - math.Float32bits(shift))
}

func int16At(b []byte, i int) int16 {
	return int16(binary.LittleEndian.Uint16(b[2*i:]))
}

func float32At(b []byte, i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(b[4*i:]))
}

func appendFloat32(b []byte, x float32) []byte {
	return binary.LittleEndian.AppendUint32(b, math.Float32bits(x))
}

func abs(x float32) float32 {
	return math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
}

func sqrt(x float32) float32 {
	return float32(math.Sqrt(float64(x)))
}

// reject removes from v its part along a unit axis, and returns that part's signed length.
func reject(v, axis []float32) float32 {
	along := Dot(v, axis)
	for i, a := range axis {
		v[i] -= float32(along * a)
	}
	return along
}
