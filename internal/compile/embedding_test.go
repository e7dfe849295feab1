package compile_test

import (
	"slices"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
)

func TestOnlyNewTextIsEmbedded(t *testing.T) {
	t.Parallel()
	server, env := embedder(t)
	bed := testbed.Start(t, env)
	bed.StartWorker()
	c := bed.Account().Publish(append(filler(100), M{"id": "twin", "text": "This is the note about topic7."}))
	if n := len(server.Texts()); n != 100 {
		t.Fatalf("%d texts were embedded, want 100", n)
	}
	c.Publish([]M{{"id": "d0003", "text": "Edited."}}).Publish([]M{{"id": "d0004", "text": "This is the note about topic4.", "metadata": M{"a": 1}}}).Activate(1)
	if fresh := server.Texts()[100:]; !slices.Equal(fresh, []string{"Edited."}) {
		t.Fatalf("two edits and a rollback embedded %q", fresh)
	}
	c.Post(c.Path+"/search", M{"query": "topic42", "sources": []string{"dense"}, "rerank": false}).Want(200).
		Has(M{"results.0.documentId": "d0042", "degradations": []string{}})

	// A workspace learns nothing of another's texts from how long its compile takes.
	before := len(server.Texts())
	bed.Account().Publish(filler(3))
	if n := len(server.Texts()) - before; n != 3 {
		t.Fatalf("another workspace embedded %d texts, want 3", n)
	}
}

func TestACompileResumesAfterAnOutageAndARestart(t *testing.T) {
	t.Parallel()
	server, env := embedder(t)
	bed := testbed.Start(t, env)
	c := bed.Account().Publish(policy("thirty"))
	server.SetFault(inferencetest.Fault{After: 3, Status: 503})
	c.Post(c.WorldPath(c.Snapshot(filler(6*32)))+"/activate", nil).Want(202)
	testbed.Until(t, "the batches that got through are counted", func() bool {
		world, sent := c.Get(c.WorldPath(2)).Want(200), len(server.Texts())
		return world.String("progress.stage") == "embedding" && sent == 1+3*32 && world.Int("progress.done") == sent
	})
	c.Get(c.WorldPath(2)).Has(M{"progress.total": 193})
	bed.StopWorker()
	search(c, "refunds").Want(200).Has(M{"world.version": 1})

	server.SetFault(inferencetest.Fault{})
	bed.StartWorker()
	c.Settled().Has(M{"activeVersion": 2, "retrievalIndex.profile.embedder.dimensions": inferencetest.Dimensions})
	wantCount(t, bed, "vectors", 193)
	if n := len(server.Texts()); n != 193 {
		t.Fatalf("%d texts were embedded for 193 regions", n)
	}
}

func TestAnEmbedderThatFailsNeverYieldsAnIndexWithoutVectors(t *testing.T) {
	t.Parallel()
	for class, fault := range map[string]inferencetest.Fault{
		"EMBEDDER_UNAVAILABLE": {Status: 401},
		"EMBEDDER_BAD_REPLY":   {Times: 100, DropOne: true},
	} {
		t.Run(class, func(t *testing.T) {
			t.Parallel()
			server, env := embedder(t)
			server.SetFault(fault)
			bed := testbed.Start(t, env, config.Environment{"RANKLOOP_JOB_LEASE": "2s", "RANKLOOP_REBUILD_EVERY": "1s"})
			c := bed.Account().Collection()
			c.Post(c.WorldPath(c.Snapshot(filler(3)))+"/activate", nil).Want(202)
			c.Settled().Has(M{"retrievalIndex.status": "failed", "retrievalIndex.errorClass": class})
			wantCount(t, bed, "blobs", 0)

			server.SetFault(inferencetest.Fault{})
			testbed.Until(t, "the schedule has rebuilt it", func() bool { return search(c, "topic1").Status == 200 })
			wantCount(t, bed, "vectors", 3)
		})
	}
}

func TestChangingTheModelCompilesAndThenSwitches(t *testing.T) {
	t.Parallel()
	_, env := embedder(t)
	bed := testbed.Start(t, env)
	api := bed.Account()
	c, models := api.Publish(policy("thirty")), api.ProjectPath()+"/models"
	api.Post(models, M{"slug": "plain"}).Want(201)
	c.Patch(c.Path, M{"model": "plain", "modelRevision": 2}).Want(404, "MODEL_NOT_FOUND")
	c.Patch(c.Path, M{"language": "?"}).Want(400, "INVALID_REQUEST").Has(M{"field": "language"})

	bed.StopWorker()
	c.Patch(c.Path, M{"model": "plain"}).Want(202).Has(M{"model.slug": "default", "change.model.slug": "plain"})
	api.Delete(models+"/plain").Want(409, "model_in_use")
	api.Delete(models+"/default").Want(409, "model_in_use")
	bed.StartWorker()
	c.Settled().Has(M{"model.slug": "plain", "retrievalIndex.profile.embedder": nil, "retrievalIndex.profile.noVectors": "no embedder configured"})

	api.Post(models+"/plain/revisions", M{"backend": "default"}).Want(201)
	c.Get(c.Path).Has(M{"model.revision": 1})
	api.Delete(models + "/default").Want(204)
	c.Patch(c.Path, M{"modelRevision": 2}).Want(202)
	c.Settled().Has(M{"model.revision": 2, "retrievalIndex.profile.embedder.dimensions": inferencetest.Dimensions})

	bed.Operator.Delete("/api/v1/admin/accounts/" + api.Account).Want(204)
	for _, table := range []string{"collections", "contents", "extractions", "runs", "blob_pieces", "vectors"} {
		wantCount(t, bed, table, 0)
	}
}
