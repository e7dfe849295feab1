package vec

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// againstPortable checks a property of each accelerated set, at any width.
func againstPortable(t *testing.T, property func(t *rapid.T, set kernels, random *rand.Rand, width int)) {
	for _, set := range accelerated() {
		t.Run(set.name, rapid.MakeCheck(func(t *rapid.T) {
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			property(t, set, random, lane*rapid.IntRange(1, MaxDim/lane).Draw(t, "lanes"))
		}))
	}
}

// numbers draws from low..high. Some calls give only one of the two ends, where sums would overflow first.
func numbers[T int16 | uint32 | byte](random *rand.Rand, count, low, high int) []T {
	switch random.IntN(6) {
	case 0:
		high = low
	case 1:
		low = high
	}
	drawn := make([]T, count)
	for i := range drawn {
		drawn[i] = T(low + random.IntN(high-low+1))
	}
	return drawn
}

func TestDotsMatchThePortableKernel(t *testing.T) {
	againstPortable(t, func(t *rapid.T, set kernels, random *rand.Rand, width int) {
		const count = 9
		rows := numbers[byte](random, count*(width+scaleSize), math.MinInt8, math.MaxInt8)
		query := numbers[int16](random, width, -math.MaxInt16, math.MaxInt16)
		ids := numbers[uint32](random, 1+random.IntN(20), 0, count-1)
		got, want := make([]int32, len(ids)+1), make([]int32, len(ids)+1)
		set.dots(got, ids, query, rows)
		portable.dots(want, ids, query, rows)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestEstimatesMatchThePortableKernel(t *testing.T) {
	againstPortable(t, func(t *rapid.T, set kernels, random *rand.Rand, width int) {
		count := 1 + random.IntN(3)
		var blocks []byte
		for range count {
			blocks = append(blocks, numbers[byte](random, width/8*blockRows, 0, 255)...)
			blocks = must(binary.Append(blocks, binary.LittleEndian, numbers[int16](random, 2*blockRows, -math.MaxInt16, math.MaxInt16)))
		}
		tables := numbers[byte](random, 4*width, 0, 2*tableZero)
		bias, along := int16(width/4*tableZero), numbers[int16](random, 1, -estimateOne, estimateOne)[0]
		got, want := make([]int16, count*blockRows+1), make([]int16, count*blockRows+1)
		set.estimate(got[:count*blockRows], blocks, tables, bias, along)
		portable.estimate(want[:count*blockRows], blocks, tables, bias, along)
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestAboveMatchesThePortableKernel(t *testing.T) {
	againstPortable(t, func(t *rapid.T, set kernels, random *rand.Rand, width int) {
		estimates, words := numbers[int16](random, width, math.MinInt16, math.MaxInt16), width/64
		floor := estimates[random.IntN(width)] - int16(random.IntN(2))
		got, want := make([]uint64, words+1), make([]uint64, words+1)
		set.above(got[:words], estimates, floor)
		portable.above(want[:words], estimates, floor)
		if !slices.Equal(got, want) {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}
