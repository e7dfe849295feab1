package vec

import (
	"fmt"
	"math"
	"math/bits"
)

const (
	// All allowed rows are scored if they are at most exactRows, or one in exactShare of the store: about what
	// scanning the signs would cost.
	exactRows  = 8192
	exactShare = 32

	// A row is scored if its estimate comes within so many standard errors of the score at rank headRanks, or at
	// rank k. A row right at the first is missed 1 time in 70, at the second 1 in 9, and better rows far less often.
	headRanks  = 10
	headMargin = 2.2
	tailMargin = 1.2

	// batchRows bounds one call into assembly, which the scheduler cannot interrupt.
	batchRows   = 256
	batchBlocks = 256
)

// Search returns the k rows nearest to query by cosine, the best first and ties by row.
//
// With allow not nil, only rows whose bit is set take part: row r is bit r%64 of allow[r/64], and rows past its end
// are left out. Scores are always those of Score. Among more than a few thousand rows the choice is approximate: the
// search looks as deep as this query needs to find about 99% of the best ten.
func (s *Store) Search(query []float32, k int, allow []uint64) ([]Hit, error) {
	q := s.searches.Get().(*search)
	defer s.searches.Put(q)
	if err := q.prepare(query); err != nil {
		return nil, err
	}
	allowed := q.admit(allow)
	if k = min(k, allowed); k <= 0 {
		return nil, nil
	}
	q.best.reset(k)
	if allowed <= max(exactRows, s.count/exactShare, 8*k) {
		q.offer(q.open)
	} else {
		q.approximate()
	}
	return q.best.hits(), nil
}

// Score returns the cosine of query with each of the given rows.
func (s *Store) Score(query []float32, rows []uint32) ([]float32, error) {
	for _, row := range rows {
		if int(row) >= s.count {
			return nil, fmt.Errorf("vec: no row %d among %d", row, s.count)
		}
	}
	q := s.searches.Get().(*search)
	defer s.searches.Put(q)
	if err := q.prepare(query); err != nil {
		return nil, err
	}
	scores := make([]float32, 0, len(rows))
	for at := 0; at < len(rows); at += batchRows {
		scores = append(scores, q.score(rows[at:min(at+batchRows, len(rows))])...)
	}
	return scores, nil
}

// search is the reusable memory of one query.
type search struct {
	store            *Store
	rotated, scratch []float32
	query            []int16
	tables           []byte
	estimates        []int16
	open, chosen     []uint64 // allowed rows not yet scored; those of them to score next
	best             best
	ids              [batchRows]uint32
	products         [batchRows]int32
	scores           [batchRows]float32
}

func newSearch(s *Store) *search {
	blocks := blocksFor(s.count)
	return &search{
		store: s, rotated: make([]float32, s.width), scratch: make([]float32, s.width),
		query: make([]int16, s.width), tables: make([]byte, s.width/4*16),
		estimates: make([]int16, blocks*blockRows), open: make([]uint64, blocks), chosen: make([]uint64, blocks),
	}
}

func (q *search) prepare(query []float32) error {
	if err := q.store.apply(q.rotated, q.scratch, query); err != nil {
		return err
	}
	for i, x := range q.rotated {
		q.query[i] = fixed(x)
	}
	return nil
}

// admit opens the allowed rows and counts them.
func (q *search) admit(allow []uint64) (count int) {
	if allow == nil {
		for i := range q.open {
			q.open[i] = math.MaxUint64
		}
	} else {
		clear(q.open[copy(q.open, allow):])
	}
	if partial := q.store.count % 64; partial != 0 {
		q.open[len(q.open)-1] &= 1<<partial - 1
	}
	for _, word := range q.open {
		count += bits.OnesCount64(word)
	}
	return count
}

// approximate scores the rows with the best estimates, which shows what score it takes to place, and then every
// other row whose estimate leaves it a fair chance of that.
func (q *search) approximate() {
	unit, stderr := q.estimate()
	k := q.best.k
	q.chooseAbout(max(2*k, 128))
	q.offer(q.chosen)
	if len(q.best.keys) < k { // only a damaged store has so few estimates above the lowest floor
		return
	}
	floor := min(q.best.score(min(k, headRanks))-float32(headMargin*stderr), q.best.score(k)-float32(tailMargin*stderr))
	q.choose(int16(round(floor/unit)) - roundingSlack)
	q.offer(q.chosen)
}

// chooseAbout chooses at least count of the best estimates, and under twice that many unless they tie.
func (q *search) chooseAbout(count int) {
	low, high := -2*estimateOne, 2*estimateOne
	for high-low > 1 {
		middle := (low + high) / 2
		switch chosen := q.choose(int16(middle)); {
		case chosen < count:
			high = middle
		case chosen < 2*count:
			return
		default:
			low = middle
		}
	}
	q.choose(int16(low))
}

// choose marks and counts the open rows whose estimate is above floor.
func (q *search) choose(floor int16) (count int) {
	fastest.above(q.chosen, q.estimates, floor)
	chosen := q.chosen[:len(q.open)]
	for i, open := range q.open {
		chosen[i] &= open
		count += bits.OnesCount64(chosen[i])
	}
	return count
}

// offer scores a set of rows and closes them.
func (q *search) offer(rows []uint64) {
	ids := q.ids[:0]
	for i, word := range rows {
		q.open[i] &^= word
		for ; word != 0; word &= word - 1 {
			ids = append(ids, uint32(i*64+bits.TrailingZeros64(word)))
		}
		if len(ids) > batchRows-64 || i == len(rows)-1 && len(ids) > 0 {
			for j, score := range q.score(ids) {
				q.best.offer(keyOf(ids[j], score))
			}
			ids = ids[:0]
		}
	}
}

// score returns the cosines of 1 to batchRows rows, valid until the next call.
func (q *search) score(ids []uint32) []float32 {
	fastest.dots(q.products[:], ids, q.query, q.store.rows)
	for i, id := range ids {
		q.scores[i] = float32(q.products[i]) * q.store.scale(id) * (1.0 / math.MaxInt16)
	}
	return q.scores[:len(ids)]
}
