package inprocess

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"rankloop/internal/inference"
	"rankloop/internal/inference/bert"
	"rankloop/internal/inference/hub"
)

var (
	defaultEmbedder = hub.Open("sentence-transformers/all-MiniLM-L6-v2")
	defaultReranker = hub.Open("cross-encoder/ms-marco-MiniLM-L6-v2")
)

// golden is sentence-transformers' own output; testdata/golden.py writes it.
type golden struct {
	Texts []struct {
		Text, IDs string
		Vector    []byte
	}
	Paragraph string
	CLS       struct {
		Text            string
		Query, Document []byte
	}
	Passages []string
	Queries  []struct {
		Text   string
		Scores []float32
	}
}

func readGolden(t *testing.T) (g golden) {
	t.Helper()
	must(t, json.Unmarshal(get(os.ReadFile("testdata/golden.json"))(t), &g, json.MatchCaseInsensitiveNames(true)))
	return g
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// get unwraps a result, and fails the test on its error.
func get[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		must(tb, err)
		return value
	}
}

func options(precision string) Options {
	return Options{Runtime: os.Getenv("RANKLOOP_ONNXRUNTIME"), Precision: precision}
}

func cosine(vector []float32, packed []byte) (sum float64) {
	for i, x := range vector {
		sum += float64(x) * float64(int16(binary.LittleEndian.Uint16(packed[2*i:]))) / math.MaxInt16 // two's complement
	}
	return sum
}

// eachPath runs a test on this machine's own int8 path, on the int8 graph of other machines, and in fp32.
func eachPath(t *testing.T, test func(*testing.T, Options)) {
	t.Helper()
	t.Run("int8", func(t *testing.T) { test(t, options(Int8)) })
	t.Run("fp32", func(t *testing.T) { test(t, options(FP32)) })
	t.Run("int8 graph", func(t *testing.T) {
		defer func(usual func(bert.Config) bool) { canUseKernels = usual }(canUseKernels)
		canUseKernels = func(bert.Config) bool { return false }
		test(t, options(Int8))
	})
}

func TestEmbedderMatchesSentenceTransformers(t *testing.T) {
	g := readGolden(t)
	eachPath(t, func(t *testing.T, o Options) {
		e := get(OpenEmbedder(t.Context(), defaultEmbedder, o))(t)
		least := map[string]float64{Int8: 0.99, FP32: 0.9999}[o.Precision]
		texts := []string{strings.Repeat(g.Paragraph, 3)}
		for _, want := range g.Texts {
			texts = append(texts, want.Text)
		}
		all := get(e.Embed(t.Context(), inference.Document, texts))(t)
		long, got := all[0], all[1:]
		for i, want := range g.Texts {
			ids := e.encode(want.Text)
			if spelled := strings.Trim(fmt.Sprint(ids), "[]"); spelled != want.IDs || got[i].Tokens != len(ids)+2 {
				t.Errorf("%q: %d tokens, ids\n%s, want\n%s", want.Text, got[i].Tokens, spelled, want.IDs)
			}
			if c := cosine(got[i].Pooled(), want.Vector); c < least && (want.Text != "" || c < least-0.01) { // with no text, only outliers are left
				t.Errorf("%.40q: cosine %.4f", want.Text, c)
			}
		}
		alone := get(e.Embed(t.Context(), inference.Query, []string{g.Paragraph}))(t)[0].Windows
		if !slices.EqualFunc(long.Windows, slices.Repeat(alone, 3), slices.Equal) {
			t.Errorf("three paragraphs gave %d windows, not the paragraph's own vector three times", len(long.Windows))
		}
		if query := get(e.Embed(t.Context(), inference.Query, texts[:1]))(t)[0]; len(query.Windows) != 1 || query.Tokens != long.Tokens {
			t.Errorf("a long query gave %d vectors from %d tokens", len(query.Windows), query.Tokens)
		}
		if id := e.identity; id.Dimensions != 384 || id.Window != 256 || !slices.Equal(id.Languages, inference.Languages{"en"}) {
			t.Errorf("identity %+v", id)
		}
	})
}

func TestRerankerMatchesSentenceTransformers(t *testing.T) {
	g := readGolden(t)
	eachPath(t, func(t *testing.T, o Options) {
		r := get(OpenReranker(t.Context(), defaultReranker, o))(t)
		slack := map[string]float64{Int8: 0.4, FP32: 0.002}[o.Precision]
		for _, query := range g.Queries {
			got := get(r.Rerank(t.Context(), query.Text, g.Passages))(t)
			for i, want := range query.Scores {
				if math.Abs(float64(got[i]-want)) > slack {
					t.Errorf("%q, passage %d: got %v, want %v", query.Text, i, got[i], want)
				}
				for j, other := range query.Scores {
					if want > other+0.1 && got[i] <= got[j] {
						t.Errorf("%q: passages %d and %d changed places", query.Text, i, j)
					}
				}
			}
		}
	})
}

func TestRerankerReadsToTheEndAtBoundedCost(t *testing.T) {
	r := get(OpenReranker(t.Context(), defaultReranker, options(Int8)))(t)
	const question, answer = "what is the code for the staff car park", "The code for the staff car park is 4711."
	filler := strings.Repeat(readGolden(t).Paragraph, 20)
	scores := get(r.Rerank(t.Context(), question, []string{filler, filler + answer}))(t)
	if scores[1] < scores[0]+3 {
		t.Errorf("an answer after 4,000 tokens scores %v, and none %v", scores[1], scores[0])
	}
	ids := r.model.tokenizer.Encode(filler)
	for _, query := range []int{0, 254, 255, 509, 510, 2000} {
		for _, passage := range []int{0, 1, 255, 509, 510, len(ids)} {
			pairs := r.pairs(ids[:query], ids[:passage])
			if fits := query+passage <= 509; len(pairs) > 3 || fits != (len(pairs) == 1) ||
				slices.ContainsFunc(pairs, func(s sequence) bool { return s.length() > 512 }) {
				t.Errorf("%d and %d tokens gave %d runs, or one too long", query, passage, len(pairs))
			}
		}
	}
}

func BenchmarkEmbed(b *testing.B) {
	e := get(OpenEmbedder(b.Context(), defaultEmbedder, options(Int8)))(b)
	for name, words := range map[string]int{"query": 10, "passage": 190} {
		texts := []string{strings.Repeat("word ", words)}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				get(e.Embed(b.Context(), inference.Document, texts))(b)
			}
		})
	}
}
