package search_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func cached(t *testing.T, bed *testbed.Bed) []string {
	paths, err := filepath.Glob(filepath.Join(bed.Server.CacheDir, "indexes", "*.index"))
	stores.Must(t, err)
	return paths
}

func findsPause(c *testbed.Collection) {
	ask(c, M{"query": "checkpoint"}).Want(200).Has(M{"results.0.documentId": "pause"})
}

func TestADamagedCopyIsFetchedAgain(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(help)
	var first sync.WaitGroup
	for range 8 {
		first.Go(func() { findsPause(c) })
	}
	first.Wait()
	path := cached(t, bed)[0]

	stores.Must(t, os.Truncate(path, 10))
	findsPause(c)

	whole, err := os.ReadFile(path)
	stores.Must(t, err)
	whole[len(whole)/2]++
	stores.Must(t, os.WriteFile(path, whole, 0o600))
	c.Client = c.On(bed.Replica(config.Environment{"RANKLOOP_CACHE_DIR": bed.Server.CacheDir}))
	findsPause(c)
}

func TestADamagedPieceIsRefusedAndRebuilt(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(help)
	bed.StopWorker()
	stores.Must(t, bed.DB.Exec("UPDATE blob_pieces SET data = set_byte(data, 40, get_byte(data, 40) # 1)").Error)
	ask(c, M{"query": "checkpoint"}).Want(409, "RETRIEVAL_RUN_NOT_FOUND").Has(M{"retrievalIndex.errorClass": "INDEX_CORRUPT"})
	bed.StartWorker()
	c.Post(c.Path+"/retrieval-index", nil).Want(200)
	findsPause(c)
}

func TestADiskThatFailsIsSaid(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(help)
	blocker := filepath.Join(bed.Server.CacheDir, "indexes")
	stores.Must(t, os.WriteFile(blocker, nil, 0o600))
	ask(c, M{"query": "checkpoint"}).Want(503, "INDEX_UNAVAILABLE")
	stores.Must(t, os.Remove(blocker))
	findsPause(c)
}

func TestErasedAndDeletedFilesLeaveEveryReplica(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	replica := bed.Replica()
	c := bed.Account().Publish(help)
	c.Client = c.On(replica)
	findsPause(c)
	before := cached(t, replica)[0]
	c.Finish(c.Path+"/erasures", M{"documentIds": []string{"keys"}})
	testbed.Until(t, "the file with the erased text has gone", func() bool {
		_, err := os.Stat(before)
		return os.IsNotExist(err)
	})
	findsPause(c)
	c.Delete(c.Path).Want(204)
	testbed.Until(t, "the cache is empty", func() bool { return len(cached(t, replica)) == 0 })
}
