package handlers_test

import (
	"path/filepath"
	"strings"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/testbed"
)

var sealed = testbed.Documents(map[string]string{"ledger": "The marmalade ledger is sealed."})

func TestWithoutRedisAServerIsReadyAndSaysSo(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	bed.Operator.Anonymous().Get("/readyz").Want(200).Has(testbed.M{"redis": true})
	c := bed.Account().Publish(sealed)
	c.Client = c.On(bed.Replica(config.Environment{"REDIS_URL": "unix://" + filepath.Join(t.TempDir(), "none")}))
	c.Anonymous().Get("/readyz").Want(200).Has(testbed.M{"redis": false})
	c.Post(c.Path+"/search", testbed.M{"query": "ledger", "report": testbed.M{"datasetId": c.DatasetID}}).Want(200).Has(testbed.M{"report.created": true})
}

func TestAReplicaServesOnlyItsPart(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(sealed)
	for part, want := range map[string][2]int{"feedback": {200, 404}, "search": {404, 200}} {
		replica := c.On(bed.Replica(config.Environment{"RANKLOOP_SERVE": part}))
		replica.Get("/readyz").Want(200)
		replica.Get(c.DatasetPath() + "/retrieval-events").Want(want[0])
		replica.Post(c.Path+"/search", testbed.M{"query": "ledger"}).Want(want[1])
	}
}

func TestMetricsAppearAndHoldNoUsersText(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(sealed)
	c.Post(c.Path+"/search", testbed.M{"query": "marmalade"}).Want(200)
	c.Get("/api/v1/collections/marmalade?q=marmalade").Want(404)
	c.Do("MARMALADE", "/marmalade", nil).Want(404)
	metrics := bed.Operator.Get("/metrics").Want(200).Lacks("marmalade").Lacks("MARMALADE").Lacks(c.Account).Lacks(c.ID)
	for _, series := range []string{
		`rankloop_request_seconds_count{route="POST /api/v1/collections/:collection/search",status="200"}`,
		`rankloop_search_stage_seconds_count{stage="lexical"}`, `rankloop_search_degradations_total{stage="dense"}`,
		`rankloop_refusals_total{code="collection_not_found"}`, `rankloop_queue_age_seconds{lane="bulk"}`, `rankloop_jobs{lane="erasure",status="running"}`,
	} {
		if !strings.Contains(string(metrics.Body), series) {
			t.Errorf("there is no %s", series)
		}
	}
}
