package compile_test

import (
	"fmt"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

// byHand leaves rebuilds to the test, which calls the pass.
var byHand = config.Environment{"RANKLOOP_REBUILD_EVERY": "1h"}

func policy(days string) []M { return []M{{"id": "policy", "text": "Refunds take " + days + " days."}} }

func filler(n int) (documents []M) {
	for i := range n {
		documents = append(documents, M{"id": fmt.Sprintf("d%04d", i), "text": fmt.Sprintf("This is the note about topic%d.", i)})
	}
	return documents
}

func embedder(t *testing.T) (*inferencetest.Server, config.Environment) {
	t.Helper()
	server := inferencetest.NewServer()
	t.Cleanup(server.Close)
	return server, config.Environment{"RANKLOOP_EMBEDDER": server.URL}
}

func search(c *testbed.Collection, query string) *testbed.Reply {
	return c.Post(c.Path+"/search", M{"query": query, "sources": []string{"lexical"}, "rerank": false})
}

func statuses(c *testbed.Collection, newestFirst ...string) {
	c.Get(c.Path + "/worlds").Want(200).Has(M{"data.*.status": newestFirst})
}

func count(t *testing.T, bed *testbed.Bed, from string) (n int) {
	t.Helper()
	stores.Must(t, bed.DB.Raw("SELECT count(*) FROM "+from).Scan(&n).Error)
	return n
}

func wantCount(t *testing.T, bed *testbed.Bed, from string, want int) {
	t.Helper()
	if got := count(t, bed, from); got != want {
		t.Fatalf("%s: %d rows, want %d", from, got, want)
	}
}

func pass(t *testing.T, bed *testbed.Bed, wantDue int) {
	t.Helper()
	due, err := bed.Compile.RebuildDue(t.Context())
	if err != nil || due != wantDue {
		t.Fatalf("%d indexes were due, want %d: %v", due, wantDue, err)
	}
}
