package compile_test

import (
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func TestRebuildSaysWhatItReached(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, byHand)
	c := bed.Account().Collection()
	rebuild := c.Path + "/retrieval-index"
	version := c.Snapshot([]M{{"id": "blank", "text": ""}})
	c.Post(rebuild, nil).Want(409, "WORLD_NOT_ACTIVATED")

	bed.StopWorker()
	c.Post(c.WorldPath(version)+"/activate", M{"expectedActiveVersion": nil}).Want(202)
	hasty := c.On(bed.Replica(config.Environment{"RANKLOOP_REBUILD_WAIT": "10ms"}))
	late := hasty.Post(rebuild, nil).Want(503, "RETRIEVAL_INDEX_NOT_COMPILED").Has(M{"retrievalIndex.errorClass": "STILL_COMPILING"})
	if late.Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}

	bed.StartWorker()
	c.Post(rebuild, nil).Want(503, "RETRIEVAL_INDEX_NOT_COMPILED").Has(M{"retrievalIndex.errorClass": "EMPTY_WORLD"})
	stores.Must(t, bed.DB.Exec("UPDATE runs SET updated_at = now() - interval '1 day'").Error)
	pass(t, bed, 0)
	c.Publish(policy("thirty")).Post(rebuild, nil).Want(200).Has(M{"alreadyCompiled": true})
}

func TestADamagedOrLostFileIsRebuilt(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, byHand)
	c := bed.Account().Publish(policy("thirty"))
	stores.Must(t, bed.DB.Exec("UPDATE blob_pieces SET data = set_byte(data, 20, 255 - get_byte(data, 20))").Error)
	search(c, "refunds").Want(409, "RETRIEVAL_RUN_NOT_FOUND").Has(M{"retrievalIndex.errorClass": "INDEX_CORRUPT"})
	c.Post(c.Path+"/retrieval-index", nil).Want(200).Has(M{"alreadyCompiled": false})
	search(c, "refunds").Want(200)

	stores.Must(t, bed.DB.Exec("DELETE FROM blobs").Error)
	c.Get(c.Path).Has(M{"retrievalIndex.status": "missing"})
	pass(t, bed, 1)
	c.Settled()
	search(c, "refunds").Want(200).Has(M{"results.0.documentId": "policy"})
	pass(t, bed, 0)
}

func TestAProfileThatCannotBeServedIsRefusedAndRebuilt(t *testing.T) {
	t.Parallel()
	server, env := embedder(t)
	bed := testbed.Start(t, env, byHand)
	c := bed.Account().Publish(policy("thirty"))
	stores.Must(t, bed.DB.Exec(`UPDATE runs SET profile = jsonb_set(profile::jsonb, '{format}', '0')`).Error)
	search(c, "refunds").Want(409, "RETRIEVAL_PROFILE_NOT_FOUND")
	pass(t, bed, 1)
	c.Settled().Has(M{"retrievalIndex.status": "compiled"})

	// An embedder that is down only degrades.
	server.SetFault(inferencetest.Fault{Status: 401})
	c.On(bed.Replica()).Post(c.Path+"/search", M{"query": "refunds"}).Want(200).Has(M{"results.0.ranks.dense": nil})

	server.SetFault(inferencetest.Fault{})
	server.Swap("tuned")
	restarted := c.On(bed.Replica())
	restarted.Post(c.Path+"/search", M{"query": "refunds"}).Want(409, "RETRIEVAL_PROFILE_NOT_FOUND").Has(M{"retrievalIndex.errorClass": "PROFILE_NOT_SERVABLE"})
	restarted.Post(c.Path+"/retrieval-index", nil).Want(200).Has(M{"alreadyCompiled": false})
	restarted.Post(c.Path+"/search", M{"query": "refunds"}).Want(200).Has(M{"results.0.ranks.dense": 1})
	wantCount(t, bed, "vectors", 2)
}

func TestAnIndexGetsVectorsOnceThereIsAnEmbedder(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, byHand)
	c := bed.Account().Publish(policy("thirty"))
	pass(t, bed, 0)
	bed.StopWorker()

	_, env := embedder(t)
	upgraded := bed.Replica(env)
	pass(t, upgraded, 1)
	search(c, "refunds").Want(200)
	upgraded.StartWorker()
	testbed.Until(t, "the index has vectors", func() bool { return c.Get(c.Path).At("retrievalIndex.profile.embedder") != nil })
	wantCount(t, bed, "blobs", 1)
	pass(t, upgraded, 0)
	pass(t, bed, 0)
}
