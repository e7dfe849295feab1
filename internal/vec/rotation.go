package vec

import "math/rand/v2"

// lane is the size of one Hadamard transform. Vectors are padded with zeros to a multiple of it.
const lane = 64

// rotation is a fixed pseudo-random orthogonal map. It keeps cosines and spreads a vector evenly over its
// coordinates, so a model's few outsized dimensions cost no precision and every sign bit says as much as any other.
// It is part of the file format.
type rotation struct {
	dim, width int
	rounds     [2][]move // two rounds carry any coordinate to all lane × lane = MaxDim others
}

// move fills one coordinate ahead of a round's transforms. Its factor is a random sign over √lane.
type move struct {
	from   int32
	factor float32
}

func newRotation(dim int) rotation {
	r := rotation{dim: dim, width: (dim + lane - 1) / lane * lane}
	signs := rand.NewPCG(1, 2)
	for n := range r.rounds {
		r.rounds[n] = make([]move, r.width)
		for i := range r.width {
			r.rounds[n][i] = move{
				from:   int32(i%lane*(r.width/lane) + i/lane),
				factor: float32(2*int(signs.Uint64()>>63)-1) / 8,
			}
		}
	}
	return r
}

// apply writes v, normalised and rotated, to dst. Both dst and scratch have the padded width.
func (r rotation) apply(dst, scratch, v []float32) error {
	if len(v) != r.dim {
		return ErrDimension
	}
	clear(dst[copy(dst, v):])
	if !Normalize(dst) {
		return ErrNotFinite
	}
	for _, round := range r.rounds {
		for i, m := range round {
			scratch[i] = dst[m.from] * m.factor
		}
		hadamard(scratch)
		dst, scratch = scratch, dst
	}
	return nil
}

// undo rotates v back, in place.
func (r rotation) undo(v []float32) {
	scratch := make([]float32, r.width)
	for n := len(r.rounds) - 1; n >= 0; n-- {
		hadamard(v)
		for i, m := range r.rounds[n] {
			scratch[m.from] = v[i] * m.factor
		}
		v, scratch = scratch, v
	}
}

// hadamard transforms each lane of v, unscaled, two butterfly levels at a time.
func hadamard(v []float32) {
	for ; len(v) >= lane; v = v[lane:] {
		x := (*[lane]float32)(v)
		for i := range lane / 4 {
			butterfly(&x[4*i], &x[4*i+1], &x[4*i+2], &x[4*i+3])
		}
		for i := range lane / 4 {
			j := i&12*4 | i&3
			butterfly(&x[j], &x[j+4], &x[j+8], &x[j+12])
		}
		for i := range lane / 4 {
			butterfly(&x[i], &x[i+16], &x[i+32], &x[i+48])
		}
	}
}

func butterfly(a, b, c, d *float32) {
	p, q, r, s := *a+*b, *a-*b, *c+*d, *c-*d
	*a, *b, *c, *d = p+r, q+s, p-r, q-s
}
