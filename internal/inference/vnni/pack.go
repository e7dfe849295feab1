package vnni

import (
	"cmp"
	"slices"
)

const (
	// A block is the tokens of one vector register.
	blockTokens = 16
	// A pack keeps within packTokens, so that its activations stay in a core's cache, and its first tokens fit one block.
	packTokens    = 384
	packSequences = blockTokens
)

// An Input is one framed sequence.
type Input struct{ IDs, Types []int64 }

// lanesFor is the room that a sequence takes. Each starts at an even lane, since attention reads values in pairs.
func lanesFor(tokens int) int { return tokens + tokens%2 }

// Pack deals sequences, given by their lengths, into runs that fill their last block. Alone, a paragraph
// leaves a tenth of its lanes empty.
func Pack(lengths []int) (packs [][]int) {
	order := make([]int, len(lengths))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lengths[a], lengths[b]) })
	var byRemainder [blockTokens][]int // the shortest first
	for _, i := range order {
		remainder := lanesFor(lengths[i]) % blockTokens
		byRemainder[remainder] = append(byRemainder[remainder], i)
	}

	taken := make([]bool, len(lengths))
	// filler takes the sequence that leaves the fewest lanes empty after so many, if it leaves fewer.
	filler := func(lanes int) (int, bool) {
		empty := -lanes & (blockTokens - 1)
		for left := range empty {
			fitting := &byRemainder[empty-left]
			if len(*fitting) > 0 && !taken[(*fitting)[0]] && lanes+lengths[(*fitting)[0]] <= packTokens {
				i := (*fitting)[0]
				*fitting = (*fitting)[1:]
				return i, true
			}
		}
		return 0, false
	}
	for _, i := range slices.Backward(order) {
		var pack []int
		for lanes, more := 0, !taken[i]; more; {
			pack, lanes, taken[i] = append(pack, i), lanes+lanesFor(lengths[i]), true
			i, more = filler(lanes)
		}
		if pack != nil {
			packs = append(packs, pack)
		}
	}
	return packs
}
