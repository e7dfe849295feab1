package index

import (
	"errors"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"rankloop/internal/analysis"
)

// An occurrence says how often a term stands in a region or a document.
type occurrence struct {
	term    analysis.Term
	ordinal uint32
	count   uint8
}

const (
	occurrenceBytes = 12
	chunkBytes      = 1365 * occurrenceBytes // 16 KB for each block: 4 MB for a table
)

// A spill keeps what a build has gathered in a temporary file, which has no name and so cannot be left behind.
type spill struct {
	file *os.File
	size int64
	err  error
}

// Write appends to the file. Its first error sticks.
func (s *spill) Write(p []byte) (int, error) {
	if s.file == nil && s.err == nil {
		if s.file, s.err = os.CreateTemp("", "rankloop-index-"); s.err == nil {
			s.err = os.Remove(s.file.Name())
		}
	}
	if s.err == nil {
		_, s.err = s.file.Write(p)
	}
	s.size += int64(len(p))
	return len(p), s.err
}

func (s *spill) close() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed any more
	}
}

// An inverter gathers occurrences, in ascending order of ordinal, and writes them as a table.
// Only one block for each core is ever whole in memory.
type inverter struct {
	spill  *spill
	blocks [blockCount]struct {
		chunks []int64 // offsets in the spill
		tail   []byte
	}
}

func (v *inverter) add(o occurrence) {
	b := &v.blocks[blockOf(o.term)]
	b.tail = le.AppendUint32(le.AppendUint64(b.tail, uint64(o.term)), o.ordinal<<8|uint32(o.count))
	if len(b.tail) == chunkBytes {
		b.chunks = append(b.chunks, v.spill.size)
		_, _ = v.spill.Write(b.tail)
		b.tail = b.tail[:0]
	}
}

// An impactFunc turns a count into a posting's impact. A nil one makes a table of terms alone.
type impactFunc func(ordinal int, count float64) float64

func (v *inverter) writeTo(out *output, impact impactFunc) error {
	if v.spill.err != nil {
		return v.spill.err
	}
	start := out.offset()
	var directory uint64s
	sorters := make([]blockSorter, min(runtime.GOMAXPROCS(0), 8))
	for first := 0; first < blockCount; first += len(sorters) {
		round := sorters[:min(len(sorters), blockCount-first)]
		var group errgroup.Group
		for i := range round {
			group.Go(func() error { return round[i].sort(v, first+i, impact) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i := range round {
			directory.add(out.offset() - start)
			directory.add(uint64(len(round[i].terms)))
			out.put(round[i].block)
		}
	}
	out.put(directory)
	return nil
}

// A blockSorter groups one block's occurrences by term with a counting sort. It reuses its buffers.
type blockSorter struct {
	input, block []byte
	groupOf      map[uint64]uint32
	groups       []uint32 // of each occurrence
	places       []uint32 // of each group: first its size, then where its next posting goes
	terms        []uint64
}

func (s *blockSorter) sort(v *inverter, block int, impact impactFunc) error {
	b := &v.blocks[block]
	s.input = resize(s.input, len(b.chunks)*chunkBytes)
	for i, offset := range b.chunks {
		if _, err := v.spill.file.ReadAt(s.input[i*chunkBytes:][:chunkBytes], offset); err != nil {
			return errors.Join(errors.New("read back the index's temporary file"), err)
		}
	}
	s.input = append(s.input, b.tail...)
	s.group()

	s.block = s.block[:0]
	for _, term := range s.terms {
		s.block = le.AppendUint64(s.block, term)
	}
	var end uint32
	for _, term := range s.terms {
		if place := &s.places[s.groupOf[term]]; impact != nil {
			*place, end = end, end+*place
		}
		s.block = le.AppendUint32(s.block, end)
	}
	if impact == nil {
		return nil
	}
	base := len(s.block)
	s.block = resize(s.block, base+4*int(end))
	for i, group := range s.groups {
		p := le.Uint32(s.input[i*occurrenceBytes+8:])
		quantised := max(1, uint32(impact(int(p>>8), float64(p&0xff))*maxImpact+0.5))
		le.PutUint32(s.block[base+4*int(s.places[group]):], p&^0xff|quantised)
		s.places[group]++
	}
	return nil
}

func (s *blockSorter) group() {
	if s.groupOf == nil {
		s.groupOf = make(map[uint64]uint32)
	}
	clear(s.groupOf)
	s.groups, s.places, s.terms = s.groups[:0], s.places[:0], s.terms[:0]
	for input := s.input; len(input) > 0; input = input[occurrenceBytes:] {
		term := le.Uint64(input)
		group, ok := s.groupOf[term]
		if !ok {
			group = uint32(len(s.terms))
			s.groupOf[term] = group
			s.terms, s.places = append(s.terms, term), append(s.places, 0)
		}
		s.groups = append(s.groups, group)
		s.places[group]++
	}
	slices.Sort(s.terms)
}

func resize(b []byte, n int) []byte { return slices.Grow(b, max(0, n-len(b)))[:n] }
