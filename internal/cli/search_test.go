package cli

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"rankloop/internal/testbed/stores"
)

func TestSearchFiltersAndReports(t *testing.T) {
	u := newUser(t)
	u.run("search", "refunds").want(exitFailed, "no collection yet")
	u.run("sync", handbook(t), "--activate").want(0)
	u.run("search", "refunds").want(0, "Note: dense retrieval skipped", "five", "Forgot")
	u.run("search", "refunds", "-f", "team=billing").want(0, "five").lacks("Forgot")
	u.run("search", "refunds", "-f", "year=2021", "-f", "year=2022").want(0, "Forgot").lacks("five")
	u.run("search", "refunds", "-f", "year>2020", "-f", "year<=2021").want(0, "Forgot").lacks("five")
	u.run("search", "refunds", "-f", "year").want(exitUsage, "team=billing")
	u.run("search", "refunds", "--json").want(0, `"timingsMs"`)
	u.wantEvents(0)
	u.run("search", "refunds", "--report").want(0, "Reported as")
	u.wantEvents(1)

	u.run("sync", handbook(t), "-c", "second").want(0)
	u.run("search", "refunds").want(exitUsage, "handbook, second")
}

func TestAnExcerptIsWholeCharactersAroundAHighlight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		filler := rapid.StringOfN(rapid.RuneFrom([]rune("ab é密\n")), 0, 600, -1)
		before := filler.Draw(t, "before")
		text, highlights := before+"MATCH"+filler.Draw(t, "after"), [][2]int{{len(before), len(before) + 5}}
		from, to := excerpt(text, highlights)
		shown := highlight(text, highlights, from, to, func(s string) string { return "[" + s + "]" })
		if !utf8.ValidString(text[from:to]) || to-from > excerptBytes || !strings.Contains(shown, "[MATCH]") {
			t.Fatalf("%d-%d: %q", from, to, shown)
		}
	})
}

func TestMCPSearchGivesEvidence(t *testing.T) {
	u := newUser(t)
	u.run("sync", handbook(t), "--activate").want(0)
	u.run("sync", handbook(t), "-c", "private", "--activate").want(0)
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ended := make(chan int)
	args := []string{"--url", u.URL, "--key", u.WithScopes("collections:read").APIKey, "mcp", "-c", "handbook"}
	go func() { ended <- Run(t.Context(), args, serverIn, serverOut, io.Discard) }()
	host, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: clientIn, Writer: clientOut}, nil)
	stores.Must(t, err)
	use := func(tool string, arguments map[string]any) (text string, failed bool) {
		result, err := host.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
		stores.Must(t, err)
		return result.Content[0].(*mcp.TextContent).Text, result.IsError
	}

	text, _ := use("search", map[string]any{"query": "refunds", "filter": map[string]any{"team": "billing"}})
	var answer searchAnswer
	stores.Must(t, json.Unmarshal([]byte(text), &answer))
	best := answer.Results[0]
	source := u.Get("/api/v1/collections/handbook/sources/" + best.Evidence.Digest).Want(http.StatusOK).Body
	if best.DocumentID != "billing.md" || string(source[best.Evidence.Start:best.Evidence.End]) != best.Text {
		t.Errorf("%+v", best)
	}
	if text, _ := use("list_collections", nil); text != `{"collections":["handbook"]}` {
		t.Error(text)
	}
	if text, failed := use("search", map[string]any{"query": "refunds", "collection": "private"}); !failed {
		t.Errorf("another collection answered: %s", text)
	}
	stores.Must(t, host.Close())
	if code := <-ended; code != 0 {
		t.Errorf("exit code %d", code)
	}
}
