package vec

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func noise(random *rand.Rand, dim int) []float32 {
	v := make([]float32, dim)
	for i := range v {
		v[i] = float32(random.Float32()) - float32(random.Float32())
	}
	Normalize(v)
	return v
}

// cloud returns a source of unit vectors: noise, plus one of 50 topics and a direction that all share, so weighted.
func cloud(seed uint64, dim int, topical, shared float32) func() []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	topics := make([][]float32, 50)
	for i := range topics {
		topics[i] = noise(random, dim)
	}
	return func() []float32 {
		v := noise(random, dim)
		for i, x := range topics[random.IntN(len(topics))] {
			v[i] += float32(topical * x)
		}
		v[0] += shared
		Normalize(v)
		return v
	}
}

func draw(next func() []float32, count int) [][]float32 {
	vectors := make([][]float32, count)
	for i := range vectors {
		vectors[i] = next()
	}
	return vectors
}

func write(t rapid.TB, dim int, vectors [][]float32) []byte {
	t.Helper()
	var file bytes.Buffer
	w := must(NewWriter(&file, dim))
	for _, v := range vectors {
		if err := w.Add(v); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// ranked sorts the allowed rows by score, the plain way, and keeps k.
func ranked(scores []float32, k int, allow []uint64) []Hit {
	var hits []Hit
	for row, score := range scores {
		if allow == nil || row/64 < len(allow) && allow[row/64]>>(row%64)&1 == 1 {
			hits = append(hits, Hit{uint32(row), score})
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Row, b.Row)) })
	return hits[:min(k, len(hits))]
}

func scoreAll(s *Store, query []float32) []float32 {
	rows := make([]uint32, s.Len())
	for i := range rows {
		rows[i] = uint32(i)
	}
	return must(s.Score(query, rows))
}

// recall is the share of want that got holds.
func recall(got, want []Hit) float64 {
	found := 0
	for _, hit := range want {
		if slices.ContainsFunc(got, func(h Hit) bool { return h.Row == hit.Row }) {
			found++
		}
	}
	return float64(found) / float64(len(want))
}

func near(t *testing.T, what string, got, want, tolerance float32) {
	t.Helper()
	if !(abs(got-want) <= tolerance) {
		t.Errorf("%s = %v, want %v ± %v", what, got, want, tolerance)
	}
}
