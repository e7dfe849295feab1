package vec

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRowsAndScoresStayCloseToTheVectors(t *testing.T) {
	for _, dim := range []int{1, 3, 64, 65, 384, 1000, MaxDim} {
		t.Run(fmt.Sprint(dim), func(t *testing.T) {
			next := cloud(1, dim, 0.5, 2)
			vectors, query := draw(next, 70), next()
			s := must(Open(write(t, dim, vectors)))
			if s.Len() != len(vectors) || s.Dim() != dim {
				t.Fatalf("%d rows of %d dimensions", s.Len(), s.Dim())
			}
			for row, score := range scoreAll(s, query) {
				near(t, "score", score, Dot(query, vectors[row]), 0.003)
				near(t, "cosine with the row read back", Dot(s.Row(uint32(row)), vectors[row]), 1, 0.0002)
			}
		})
	}
}

func TestLengthDoesNotCount(t *testing.T) {
	s := must(Open(write(t, 2, [][]float32{{3e-40, 4e-40}, {3, 4}, {3e37, 4e37}, {0, 0}})))
	for row, score := range scoreAll(s, []float32{50, 0}) {
		near(t, "score", score, []float32{0.6, 0.6, 0.6, 0}[row], 0.003)
	}
}

// The digest was the same on amd64 and arm64. If it changes, so has the format or the ranking.
func TestEveryCPUGivesTheSameBytesAndHits(t *testing.T) {
	const want = "53c6feb205cd4b859102a11f"
	next := cloud(7, 100, 1, 0.5)
	data, queries := write(t, 100, draw(next, exactRows+999)), draw(next, 5)
	s := must(Open(data))
	defer func(set kernels) { fastest = set }(fastest)
	for _, fastest = range append(accelerated(), portable) {
		seen := slices.Clone(data)
		for _, query := range queries {
			seen = fmt.Append(seen, must(s.Search(query, 50, nil)), s.Row(9000))
		}
		if got := fmt.Sprintf("%.12x", sha256.Sum256(seen)); got != want {
			t.Errorf("%s gives %s, want %s", fastest.name, got, want)
		}
	}
}

func TestDamagedStoresNeverPanic(t *testing.T) {
	next := cloud(8, 16, 1, 0)
	whole, query := write(t, 16, draw(next, exactRows+100)), next()
	rapid.Check(t, func(t *rapid.T) {
		data := slices.Clone(whole)
		back := rapid.IntRange(1, len(data)).Draw(t, "bytes from the end")
		if _, err := Open(data[:len(data)-back]); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("a cut store opened with %v", err)
		}
		fill := rapid.SampledFrom([]byte{0, 1, 0x7f, 0x80, 0xff}).Draw(t, "fill")
		for i := range rapid.IntRange(1, back).Draw(t, "damaged") {
			data[len(data)-back+i] = fill
		}
		s, err := Open(data)
		if err != nil {
			return
		}
		hits, _ := s.Search(query, 10, nil) // damage to the dimensions is an error
		for _, hit := range hits {
			if len(s.Row(hit.Row)) != s.Dim() {
				t.Fatal("a short row")
			}
		}
	})
}

func TestBadInputIsRefused(t *testing.T) {
	s, w := must(Open(write(t, 2, [][]float32{{1, 0}}))), must(NewWriter(io.Discard, 2))
	for want, v := range map[error][]float32{ErrDimension: {1, 2, 3}, ErrNotFinite: {1, float32(math.NaN())}} {
		_, searched := s.Search(v, 1, nil)
		_, scored := s.Score(v, []uint32{0})
		for _, err := range []error{w.Add(v), searched, scored} {
			if !errors.Is(err, want) {
				t.Errorf("%v gave %v, want %v", v, err, want)
			}
		}
	}
	for _, dim := range []int{0, MaxDim + 1} {
		if _, err := NewWriter(io.Discard, dim); !errors.Is(err, ErrDimension) {
			t.Errorf("%d dimensions gave %v", dim, err)
		}
	}
	if _, err := s.Score([]float32{1, 0}, []uint32{1}); err == nil {
		t.Error("a row past the end was scored")
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	reader, closed := io.Pipe()
	w := must(NewWriter(closed, 2))
	if err := errors.Join(reader.Close(), w.Add([]float32{1, 0}), w.Close()); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func TestEncodingRoundTrips(t *testing.T) {
	v := append(noise(rand.New(rand.NewPCG(9, 0)), 384), 1, -1, 0)
	got := make([]float32, len(v))
	if err := Decode(got, Encode(v)); err != nil {
		t.Fatal(err)
	}
	for i := range v {
		near(t, "coordinate", got[i], v[i], 1.6e-5)
	}
	if err := Decode(got[1:], Encode(v)); !errors.Is(err, ErrDimension) {
		t.Errorf("a wrong length gave %v", err)
	}
}
