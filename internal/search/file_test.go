package search_test

import (
	"os"
	"testing"
	"time"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func TestACopyCutShortUnderASearchIsFetchedAgain(t *testing.T) {
	t.Parallel()
	model := inferencetest.NewServer()
	defer model.Close()
	bed := testbed.Start(t, config.Environment{"RANKLOOP_EMBEDDER": model.URL})
	c := bed.Account().Publish(help)
	findsPause(c)

	before, searched := model.Requests(), make(chan struct{})
	model.SetFault(inferencetest.Fault{Delay: time.Second, Times: 1})
	go func() {
		defer close(searched)
		ask(c, M{"query": "checkpoint resume"}).Want(200).Has(M{"results.0.documentId": "pause"})
	}()
	testbed.Until(t, "the search waits for the model", func() bool { return model.Requests() > before })
	stores.Must(t, os.Truncate(cached(t, bed)[0], 0))
	<-searched
}
