package vec

// kernels are the inner loops. All sets give the same results, bit for bit. The assembly checks no bounds and takes
// no empty slices.
type kernels struct {
	name string

	// dots sets out[i] to the product of query with row ids[i]. Rows lie len(query)+scaleSize bytes apart.
	dots func(out []int32, ids []uint32, query []int16, rows []byte)

	// estimate fills out from len(out)/blockRows blocks. Each half byte of signs picks one of 16 bytes from tables,
	// in 0..2×tableZero; the sum of those less bias is weighted by the row's gain, and its along by the query's.
	estimate func(out []int16, blocks, tables []byte, bias, along int16)

	// above sets bit i of out if estimates[i] > floor, for all len(out)×64 estimates.
	above func(out []uint64, estimates []int16, floor int16)
}

var portable = kernels{"portable", dotsPortable, estimatePortable, abovePortable}

// fastest is the last set that this CPU supports.
var fastest = func() kernels {
	sets := append([]kernels{portable}, accelerated()...)
	return sets[len(sets)-1]
}()

func dotsPortable(out []int32, ids []uint32, query []int16, rows []byte) {
	for i, id := range ids {
		var sum int32
		for j, x := range rows[int(id)*(len(query)+scaleSize):][:len(query)] {
			sum += int32(int8(x)) * int32(query[j])
		}
		out[i] = sum
	}
}

func estimatePortable(out []int16, blocks, tables []byte, bias, along int16) {
	for ; len(out) > 0; out = out[blockRows:] {
		var sums [blockRows]int16
		for rest := tables; len(rest) > 0; rest, blocks = rest[32:], blocks[blockRows:] {
			table := (*[32]byte)(rest)
			for i, signs := range (*[blockRows]byte)(blocks) {
				sums[i] += int16(table[signs&15] + table[16+signs>>4])
			}
		}
		for row := range blockRows {
			out[row] = mulFixed(int16At(blocks, row), along) + mulFixed(int16At(blocks, blockRows+row), sums[slot(row)]-bias)
		}
		blocks = blocks[4*blockRows:]
	}
}

// mulFixed multiplies by a fraction of 2^15 and rounds, as VPMULHRSW and SQRDMULH do. Those two differ only on
// -2^15 squared, which no Writer stores.
func mulFixed(a, b int16) int16 {
	return int16((int32(a)*int32(b) + 1<<14) >> 15)
}

func abovePortable(out []uint64, estimates []int16, floor int16) {
	for i := range out {
		var word uint64
		for bit, estimate := range (*[64]int16)(estimates[64*i:]) {
			word |= uint64(int64(floor)-int64(estimate)) >> 63 << (bit & 63)
		}
		out[i] = word
	}
}
