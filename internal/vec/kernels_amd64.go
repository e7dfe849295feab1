package vec

import "golang.org/x/sys/cpu"

// accelerated lists the kernel sets that this CPU supports, the slowest first.
func accelerated() (sets []kernels) {
	if cpu.X86.HasAVX2 {
		sets = append(sets, kernels{"AVX2", dotsAVX2, estimateAVX2, aboveAVX2})
	}
	if cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VNNI {
		sets = append(sets, kernels{"AVX-512", dotsAVX512, estimateAVX512, aboveAVX512})
	}
	return sets
}

//go:noescape
func dotsAVX2(out []int32, ids []uint32, query []int16, rows []byte)

//go:noescape
func estimateAVX2(out []int16, blocks, tables []byte, bias, along int16)

//go:noescape
func aboveAVX2(out []uint64, estimates []int16, floor int16)

//go:noescape
func dotsAVX512(out []int32, ids []uint32, query []int16, rows []byte)

//go:noescape
func estimateAVX512(out []int16, blocks, tables []byte, bias, along int16)

//go:noescape
func aboveAVX512(out []uint64, estimates []int16, floor int16)
