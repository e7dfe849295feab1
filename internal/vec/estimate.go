package vec

import "math/bits"

const (
	// tableZero is the table byte that stands for 0. Entries stay within 0..62, so four of them add up in a byte,
	// and those of MaxDim dimensions in 16 bits.
	tableZero = 31

	// estimateOne is the most that a cosine of 1 may count in an estimate, which leaves int16 room for its error.
	estimateOne = 8000

	// roundingSlack covers, in an estimate's units, the roundings in it and in the floor that it is compared with.
	roundingSlack = 2

	// signError is √(π/2 − 1): the standard error, times √width, of a product of unit vectors of which one is
	// known only by its signs.
	signError = 0.7555
)

// estimate scans every row's signs into q.estimates. It returns the cosine that one unit of an estimate stands for,
// and their standard error as a cosine. It spoils q.rotated.
func (q *search) estimate() (unit, stderr float32) {
	s, rest := q.store, q.rotated
	along := reject(rest, s.axis)

	step := 1 / (estimateOne * gainUnit(s.width))
	for i := 0; i < len(rest); i += 4 {
		step = max(step, (abs(rest[i])+abs(rest[i+1])+abs(rest[i+2])+abs(rest[i+3]))/tableZero)
	}
	for i := 0; i < len(rest); i += 4 {
		fillTable(q.tables[4*i:][:16], rest[i:i+4], 1/step)
	}
	unit = step * gainUnit(s.width)

	bias, weight := int16(s.width/4*tableZero), int16(round(along/unit))
	for at := 0; at < len(q.open); at += batchBlocks {
		out := q.estimates[at*blockRows : min(at+batchBlocks, len(q.open))*blockRows]
		fastest.estimate(out, s.blocks[at*blockSize(s.width):], q.tables, bias, weight)
	}
	return unit, signError * s.spread * sqrt(Dot(rest, rest)/float32(s.width))
}

// fillTable lists the product of four query coordinates with each choice of signs; a set bit is a minus.
func fillTable(table []byte, coordinates []float32, scale float32) {
	var sums [16]float32
	sums[0] = coordinates[0] + coordinates[1] + coordinates[2] + coordinates[3]
	for signs := uint(1); signs < 16; signs++ {
		x := coordinates[bits.TrailingZeros(signs)]
		sums[signs] = sums[signs&(signs-1)] - (x + x)
	}
	for signs, sum := range sums {
		table[signs] = byte(tableZero + round(sum*scale))
	}
}
