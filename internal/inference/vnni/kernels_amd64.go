package vnni

import (
	"math"
	"unsafe"
)

const (
	// A group is the blocks that a product takes at once.
	groupBlocks = 3
	groupTokens = groupBlocks * blockTokens
	// tileRows is how many rows of output a product makes at once.
	tileRows = 8
)

// A row is one feature of a group's tokens. Where noted, its 32-bit cells hold integers instead.
// The kernels that take a *float32 work on one block: 16 cells from there, in each of count rows.
// Those that take a mask touch only its cells, and so may start at any lane.
type row [groupTokens]float32

// product describes out[i] = Σₖ lanes[k] · matrix[i][k], where each cell holds four bytes or two int16s.
type product struct {
	out, lanes *row
	matrix     unsafe.Pointer
	count      int // rows of out; a multiple of tileRows
	depth      int // rows of lanes
	rowStride  int // bytes from matrix[i] to matrix[i+1]
	cellStride int // bytes from matrix[i][k] to matrix[i][k+1]
	// With terms, out[i] becomes the floats sum·scale·terms[i].scale + low·terms[i].total + terms[i].bias.
	// Without, it holds the sums as int32.
	terms      *term
	scale, low *row
}

type term struct{ scale, total, bias float32 }

// multiplyBytes takes uint8 lanes and an int8 matrix, for the first blocks of a group.
func multiplyBytes(p *product, blocks int) {
	switch blocks {
	case 1:
		bytes1(p)
	case 2:
		bytes2(p)
	default:
		bytes3(p)
	}
}

// multiplyWords takes int16 on both sides.
func multiplyWords(p *product, blocks int) {
	switch blocks {
	case 1:
		words1(p)
	case 2:
		words2(p)
	default:
		words3(p)
	}
}

//go:noescape
func bytes1(p *product)

//go:noescape
func bytes2(p *product)

//go:noescape
func bytes3(p *product)

//go:noescape
func words1(p *product)

//go:noescape
func words2(p *product)

//go:noescape
func words3(p *product)

// measure stores the range of x, lane by lane. Count is a multiple of 4.
//
//go:noescape
func measure(x *float32, count int, low, high *float32)

// raise lifts m, lane by lane, until it holds the magnitudes of x. Count is a multiple of 4.
//
//go:noescape
func raise(x *float32, count int, mask uint16, m *magnitudes)

// move copies x to out.
//
//go:noescape
func move(x *float32, count int, mask uint16, out *float32)

// packBytes maps low..high onto 0..255, four rows of x to one of out, and replaces high by the step.
//
//go:noescape
func packBytes(x *float32, count int, out, low, high *float32)

// packRowPairs rounds x·factor to int16, two rows of x to one cell of out for each lane, which then moves on by stride bytes.
//
//go:noescape
func packRowPairs(x *float32, count int, mask uint16, out *float32, stride int, factor float32)

// packLanePairs is like packRowPairs, but each row of x gives all of 8 cells, of two tokens each.
//
//go:noescape
func packLanePairs(x *float32, count int, mask uint16, out *float32, stride int, factor float32)

// softmax turns int32 scores into int16 weights 2^(factor·(score - highest) + bits), in place and two rows
// to one. It stores the inverse of their sum.
//
//go:noescape
func softmax(scores *float32, count int, factor, bits float32, inverse *float32)

// addAndNormalize sets x to the layer normalisation of x + y, and stores its range. Count is even.
//
//go:noescape
func addAndNormalize(x, y *float32, count int, gain, bias, low, high *float32, epsilon float32)

// gelu applies GELU in place, and stores the range.
//
//go:noescape
func gelu(x *float32, count int, curve *geluCurve, low, high *float32)

// geluCurve gives GELU(x) - max(x, 0) as a parabola on each of 16 steps of |x|, to within 0.0002.
// The last step is zero, and reaches to infinity.
type geluCurve struct {
	constant, linear, square [blockTokens]float32
	stepsPerUnit, lastStep   float32
}

var curve = func() *geluCurve {
	c := &geluCurve{stepsPerUnit: 3.5, lastStep: blockTokens - 1}
	at := func(step float64) float32 {
		x := step / float64(c.stepsPerUnit)
		return float32(-x * math.Erfc(x/math.Sqrt2) / 2)
	}
	for i := range blockTokens - 1 {
		start, middle, end := at(float64(i)), at(float64(i)+0.5), at(float64(i)+1)
		c.constant[i], c.linear[i], c.square[i] = start, 4*middle-3*start-end, 2*(start+end)-4*middle
	}
	return c
}()
