package search_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/search"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

var help = testbed.Documents(map[string]string{
	"pause":  "A paused run resumes from its last checkpoint.",
	"cancel": "A queued run can be cancelled at no cost.",
	"keys":   "Rotate an API key from the settings page.",
})

func ask(c *testbed.Collection, request M) *testbed.Reply { return c.Post(c.Path+"/search", request) }

func TestEvidenceIsExactAndLinksToItsHeading(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Publish(append(help, M{
		"id": "guide.md", "uri": "https://docs.example/guide", "metadata": M{"team": "b"},
		"text": "# Guide\n\nAn opening.\n\n## Größe ändern\n\nDer **Schlüssel** liegt im Topf.\n",
	}))
	var answer search.Answer
	c.Post(strings.TrimPrefix(c.Path, "/api")+"/search", M{"query": "schlussel", "limit": 1}).Want(200).Has(M{
		"world.version": 1, "model": M{"slug": "default", "revision": 1}, "tuningId": nil, "report": nil,
		"results.*.documentId": []string{"guide.md"}, "results.0.metadata.team": "b", "results.0.ranks.lexical": 1, "results.0.ranks.dense": nil,
		"results.0.evidence.headings": []string{"Guide", "Größe ändern"},
		"results.0.evidence.url":      "https://docs.example/guide#gr%C3%B6%C3%9Fe-%C3%A4ndern",
	}).Into(&answer)
	hit := answer.Results[0]
	source := c.Get(c.Path + "/sources/" + hit.Evidence.Digest).Want(200).Body
	if fmt.Sprintf("sha256:%x", sha256.Sum256(source)) != hit.Evidence.Digest || string(source[hit.Evidence.Start:hit.Evidence.End]) != hit.Text {
		t.Errorf("%+v is not in %q", hit, source)
	}
	if marked := hit.Text[hit.Highlights[0][0]:hit.Highlights[0][1]]; marked != "Schlüssel" {
		t.Errorf("%q is highlighted", marked)
	}
	ask(c, M{"query": "run topf", "filter": M{"team": "b"}}).Want(200).Has(M{"results.0.documentId": "guide.md"}).Lacks("run ")
}

func TestBadRequestsNameTheirField(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Publish(help)
	for field, requests := range map[string][]M{
		"query":            {{}, {"query": " "}, {"query": "a\x00"}, {"query": strings.Repeat("é", 4097)}, {"query": 1}},
		"limit":            {{"query": "a", "limit": 0}, {"query": "a", "limit": 101}, {"query": "a", "limit": 1.5}},
		"sources":          {{"query": "a", "sources": []string{}}},
		"sources[0]":       {{"query": "a", "sources": []string{"secret"}}},
		"filter":           {{"query": "a", "filter": "secret"}, {"query": "a", "filter": M{"k": M{"secret": 1}}}},
		"report.datasetId": {{"query": "a", "report": M{"datasetId": "secret"}}},
	} {
		for _, request := range requests {
			ask(c, request).Want(400, "INVALID_REQUEST").Has(M{"field": field}).Lacks("secret")
		}
	}
	c.Post(c.Path+"/search", "{").Want(400, "INVALID_REQUEST")
	c.Post(c.Path+"/search", M{"query": "a", "pad": strings.Repeat(" ", search.MaxRequestBytes)}).Want(413, "PAYLOAD_TOO_LARGE")
}

func TestEachMissingStageIsSaid(t *testing.T) {
	t.Parallel()
	embedder, reranker := inferencetest.NewServer(), inferencetest.NewServer()
	defer embedder.Close()
	defer reranker.Close()
	bed := testbed.Start(t, config.Environment{"RANKLOOP_EMBEDDER": embedder.URL, "RANKLOOP_RERANKER": reranker.URL, "RANKLOOP_RERANKER_LANGUAGES": "en"})
	api := bed.Account()
	c, request := api.Publish(help), M{"query": "resume a paused run"}
	says := func(c *testbed.Collection, request M, want ...string) {
		t.Helper()
		var answer search.Answer
		ask(c, request).Want(200).Has(M{"results.0.documentId": "pause"}).Into(&answer)
		if !slices.EqualFunc(answer.Degradations, want, strings.HasPrefix) {
			t.Errorf("want %q, got %q", want, answer.Degradations)
		}
	}
	says(c, request)
	ask(c, request).Has(M{"results.0.ranks": M{"lexical": 1, "dense": 1, "structure": 1, "fused": 1, "reranker": 1}})
	says(api.Collection(M{"language": "de"}).Publish(help), request, "reranking skipped: the reranker does not cover")

	reranker.SetFault(inferencetest.Fault{Status: 400})
	says(c, request, "reranking skipped: ")
	embedder.SetFault(inferencetest.Fault{Zeros: true})
	says(c, request, "dense retrieval skipped: ", "reranking skipped: ")
	says(c, M{"query": "resume a paused run", "sources": []string{"lexical", "structure"}, "rerank": false})

	c.Client = api.On(bed.Replica(config.Environment{"RANKLOOP_EMBEDDER": "none", "RANKLOOP_RERANKER": "none"}))
	says(c, request, "dense retrieval skipped: no embedder configured", "reranking skipped: no reranker configured")
}

func TestTiesFallAlikeOnEveryReplica(t *testing.T) {
	t.Parallel()
	bed, texts := testbed.Start(t), map[string]string{}
	for i := range 30 {
		texts[fmt.Sprint("copy", i)] = "The very same words."
	}
	c := bed.Account().Publish(testbed.Documents(texts))
	order := ask(c, M{"query": "words", "limit": 30}).Want(200).At("results.*.regionId").([]any)
	c.Client = c.On(bed.Replica())
	ask(c, M{"query": "words", "limit": 7}).Want(200).Has(M{"results.*.regionId": order[:7]})
}

func TestTheGateHoldsAgainstAWrongPointer(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	theirs, mine := bed.Account().Publish(help), bed.Account().Publish(help)
	mine.Publish(testbed.Documents(map[string]string{"more": "Another checkpoint."}))
	bed.StopWorker()
	ask(mine, M{"query": "checkpoint", "sources": []string{"lexical"}}).Want(200).Has(M{"results.*.rank": []int{1, 2}})
	for name, run := range map[string]*gorm.DB{
		"a retired World's run":   bed.DB.Raw("SELECT previous_run_id FROM collections WHERE slug = ?", mine.ID),
		"another workspace's run": bed.DB.Raw("SELECT run_id FROM collections WHERE slug = ?", theirs.ID),
	} {
		stores.Must(t, bed.DB.Exec("UPDATE collections SET run_id = (?) WHERE slug = ?", run, mine.ID).Error)
		if found := ask(mine, M{"query": "checkpoint"}).Want(200).At("results.0"); found != nil {
			t.Errorf("%s answered with %v", name, found)
		}
	}
}
