package handlers_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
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

func TestADiskThatTakesNoIndexShowsInReadiness(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish(sealed)
	notAFolder := filepath.Join(t.TempDir(), "cache")
	stores.Must(t, os.WriteFile(notAFolder, nil, 0o600))
	replica := c.On(bed.Replica(config.Environment{"RANKLOOP_CACHE_DIR": notAFolder}))
	replica.Post(c.Path+"/search", testbed.M{"query": "ledger"}).Want(503, "INDEX_UNAVAILABLE")
	replica.Get("/readyz").Want(200).Has(testbed.M{"index_cache": false})
	c.Post(c.Path+"/search", testbed.M{"query": "ledger"}).Want(200)
	c.Get("/readyz").Want(200).Has(testbed.M{"index_cache": true})
}

func TestMetricsOutlastPostgresForThoseWhoScrapedBefore(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	line := stores.NewLine(t, bed.Server.DatabaseURL)
	replica := bed.Replica(config.Environment{"DATABASE_URL": line.URL})
	scraper, newcomer, tenant := replica.Operator, replica.Operator.WithScopes("account:manage"), bed.Account().On(replica)
	key := scraper.Post("/api/v1/keys", testbed.M{"name": "revoked"})
	revoked := *scraper
	revoked.APIKey = key.String("api_key")
	revoked.Get("/metrics").Want(200)
	scraper.Delete("/api/v1/keys/" + key.String("id")).Want(204)
	revoked.Get("/metrics").Want(401)
	tenant.Get("/metrics").Want(403)
	scraper.Get("/metrics").Want(200).Lacks("rankloop_postgres_up 0")

	line.Cut()
	pool, err := replica.DB.DB()
	stores.Must(t, err)
	pool.SetMaxIdleConns(0)
	if metrics := scraper.Get("/metrics").Want(200); !strings.Contains(string(metrics.Body), "rankloop_postgres_up 0") {
		t.Error("the metrics hide the outage")
	}
	scraper.Get("/api/v1/admin/accounts").Want(503)
	for _, other := range []*testbed.Client{newcomer, tenant, &revoked} {
		other.Get("/metrics").Want(503)
	}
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
