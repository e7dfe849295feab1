package vec

// accelerated lists NEON, which every arm64 CPU has.
func accelerated() []kernels {
	return []kernels{{"NEON", dotsNEON, estimateNEON, aboveNEON}}
}

//go:noescape
func dotsNEON(out []int32, ids []uint32, query []int16, rows []byte)

//go:noescape
func estimateNEON(out []int16, blocks, tables []byte, bias, along int16)

//go:noescape
func aboveNEON(out []uint64, estimates []int16, floor int16)
