package pipeline_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"rankloop/internal/index"
	"rankloop/internal/inference"
	"rankloop/internal/inference/backends"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/pipeline"
)

var update = flag.Bool("update", false, "rewrite testdata/ranking.golden")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func document(id string, texts ...string) index.Document {
	d := index.Document{ID: id}
	for _, text := range texts {
		d.Regions = append(d.Regions, index.Region{Text: text})
	}
	return d
}

// setUp builds a pipeline whose models, which read English only, are behind a model service on loopback.
func setUp(t *testing.T, language string, documents ...index.Document) (pipeline.Pipeline, *inferencetest.Server) {
	t.Helper()
	service := inferencetest.NewServer()
	t.Cleanup(service.Close)
	options := backends.Options{Model: "test", Languages: []string{"en"}}
	set, err := backends.New(backends.Settings{Embedder: service.URL, EmbedderOptions: options, Reranker: service.URL, RerankerOptions: options})
	must(t, err)
	t.Cleanup(set.Close)
	p := pipeline.Pipeline{Weights: pipeline.DefaultWeights()}
	p.Embedder, err = set.Embedder(backends.Default)
	must(t, err)
	p.Reranker, err = set.Reranker()
	must(t, err)

	var file bytes.Buffer
	_, err = index.Build(t.Context(), &file, language, func(yield func(index.Document, error) bool) {
		for _, d := range documents {
			for i := range d.Regions {
				d.Regions[i].Vectors = [][]float32{inferencetest.Vector("", d.Regions[i].Passage(d.Title))}
			}
			yield(d, nil)
		}
	})
	must(t, err)
	p.Index, err = index.Open(file.Bytes())
	must(t, err)
	return p, service
}

func search(t *testing.T, p pipeline.Pipeline, request pipeline.Request) pipeline.Result {
	t.Helper()
	result, err := p.Search(t.Context(), request, nil)
	must(t, err)
	return result
}

func ids(result pipeline.Result) (found []string) {
	for _, hit := range result.Hits {
		found = append(found, hit.Document.ID)
	}
	return found
}

func marked(hit pipeline.Hit) (pieces []string) {
	for _, span := range hit.Highlights {
		pieces = append(pieces, hit.Region.Text[span[0]:span[1]])
	}
	return pieces
}

func TestWordsAsPeopleTypeThem(t *testing.T) {
	p, _ := setUp(t, "en",
		document("accent", "The cafe\u0301 has a \ufb01lter."), document("wide", "ＡＰＩ ﾃﾞｰﾀ limits"), document("chinese", "请先重置密码再登录, 密"),
		document("sharp", "Build it in C# today."), document("cpp", "Build it in C++ today."), document("c", "Build it in C today."),
		document("e24", "ERR_CONN_24 means a timeout."), document("e42", "ERR_CONN_42 means a timeout."),
		document("v132", "Fixed in v1.3.2 at last."), document("v123", "Fixed in v1.2.3 at last."),
		document("play", "To be or not to be."), document("band", "The Who played."), document("reset", "Reset the password configuration."))
	for _, sources := range [][]pipeline.Source{{pipeline.Lexical}, {pipeline.Lexical, pipeline.Structure}} {
		for query, want := range map[string]string{
			"CAFÉ": "accent cafe\u0301", "filters": "accent \ufb01lter", "api": "wide ＡＰＩ", "データ": "wide ﾃﾞｰﾀ",
			"密码": "chinese 密码", "码": "chinese 码", "C": "c C", "C++": "cpp C++", "c#": "sharp C#",
			"err_conn_42": "e42 ERR_CONN_42", "conn": "e24 CONN", "v1.2.3": "v123 v1.2.3", "the who": "band The Who",
			"to be or not to be": "play To be or not to be", "pasword": "reset password", "configuratoon": "reset configuration",
		} {
			hits := search(t, p, pipeline.Request{Query: query, Limit: 1, Sources: sources}).Hits
			if len(hits) == 0 || hits[0].Document.ID+" "+strings.Join(marked(hits[0]), " ") != want {
				t.Errorf("%q by %v finds %+v; want %q", query, sources, hits, want)
			}
		}
	}
	if got := search(t, p, pipeline.Request{Query: "#*-", Limit: 10, Rerank: true}); len(got.Hits)+len(got.Degradations) > 0 {
		t.Errorf("punctuation gives %+v", got)
	}
}

func TestWhatIsAskedForToTheLetterBeatsEveryRank(t *testing.T) {
	for query, texts := range map[string][2]string{
		"how to fix ERR_CONN_42 in uploads on phones": {"ERR_CONN_42", "Fix err conn 42: how to fix ERR_CONN_24 in uploads on phones."},
		"invoice Kowalczyk":                           {"invoices for Kowalczyk", "Invoice."},
		"the who":                                     {"The Who", "Who is the one who knows?"},
	} {
		documents := []index.Document{document("exact", "Among "+strings.Repeat("many unrelated words ", 40)+texts[0])}
		for i := range 30 {
			documents = append(documents, document(fmt.Sprint(i), texts[1]))
		}
		p, _ := setUp(t, "en", documents...)
		hit := search(t, p, pipeline.Request{Query: query, Limit: 1, Rerank: true}).Hits[0]
		if hit.Document.ID != "exact" || hit.Ranks.Reranker != pipeline.RerankDepth {
			t.Errorf("the first hit for %q is %s, with ranks %+v", query, hit.Document.ID, hit.Ranks)
		}
	}
}

func crowd() (documents []index.Document) {
	for i := range 150 {
		d := document(fmt.Sprintf("a%03d", i), slices.Repeat([]string{"Invoice totals."}, 1+i%7)...)
		d.Metadata = []byte(`{"team": "a"}`)
		documents = append(documents, d)
	}
	for i := range 3 {
		d := document(fmt.Sprint("b", i), "Some invoice totals among many other plain words.")
		d.Metadata = []byte(`{"team": "b"}`)
		documents = append(documents, d)
	}
	return documents
}

func TestListsAreFullAndPrefixesOfEachOther(t *testing.T) {
	p, _ := setUp(t, "en", crowd()...)
	teamB, err := index.ParseFilter([]byte(`{"team": "b"}`))
	must(t, err)
	for _, sources := range [][]pipeline.Source{nil, {pipeline.Lexical}, {pipeline.Dense}, {pipeline.Structure}} {
		for _, onePerDocument := range []bool{false, true} {
			request := pipeline.Request{Query: "invoice totals", Limit: 100, Sources: sources, OnePerDocument: onePerDocument, Rerank: true}
			all := ids(search(t, p, request))
			if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(all) != 100 || onePerDocument && len(distinct) != 100 {
				t.Errorf("%+v gives %d hits of %d documents", request, len(all), len(distinct))
			}
			for _, request.Limit = range []int{1, 7, 30} {
				if got := ids(search(t, p, request)); !slices.Equal(got, all[:request.Limit]) {
					t.Errorf("%+v gives %v, no prefix of %v", request, got, all)
				}
			}
			request.Filter, request.Excluded = teamB, []string{"b1", "unknown"}
			if got := ids(search(t, p, request)); !slices.Equal(got, []string{"b0", "b2"}) {
				t.Errorf("%+v gives %v", request, got)
			}
		}
	}
}

func TestTheGateComesBeforeTheCut(t *testing.T) {
	p, _ := setUp(t, "en", crowd()...)
	request := pipeline.Request{Query: "invoice", Limit: 4, OnePerDocument: true}
	all := ids(search(t, p, request))
	request.Limit = 3
	gated, err := p.Search(t.Context(), request, func(hit *pipeline.Hit) bool { return hit.Document.ID != all[0] })
	must(t, err)
	if !slices.Equal(ids(gated), all[1:]) {
		t.Errorf("got %v of %v", ids(gated), all)
	}
}

func TestStoredRanksFuseAgainUnderOtherWeights(t *testing.T) {
	p, _ := setUp(t, "en", manual(t)...)
	request := pipeline.Request{Query: "resume a paused run", Limit: 10, Rerank: true}
	stored := search(t, p, request).Candidates
	p.Weights.Reranker = 0.9
	p.Weights.Fuse(stored)
	p.Weights.Blend(stored)
	if want := search(t, p, request).Candidates; !slices.Equal(stored, want) {
		t.Errorf("got %v; want %v", stored, want)
	}
}

type lifts []index.Match

func (l lifts) Lifts(pipeline.Retrieved) []index.Match { return l }

func TestLiftsMoveAndAddCandidatesWithinTheScope(t *testing.T) {
	p, _ := setUp(t, "en", document("a", "word"), document("b", "word and more", "else"), document("c", "apart"), document("d", "erased"), document("e", "lowered"))
	p.Overlay = lifts{{Region: 1, Score: -0.1}, {Region: 2, Score: 5}, {Region: 3, Score: 9}, {Region: 4, Score: 9}, {Region: 5, Score: -1}}
	request := pipeline.Request{Query: "word", Limit: 9, OnePerDocument: true, Sources: []pipeline.Source{pipeline.Lexical}, Excluded: []string{"d"}}
	if got := ids(search(t, p, request)); !slices.Equal(got, []string{"c", "b", "a"}) {
		t.Errorf("got %v", got)
	}
}

func TestADocumentIsShownByItsKeptRegionAndNotLoweredForAnother(t *testing.T) {
	p, _ := setUp(t, "en", document("a", "word word", "the kept one"), document("b", "word and many more of other kinds"))
	request := pipeline.Request{Query: "word", Limit: 9, OnePerDocument: true, Sources: []pipeline.Source{pipeline.Lexical}}
	for want, overlay := range map[string]lifts{
		"the kept one": {{Region: 0, Score: -0.5}, {Region: 1, Score: 1}},
		"word word":    {{Region: 1, Score: -0.5}},
	} {
		p.Overlay = overlay
		if got := search(t, p, request).Hits[0].Region.Text; got != want {
			t.Errorf("with %v, %q comes first", overlay, got)
		}
	}
}

func TestNoLiftPassesAnIdentifier(t *testing.T) {
	p, _ := setUp(t, "en", document("a", "ERR_CONN_42 is a timeout"), document("b", "ERR_CONN_43 is a refusal"))
	p.Overlay = lifts{{Region: 1, Score: 9}}
	if got := ids(search(t, p, pipeline.Request{Query: "ERR_CONN_42", Limit: 9})); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %v", got)
	}
}

func TestDegradations(t *testing.T) {
	request := pipeline.Request{Query: "invoice", Limit: 1, Rerank: true}
	check := func(ctx context.Context, p pipeline.Pipeline, failures int, reasons ...string) {
		t.Helper()
		result, err := p.Search(ctx, request, nil)
		must(t, err)
		if len(result.Hits) != 1 || len(result.Degradations) != 2 || len(result.Failures) != failures {
			t.Fatalf("got %+v", result)
		}
		for i, stage := range []string{"dense retrieval skipped: ", "reranking skipped: "} {
			if said := result.Degradations[i]; !strings.HasPrefix(said, stage) || !strings.Contains(said, reasons[i%len(reasons)]) {
				t.Errorf("%q does not say %q", said, reasons)
			}
		}
		if ranks := result.Hits[0].Ranks; ranks.Dense != 0 || ranks.Reranker != 0 {
			t.Errorf("ranks are %+v", ranks)
		}
	}
	german, _ := setUp(t, "de", document("a", "invoice"))
	check(t.Context(), german, 0, "language (de)")

	p, service := setUp(t, "en", document("a", "invoice"))
	if said := search(t, p, request).Degradations; len(said) > 0 {
		t.Errorf("healthy models give %v", said)
	}
	service.SetFault(inferencetest.Fault{Delay: 300 * time.Millisecond})
	hurried, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	check(hurried, p, 2, inference.ErrTimeout.Error())
	service.SetFault(inferencetest.Fault{Status: http.StatusTooManyRequests, RetryAfter: "60"})
	check(t.Context(), p, 2, "overloaded")
	service.Close()
	check(t.Context(), p, 2, "")

	p.Embedder, p.Reranker = nil, nil
	check(t.Context(), p, 0, "no embedder configured", "no reranker configured")
	if said := search(t, p, pipeline.Request{Query: "invoice", Limit: 1, Sources: []pipeline.Source{pipeline.Lexical}}).Degradations; len(said) > 0 {
		t.Errorf("stages turned off give %v", said)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.Search(cancelled, request, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gives %v", err)
	}
}

// manual reads the golden corpus: a blank line between documents, each a title and then one region a line.
func manual(t *testing.T) (documents []index.Document) {
	t.Helper()
	text, err := os.ReadFile("testdata/manual.txt")
	must(t, err)
	for block := range strings.SplitSeq(strings.TrimSpace(string(text)), "\n\n") {
		lines := strings.Split(block, "\n")
		d := document(lines[0], lines[1:]...)
		d.Title = lines[0]
		documents = append(documents, d)
	}
	return documents
}

// A change in this file is a change in ranking: measure it with bench/ranking, then run with -update.
func TestGoldenRanking(t *testing.T) {
	p, _ := setUp(t, "en", manual(t)...)
	var got strings.Builder
	for _, query := range []string{
		"resume a paused run", "how do I rotate keys?", "ERR_QUOTA_7", "chcekpoint", "refund for a cancelled run",
		"storage limit", "single sign-on", "webhook retries", "v2.1.0",
	} {
		fmt.Fprintln(&got, query)
		for _, hit := range search(t, p, pipeline.Request{Query: query, Limit: 4, Rerank: true}).Hits {
			fmt.Fprintf(&got, "  %+v %s: %.30s %q\n", hit.Ranks, hit.Document.ID, hit.Region.Text, marked(hit))
		}
	}
	if *update {
		must(t, os.WriteFile("testdata/ranking.golden", []byte(got.String()), 0o600))
	}
	want, err := os.ReadFile("testdata/ranking.golden")
	must(t, err)
	if got.String() != string(want) {
		t.Errorf("the ranking has changed to:\n%s", &got)
	}
}
