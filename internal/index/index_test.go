package index

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

type failer interface{ Fatalf(string, ...any) }

func must(t failer, err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func stream(documents []Document) iter.Seq2[Document, error] {
	return func(yield func(Document, error) bool) {
		for _, d := range documents {
			if !yield(d, nil) {
				return
			}
		}
	}
}

func build(t failer, documents ...Document) []byte {
	var file bytes.Buffer
	_, err := Build(context.Background(), &file, "en", stream(documents))
	must(t, err)
	return file.Bytes()
}

func open(t failer, documents ...Document) *Index {
	ix, err := Open(build(t, documents...))
	must(t, err)
	return ix
}

func document(id string, texts ...string) Document {
	d := Document{ID: id}
	for _, text := range texts {
		d.Regions = append(d.Regions, Region{Text: text})
	}
	return d
}

func (ix *Index) documentIDs(matches []Match) string {
	var ids []string
	for _, m := range matches {
		ids = append(ids, ix.Document(ix.DocumentOf(m.Region)).ID)
	}
	return strings.Join(ids, " ")
}

// generate makes documents of up to three regions, from a small skewed vocabulary so that ties and long lists occur.
func generate(seed uint64, n int) []Document {
	random := rand.New(rand.NewPCG(seed, 0))
	documents := make([]Document, n)
	for i := range documents {
		d := &documents[i]
		d.ID, d.Metadata = fmt.Sprint("d", i), fmt.Appendf(nil, `{"n": %d}`, random.IntN(10))
		for range 1 + random.IntN(3) {
			r := Region{Text: randomWords(random, 1+random.IntN(12))}
			for range 1 + random.IntN(2) {
				r.Vectors = append(r.Vectors, randomVector(random))
			}
			d.Regions = append(d.Regions, r)
		}
	}
	return documents
}

func randomWords(random *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint(random.IntN(1 + random.IntN(40)))
	}
	return strings.Join(words, " ")
}

func randomVector(random *rand.Rand) []float32 {
	v := make([]float32, 8)
	for i := range v {
		v[i] = float32(random.NormFloat64())
	}
	return v
}

func TestAHitNeedsOnlyTheFile(t *testing.T) {
	region := Region{Text: "**Pause** a run", Start: 7, End: 22, Headings: []string{"Guide", "Runs"}, Anchor: "runs", Page: 3, Markup: [][2]int{{0, 2}, {7, 9}}}
	want := Document{ID: "g.md", Title: "Guide", URI: "/g", Digest: "sha256:1", Metadata: json.RawMessage(`{"a":1}`), Entities: []string{"e"}, Claims: []string{"c"}}
	given := want
	given.Regions = []Region{region}
	data := build(t, document("empty"), given)
	ix, err := Open(data)
	must(t, err)
	gotDocument, gotRegion := ix.Document(0), ix.Region(0)
	clear(data) // as unmapping would
	region.ID = gotRegion.ID
	if !reflect.DeepEqual(gotDocument, want) || !reflect.DeepEqual(gotRegion, region) {
		t.Errorf("got %+v and %+v", gotDocument, gotRegion)
	}
	if got := region.Passage("Guide"); got != "Guide\nRuns\nPause a run" {
		t.Errorf("the passage is %q", got)
	}
}

func TestRegionIDsFollowContent(t *testing.T) {
	before := open(t, document("a", "same", "same"), document("b", "same"))
	after := open(t, document("0", "new"), document("a", "inserted", "same"))
	first, repeat, other := before.Region(0).ID, before.Region(1).ID, before.Region(2).ID
	if first == repeat || first == other || after.Region(2).ID != first {
		t.Errorf("ids are %s, %s, %s, and after an edit %s", first, repeat, other, after.Region(2).ID)
	}
}

func TestEqualInputGivesEqualBytesOnAnyNumberOfCores(t *testing.T) {
	documents := generate(1, 3000) // several batches, and enough postings to spill
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := build(t, documents...)
	runtime.GOMAXPROCS(3)
	if !bytes.Equal(one, build(t, documents...)) {
		t.Error("the files differ")
	}
}

func TestBuildRefuses(t *testing.T) {
	broken := errors.New("broken")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, closed := io.Pipe()
	closed.CloseWithError(broken)
	for name, c := range map[string]struct {
		ctx       context.Context
		to        io.Writer
		documents iter.Seq2[Document, error]
		want      error
	}{
		"no regions":       {t.Context(), io.Discard, stream([]Document{document("a")}), ErrEmpty},
		"some vectors":     {t.Context(), io.Discard, stream(append(generate(1, 1), document("b", "x"))), errSomeVectors},
		"a failing input":  {t.Context(), io.Discard, func(yield func(Document, error) bool) { yield(Document{}, broken) }, broken},
		"a failing output": {t.Context(), closed, stream(generate(1, 1)), io.ErrClosedPipe},
		"cancellation":     {cancelled, io.Discard, stream(generate(1, 1)), context.Canceled},
	} {
		if _, err := Build(c.ctx, c.to, "en", c.documents); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// exercise uses every part of an index that opens.
func exercise(data []byte) {
	ix, err := Open(data)
	if err != nil {
		return
	}
	filter, _ := ParseFilter([]byte(`{"n": {"gte": 0}}`))
	q := ix.Query("0 1 2 3 pasword")
	for _, scope := range []Scope{{Depth: 3}, ix.Scope(3, true, filter, []string{"d1"})} {
		dense, _ := ix.Dense(scope, []float32{1, 0, 0, 0, 0, 0, 0, 0})
		for _, m := range append(append(q.Lexical(scope), q.Structure(scope, []int{0})...), dense...) {
			region := ix.Region(m.Region)
			region.Passage(ix.Document(ix.DocumentOf(m.Region)).Title)
			q.Highlights(&region)
			ix.Vectors(m.Region)
		}
	}
}

func TestDamageNeverPanicsAndACutFileIsRefused(t *testing.T) {
	whole := build(t, generate(2, 150)...)
	random := rand.New(rand.NewPCG(3, 0))
	for range 80 {
		data := bytes.Clone(whole)
		for range 1 + random.IntN(2000) {
			data[random.IntN(len(data)-600)] ^= byte(1 + random.IntN(255)) // spares the contents, so that it opens
		}
		exercise(data)
		if _, err := Open(whole[:random.IntN(len(whole))]); !errors.Is(err, ErrCorrupt) {
			t.Fatalf("a cut file gives %v", err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	whole := build(f, generate(2, 5)...)
	f.Add(0, whole)
	f.Add(40, []byte{0xff, 0xff, 0xff, 0xff})
	f.Fuzz(func(_ *testing.T, at int, patch []byte) {
		exercise(patch)
		data := bytes.Clone(whole)
		copy(data[uint(at)%uint(len(data)):], patch)
		exercise(data)
	})
}

func TestAnotherVersionIsRefused(t *testing.T) {
	var file bytes.Buffer
	w := newWriter(&file, "en")
	w.Format++
	must(t, w.finish(t.Context()))
	if _, err := Open(file.Bytes()); !errors.Is(err, ErrVersion) {
		t.Errorf("got %v", err)
	}
}
