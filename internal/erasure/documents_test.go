package erasure_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"rankloop/internal/config"
	"rankloop/internal/corpus"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

var staff = testbed.Documents(map[string]string{
	"people/zebra": "Badge zebra7731 belongs to a former employee.",
	"handbook":     "Every employee wears a badge.",
})

func startWithEmbedder(t *testing.T) (*testbed.Bed, *inferencetest.Server) {
	t.Helper()
	server := inferencetest.NewServer()
	t.Cleanup(server.Close)
	return testbed.Start(t, config.Environment{"RANKLOOP_EMBEDDER": server.URL}), server
}

func wantDocuments(c *testbed.Collection, query string, ids ...string) {
	c.Post(c.Path+"/search", testbed.M{"query": query, "sources": []string{"lexical"}}).Want(200).Has(testbed.M{"results.*.documentId": ids})
}

func awaitReceipt(t *testing.T, c *testbed.Collection, started *testbed.Reply) (receipt *testbed.Reply) {
	t.Helper()
	testbed.Until(t, "the erasure completes", func() bool {
		receipt = c.Get(c.Path + "/erasures/" + started.String("id")).Want(200)
		return receipt.String("status") == "completed"
	})
	return receipt
}

func TestAnErasedDocumentLeavesEveryStoreWhileSearchGoesOn(t *testing.T) {
	t.Parallel()
	bed, server := startWithEmbedder(t)
	c := bed.Account().Publish(staff).Publish([]testbed.M{{"id": "people/zebra", "text": "Badge zebra7731 was returned."}})
	source := c.Path + "/sources/" + corpus.Digest(corpus.Sum([]byte("Badge zebra7731 was returned.")))
	c.Get(source).Want(200)
	if holding := bed.TablesHolding("zebra"); len(holding) < 5 {
		t.Fatalf("the scan finds the text only in %v", holding)
	}

	bed.StopWorker()
	server.SetFault(inferencetest.Fault{Status: 503})
	started := c.Post(c.Path+"/erasures", testbed.M{"documentIds": []string{"people/zebra", "nobody"}}).Want(202).Has(testbed.M{"notFound": []string{"nobody"}})
	wantDocuments(c, "badge", "handbook")
	c.Get(source).Want(404)

	bed.StartWorker()
	awaitReceipt(t, c, started).Lacks("zebra").Has(testbed.M{
		"erased.documents": 1, "erased.contents": 2, "erased.sources": 2, "erased.worldEntries": 2, "erased.vectors": 2, "erased.indexes": 2,
	})
	if holding := bed.TablesHolding("zebra"); len(holding) > 0 {
		t.Errorf("the text is still in %v", holding)
	}
	wantDocuments(c, "badge", "handbook")
	server.SetFault(inferencetest.Fault{})
	wantDocuments(c.Activate(1), "badge", "handbook")
}

func TestErasedContentIsNotTakenAgain(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Publish(staff)
	manifest := c.Get(c.Path + "/documents").At("data")
	c.Post(c.Path+"/erasures", testbed.M{"documentIds": []string{}}).Want(400, "INVALID_REQUEST")
	c.Finish(c.Path+"/erasures", testbed.M{"documentIds": []string{"people/zebra"}})

	renamed := testbed.M{"id": "renamed", "text": staff[1]["text"], "metadata": testbed.M{"exported": "today"}}
	c.Post(c.Path+"/documents", testbed.M{"documents": []testbed.M{staff[0], staff[1], renamed}}).Want(200).
		Has(testbed.M{"erased": []string{"people/zebra", "renamed"}, "unchanged": 1})
	c.Post(c.Path+"/worlds", testbed.M{"manifest": manifest}).Want(200).Has(testbed.M{"erased": []string{"people/zebra"}})
	wantDocuments(c.Publish([]testbed.M{{"id": "people/zebra", "text": "A successor."}}), "successor", "people/zebra")

	c.Finish(c.Path+"/erasures", testbed.M{"documentIds": []string{"people/zebra", "handbook"}})
	c.Post(c.Path+"/search", testbed.M{"query": "badge"}).Want(409, "RETRIEVAL_RUN_NOT_FOUND").Has(testbed.M{"retrievalIndex.errorClass": "EMPTY_WORLD"})
}

func TestARunningCompileCannotBringTextBack(t *testing.T) {
	t.Parallel()
	bed, server := startWithEmbedder(t)
	c := bed.Account().Collection()
	server.SetFault(inferencetest.Fault{Times: 1, Delay: time.Second})
	c.Post(c.WorldPath(c.Snapshot(staff))+"/activate", nil).Want(202)
	testbed.Until(t, "the model has the text", func() bool { return server.Requests() > 0 })
	c.Finish(c.Path+"/erasures", testbed.M{"documentIds": []string{"people/zebra"}})
	testbed.Until(t, "the index can be searched", func() bool { return c.Get(c.Path).String("retrievalIndex.status") == "compiled" })

	wantDocuments(c, "badge", "handbook")
	var vectors int
	stores.Must(t, bed.DB.Raw(`SELECT count(*) FROM vectors`).Scan(&vectors).Error)
	if holding := bed.TablesHolding("zebra"); len(holding) > 0 || vectors != 1 {
		t.Errorf("the text is in %v, and there are %d vectors", holding, vectors)
	}
}

func TestAStreamOfErasuresDoesNotStarveACompile(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	notes := map[string]string{}
	for i := range 1000 {
		notes[fmt.Sprintf("note%04d", i)] = fmt.Sprintf("Badge holder%04d is on the list.", i)
	}
	c := bed.Account().Collection()
	c.Post(c.WorldPath(c.Snapshot(testbed.Documents(notes)))+"/activate", nil).Want(202)

	// There is no pause between erasures, so each assembly meets several.
	var first, last *testbed.Reply
	erased := 0
	for ; first == nil || c.Get(c.Path+"/erasures/"+first.String("id")).String("status") != "completed" ||
		c.Get(c.Path).String("retrievalIndex.status") != "compiled"; erased++ {
		if erased == len(notes)-1 {
			t.Fatal("no index was finished while erasures kept coming")
		}
		last = c.Post(c.Path+"/erasures", testbed.M{"documentIds": []string{fmt.Sprintf("note%04d", erased)}}).Want(202)
		first = cmp.Or(first, last)
		c.Post(c.Path+"/search", testbed.M{"query": fmt.Sprintf("holder%04d", erased)}).Lacks(fmt.Sprintf("note%04d", erased))
	}
	awaitReceipt(t, c, last)
	if holding := bed.TablesHolding(fmt.Sprintf("holder%04d", erased-1)); len(holding) > 0 {
		t.Errorf("the last text is still in %v", holding)
	}
	wantDocuments(c, "holder0999", "note0999")
}
