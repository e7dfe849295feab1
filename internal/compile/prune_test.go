package compile_test

import (
	"testing"

	"gorm.io/gorm"

	"rankloop/internal/compile"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
	"rankloop/models"
)

func TestATrialNeverServesAndIsPruned(t *testing.T) {
	t.Parallel()
	server, env := embedder(t)
	bed := testbed.Start(t, env)
	bed.StopWorker()
	switches := make(chan int, 10)
	bed.Compile.OnSwitch(func(_ *gorm.DB, c *models.Collection, _ models.Run) error { switches <- c.ActiveVersion; return nil })
	bed.StartWorker()
	c := bed.Account().Publish(policy("thirty"))
	candidate := c.Snapshot(policy("ninety"))
	var row models.Collection
	stores.Must(t, bed.DB.Take(&row).Error)

	var trial compile.Trial
	testbed.Until(t, "the trial is compiled", func() bool {
		var err error
		trial, err = bed.Compile.Trial(t.Context(), row.ID, candidate, row.ModelRevisionID)
		stores.Must(t, err)
		return trial.Status != models.RunCompiling
	})
	if trial.Status != models.RunCompiled || trial.File.Size == 0 || trial.Space.ID == 0 || len(switches) != 1 {
		t.Fatalf("got %+v after %d switches", trial, len(switches))
	}
	search(c, "refunds").Want(200).Has(M{"world.version": 1})
	statuses(c, "candidate", "active")

	stores.Must(t, bed.DB.Exec(`UPDATE runs SET updated_at = now() - interval '2 days'`).Error)
	stores.Must(t, bed.DB.Exec(`UPDATE embedders SET used_at = now() - interval '2 days', pruned_at = now() - interval '2 days'`).Error)
	_, err := bed.Compile.Prune(t.Context())
	stores.Must(t, err)
	wantCount(t, bed, "blobs", 1)
	c.Activate(candidate)
	if n := len(server.Texts()); n != 2 || len(switches) != 2 {
		t.Fatalf("%d texts were embedded, and the hook ran %d times; want 2 of each", n, len(switches))
	}
}

func TestDeletingACollectionLeavesNothingOfIt(t *testing.T) {
	t.Parallel()
	_, env := embedder(t)
	bed := testbed.Start(t, env)
	api := bed.Account()
	kept, gone := api.Publish(filler(2)), api.Publish(filler(5))
	bed.StopWorker()
	gone.Post(gone.WorldPath(gone.Snapshot(filler(6)))+"/activate", nil).Want(202)
	gone.Delete(gone.Path).Want(204)
	gone.Get(gone.Path).Want(404, "COLLECTION_NOT_FOUND")
	api.Get("/v1/collections").Want(200).Has(M{"data.*.id": []string{kept.ID}, "totalCount": 1})
	for from, n := range map[string]int{"contents": 2, "extractions": 2, "vectors": 2, "blobs": 1, "jobs WHERE status = 'queued'": 0} {
		wantCount(t, bed, from, n)
	}
}
