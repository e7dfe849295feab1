package app_test

import (
	"errors"
	"flag"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"rankloop/internal/config"
	"rankloop/internal/index"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/local"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

var write = flag.String("fixture", "", "first write this version's data to testdata/NAME, which must be new")

type M = testbed.M

const (
	manual  = "/api/v1/collections/manual"
	refunds = "Refunds take thirty days."
)

// emptyDatabase is a whole one, as a dump names its schema.
func emptyDatabase(t *testing.T) string {
	server, name := stores.Database(t), strings.ReplaceAll(testbed.Fresh("fixture"), "-", "_")
	stores.Must(t, server.Exec("CREATE DATABASE "+name+" TEMPLATE template0").Error)
	t.Cleanup(func() { stores.Must(t, server.Exec("DROP DATABASE "+name+" WITH (FORCE)").Error) })
	address, err := url.Parse(os.Getenv("RANKLOOP_TEST_DATABASE_URL"))
	stores.Must(t, err)
	address.Path = "/" + name
	return address.String()
}

func startOn(t *testing.T, database string) *testbed.Bed {
	model := inferencetest.NewServer()
	t.Cleanup(model.Close)
	return testbed.Start(t, config.Environment{"DATABASE_URL": database, "RANKLOOP_EMBEDDER": model.URL, "RANKLOOP_RERANKER": model.URL})
}

func writeFixture(t *testing.T, dir string) {
	stores.Must(t, os.MkdirAll("testdata", 0o755))
	stores.Must(t, os.Mkdir(dir, 0o755))
	database := emptyDatabase(t)
	bed := startOn(t, database)
	c := &testbed.Collection{Client: bed.Account(), Path: manual}
	c.Post("/api/v1/collections", M{"id": "manual"}).Want(201)
	c.Publish(testbed.Documents(map[string]string{"refunds": refunds, "travel": "Book trains early.", "leave": "Ask for leave a month ahead."}))
	c.Post(c.DatasetPath()+"/retrieval-events", M{"event_id": "first", "model": "default", "query": "money back", "results": []M{
		{"rank": 1, "text": "Book trains early."}, {"rank": 2, "text": refunds},
	}}).Want(201)
	c.Post(c.DatasetPath()+"/retrieval-events/first/promote", M{"expected_revision": 1, "kept_ranks": []int{2}, "negative_mode": "auto"}).Want(200)
	tuning := c.Finish(manual+"/tunings", M{"datasetId": c.DatasetID}).String("id")
	c.Post(manual+"/tunings/"+tuning+"/activate", M{"force": true}).Want(200)
	c.Post(manual+"/search", M{"query": "refunds"}).Want(200)
	bed.StopWorker()

	cached, err := filepath.Glob(filepath.Join(bed.Server.CacheDir, "indexes", "*.index"))
	stores.Must(t, err)
	file, errFile := os.ReadFile(cached[0])
	c.URL = ""
	credentials, errCredentials := json.Marshal(c.Credentials)
	stores.Must(t, errors.Join(errFile, errCredentials, os.WriteFile(filepath.Join(dir, "manual.index"), file, 0o644),
		os.WriteFile(filepath.Join(dir, "credentials.json"), credentials, 0o644), local.External(database).Backup(t.Context(), filepath.Join(dir, "rankloop.dump"))))
}

// Each folder of testdata holds what one version left behind. Never change one: make the code open it.
func TestEveryVersionsDataOpens(t *testing.T) {
	t.Parallel()
	if *write != "" {
		writeFixture(t, filepath.Join("testdata", *write))
	}
	versions, err := os.ReadDir("testdata")
	stores.Must(t, err)
	for _, version := range versions {
		dir := filepath.Join("testdata", version.Name())
		t.Run(version.Name()+"/dump", func(t *testing.T) { opensDump(t, dir) })
		t.Run(version.Name()+"/index", func(t *testing.T) { opensIndex(t, dir) })
	}
}

func opensDump(t *testing.T, dir string) {
	database := emptyDatabase(t)
	stores.Must(t, local.External(database).Restore(t.Context(), filepath.Join(dir, "rankloop.dump")))
	bed := startOn(t, database)
	c := *bed.Operator
	credentials, err := os.ReadFile(filepath.Join(dir, "credentials.json"))
	stores.Must(t, errors.Join(err, json.Unmarshal(credentials, &c.Credentials)))

	c.SignedIn().Get(c.DatasetPath() + "/retrieval-events/first").Want(200).Has(M{"state": "promoted", "query": "money back"})
	c.Get(c.DatasetPath() + "/examples").Want(200).Has(M{"data.*.positive": []string{refunds}})
	c.Get(c.DatasetPath() + "/retrieval-settings").Want(200).Has(M{"workflow.promoted_events": 1})
	// An index of an older profile is compiled again here.
	c.Post(manual+"/retrieval-index", nil).Want(200)
	tuning := c.Get(manual + "/tunings").Want(200).String("data.0.id")
	// Only the tuning connects these words with the passage.
	c.Post(manual+"/search", M{"query": "money back"}).Want(200).Has(M{"results.0.text": refunds, "tuningId": tuning, "degradations": []string{}})
}

func opensIndex(t *testing.T, dir string) {
	file, err := os.ReadFile(filepath.Join(dir, "manual.index"))
	stores.Must(t, err)
	opened, err := index.Open(file)
	stores.Must(t, err)
	if info := opened.Info(); info.Vectors != 3 || opened.Region(1).Text != refunds || opened.Document(opened.DocumentOf(1)).ID != "refunds" {
		t.Errorf("it holds %+v, with %+v", info, opened.Region(1))
	}
}
