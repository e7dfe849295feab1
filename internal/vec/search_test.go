package vec

import (
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func TestSmallStoresAreSearchedExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dim := rapid.IntRange(1, 200).Draw(t, "dim")
		next := cloud(rapid.Uint64().Draw(t, "seed"), dim, 1, 0)
		distinct := append(draw(next, 40), make([]float32, dim))
		vectors := rapid.SliceOfN(rapid.SampledFrom(distinct), 0, 400).Draw(t, "vectors")
		var allow []uint64
		if rapid.Bool().Draw(t, "filtered") {
			allow = append([]uint64{}, rapid.SliceOfN(rapid.Uint64(), 0, 9).Draw(t, "allow")...)
		}
		s, query, k := must(Open(write(t, dim, vectors))), next(), rapid.IntRange(0, 500).Draw(t, "k")
		if got, want := must(s.Search(query, k, allow)), ranked(scoreAll(s, query), k, allow); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestRecallHoldsWhateverTheShapeOfTheData(t *testing.T) {
	const dim, rows, queries, k = 128, 2 * exactRows, 20, 100
	for name, next := range map[string]func() []float32{
		"no structure":        cloud(1, dim, 0, 0),
		"topics":              cloud(2, dim, 1, 0),
		"one large dimension": cloud(3, dim, 1, 2),
	} {
		t.Run(name, func(t *testing.T) {
			s := must(Open(write(t, dim, draw(next, rows))))
			var head, all float64
			for _, query := range draw(next, queries) {
				scores := scoreAll(s, query)
				got, want := must(s.Search(query, k, nil)), ranked(scores, k, nil)
				head += recall(got[:10], want[:10]) / queries
				all += recall(got, want) / queries
				for _, hit := range got {
					near(t, "score", hit.Score, scores[hit.Row], 0)
				}
			}
			if head < 0.98 || all < 0.93 {
				t.Errorf("recall is %.3f at 10 and %.3f at %d", head, all, k)
			}
		})
	}
}

func TestTheFilterAppliesBeforeTheCut(t *testing.T) {
	const dim, rows = 64, 3*exactRows + 7
	next := cloud(4, dim, 1, 0)
	s, query := must(Open(write(t, dim, draw(next, rows)))), next()
	scores := scoreAll(s, query)

	worseHalf, few := make([]uint64, blocksFor(rows)), make([]uint64, blocksFor(rows))
	for _, hit := range ranked(scores, rows, nil)[rows/2:] {
		worseHalf[hit.Row/64] |= 1 << (hit.Row % 64)
	}
	for i := range few {
		few[i] = 1 << (i % 64)
	}
	if got, want := must(s.Search(query, 50, few)), ranked(scores, 50, few); !slices.Equal(got, want) {
		t.Errorf("a selective filter gave %v, want %v", got, want)
	}
	got := must(s.Search(query, 50, worseHalf))
	if len(got) != 50 || recall(ranked(scores, rows, worseHalf), got) != 1 || recall(got, ranked(scores, 10, worseHalf)) < 0.8 {
		t.Errorf("a broad filter gave %v", got)
	}
}

func TestEqualRowsTieInALargeStore(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 0))
	v := noise(random, 32)
	s := must(Open(write(t, 32, slices.Repeat([][]float32{v}, exactRows+100))))
	for _, query := range [][]float32{v, noise(random, 32), make([]float32, 32)} {
		if got, want := must(s.Search(query, 5, nil)), ranked(scoreAll(s, query), 5, nil); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestConcurrentSearchesAgree(t *testing.T) {
	next := cloud(6, 64, 1, 0)
	s := must(Open(write(t, 64, draw(next, exactRows+100))))
	var searches sync.WaitGroup
	for _, query := range draw(next, 8) {
		want := must(s.Search(query, 20, nil))
		searches.Go(func() {
			for range 5 {
				if got := must(s.Search(query, 20, nil)); !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			}
		})
	}
	searches.Wait()
}
