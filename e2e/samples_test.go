package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// The manual's samples of settings, files and answers, given to what reads or writes them.

type M = testbed.M

func modelService(t *testing.T) *inferencetest.Server {
	service := inferencetest.NewServer()
	t.Cleanup(service.Close)
	return service
}

// publish makes a collection with the id that an example names.
func publish(owner *testbed.Client, id string, texts map[string]string) *testbed.Collection {
	owner.Post("/api/v1/collections", M{"id": id}).Want(http.StatusCreated)
	return (&testbed.Collection{Client: owner, ID: id, Path: "/api/v1/collections/" + id}).Publish(testbed.Documents(texts))
}

func mcpSettings(t *testing.T, blocks []*block) {
	var settings struct {
		Servers map[string]struct {
			Command string   `json:"command"`
			Args    []string `json:"args"`
		} `json:"mcpServers"`
	}
	stores.Must(t, json.Unmarshal([]byte(blocks[0].text(t)), &settings, json.RejectUnknownMembers(true)))
	owner := testbed.Start(t).Operator
	publish(owner, "handbook", map[string]string{"refunds": "Refunds take five days."})

	server := settings.Servers["rankloop"]
	cmd := newShell(t).as(owner).command(`exec "$0" "$@"`)
	cmd.Args = append(append(cmd.Args, server.Command), server.Args...)
	host, err := mcp.NewClient(&mcp.Implementation{Name: "host"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	stores.Must(t, err)
	defer host.Close()
	result, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: "search", Arguments: M{"query": "refund"}})
	stores.Must(t, err)
	if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, "Refunds take five days.") {
		t.Error(text)
	}
}

func csvUpload(t *testing.T, blocks []*block) {
	c := testbed.Start(t).Operator.Collection()
	c.Post(c.Path+"/documents", blocks[0].text(t), "Content-Type", "text/csv").Want(http.StatusOK)
	c.Activate(c.Post(c.Path+"/worlds", nil).Want(http.StatusCreated).Int("version"))
	c.Post(c.Path+"/search", M{"query": "resume"}).Want(http.StatusOK).
		Has(M{"results.0.documentId": "pause", "results.0.title": "Pausing a run", "results.0.metadata": M{"team": "ops"}})
}

var origin = regexp.MustCompile(`https?://[^/\s]+`)

// httpModels keeps the samples' paths, and puts a stand-in in place of every host.
func httpModels(t *testing.T, blocks []*block) {
	var asked sync.Map
	service := modelService(t).Config.Handler
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Authorization")), true)
		http.StripPrefix(path.Dir(r.URL.Path), service).ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	settings := config.Environment{}
	for line := range strings.Lines(origin.ReplaceAllString(blocks[0].text(t)+blocks[1].text(t), front.URL)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[name] = value
	}

	c := testbed.Start(t, settings).Operator.Publish(testbed.Documents(map[string]string{"a": "Refunds take days.", "b": "Refunds go to the card."}))
	c.Post(c.Path+"/search", M{"query": "refunds"}).Want(http.StatusOK).Has(M{"degradations": []string{}})
	c.Post("/api/openai/v1/embeddings", M{"model": settings["RANKLOOP_BACKEND_0_MODEL"], "input": "refunds"}).Want(http.StatusOK)
	for _, request := range []string{"/v1/embeddings", "/v2/rerank Bearer " + settings["RANKLOOP_RERANKER_KEY"]} {
		if _, ok := asked.Load(request); !ok {
			t.Errorf("no request was %q", request)
		}
	}
}

// searchAnswer compares the sample with the answer to the page's own request.
func searchAnswer(t *testing.T, blocks []*block) {
	service := modelService(t)
	owner := testbed.Start(t, config.Environment{"RANKLOOP_EMBEDDER": service.URL, "RANKLOOP_RERANKER": service.URL}).Operator
	printed := newShell(t).as(owner).run(section(t, "docs/search.md", "Search")[0].code, "\n{")
	_, members, _ := strings.Cut(printed, "\n{")
	var sample, answer M
	stores.Must(t, json.Unmarshal([]byte(blocks[0].text(t)), &sample))
	stores.Must(t, json.Unmarshal([]byte("{"+members), &answer))
	// No two searches take the same time.
	if answer["timingsMs"] != nil {
		answer["timingsMs"] = sample["timingsMs"]
	}
	if !resembles(sample, answer) {
		t.Errorf("the sample is not like the answer:\n%s", printed)
	}
}

// resembles is equality of JSON values, in which a sample's text may end in "…".
func resembles(sample, value any) bool {
	switch sample := sample.(type) {
	case M:
		members, ok := value.(M)
		return ok && maps.EqualFunc(sample, members, resembles)
	case []any:
		items, ok := value.([]any)
		return ok && slices.EqualFunc(sample, items, resembles)
	case string:
		text, ok := value.(string)
		start, cut := strings.CutSuffix(sample, "…")
		return ok && (text == sample || cut && strings.HasPrefix(text, start))
	}
	return sample == value
}
