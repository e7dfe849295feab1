package cli

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func searches(n int) string {
	var log strings.Builder
	for i := range n {
		fmt.Fprintf(&log, `{"query": "question %d", "results": ["one", "two"]}`+"\n", i)
	}
	return log.String()
}

func (u *user) setLimits(group string, limits testbed.M) {
	path := u.DatasetPath() + "/retrieval-settings"
	u.Patch(path, testbed.M{"expected_revision": u.Get(path).Int("revision"), group: limits}).Want(http.StatusOK)
}

func (u *user) wantEvents(n int) {
	u.t.Helper()
	if got := u.Get(u.DatasetPath() + "/retrieval-events").Int("total_count"); got != n {
		u.t.Fatalf("%d events are stored, want %d", got, n)
	}
}

func TestReportNamesBadLinesAndIsSafeToRepeat(t *testing.T) {
	u := newUser(t)
	log := "\uFEFF" + strings.Join([]string{
		`{"event_id": "first", "query": "full", "results": [{"rank": 1, "text": "one", "metadata": {"score": null}}]}`,
		``,
		`{"query": "cut off`,
		`{"query": " ", "results": ["one"]}`,
		`{"query": "twice", "results": ["one"]}`,
		`{"query": "twice", "results": ["one"]}`,
		`{"event_id": "first", "query": "a private matter", "results": ["one"]}`,
		`{"query": "a", "model": "unknown", "results": ["one"]}`,
		`{"query": "b", "model": "unknown", "results": ["one"]}`,
		`{"query": "ranks", "results": [{"rank": 2, "text": "one"}]}`,
		`{"query": "long", "results": ["` + strings.Repeat("x", 2<<20) + `"]}`,
	}, "\r\n") + "\r\n" + searches(120)

	first := u.pipe(log, "report", "-", "--json").want(exitFailed, "line 4: query: ").lacks("private")
	var score backfill
	first.into(&score)
	var lines []int
	for _, refused := range score.Refused {
		lines = append(lines, refused.Line)
	}
	if score.Created != 123 || !slices.Equal(lines, []int{3, 4, 7, 8, 9, 10, 11}) {
		t.Fatalf("%+v", score)
	}
	u.pipe(log+searches(1), "report", "-").want(exitFailed, "1 new, 123 reported before, 7 refused")
	u.wantEvents(124)
}

func TestReportKnowsALogWithItsAccentsSpeltApart(t *testing.T) {
	u := newUser(t)
	u.pipe(`{"query": "caf\u00e9", "results": ["one"]}`, "report", "-").want(0, "1 new")
	u.pipe(`{"query": "cafe\u0301", "results": ["one"]}`, "report", "-").want(0, "0 new, 1 reported before")
}

func TestReportFillsBatchesByBytes(t *testing.T) {
	u := newUser(t)
	text := `"` + strings.Repeat("<&>", 10_000) + `"`
	line := `{"query": "long", "results": [` + strings.Join(slices.Repeat([]string{text}, 4), ",") + "]}\n"
	u.pipe(strings.Repeat(line, 12), "report", "-").want(0, "12 new")
}

func TestReportStopsAtAFullDatasetAndResumes(t *testing.T) {
	u := newUser(t)
	u.setLimits("storage", testbed.M{"max_retained_events": 57})
	u.pipe(searches(70), "report", "-").want(exitFailed, "57 new", "stopped at line 58", "the dataset is full")
	u.setLimits("storage", testbed.M{"max_retained_events": 100})
	u.pipe(searches(70), "report", "-").want(0, "13 new, 57 reported before")
}

// The real limit would take a minute to lapse, so a proxy plays it.
func TestReportWaitsOutLimitsAndOutages(t *testing.T) {
	u := newUser(t)
	proxy := u.proxy(func(w http.ResponseWriter, _ *http.Request, nthPost int) bool {
		switch nthPost {
		case 2:
			w.Header().Set("Retry-After", "1")
			http.Error(w, `{"detail": {"code": "retrieval_ingest_rate_limited"}}`, http.StatusTooManyRequests)
		case 3:
			http.Error(w, "restarting", http.StatusBadGateway)
		}
		return nthPost == 2 || nthPost == 3
	})
	u.pipe(searches(70), "--url", proxy, "--key", u.APIKey, "report", "-").want(0, "70 new")
	u.wantEvents(70)
}

func TestTimesAsLogsSpellThem(t *testing.T) {
	for _, text := range []string{"2026-09-17T14:02:11.5Z", "2026-09-17 16:02:11.5+02:00", "2026-09-17T16:02:11,5+0200", "2026-09-17 14:02:11.500+00", "2026-09-17 09:02:11.5 -0500"} {
		if got := rfc3339(text); got != "2026-09-17T14:02:11.5Z" {
			t.Errorf("%s became %s", text, got)
		}
	}
	if got := rfc3339("2026-09-17 14:02:11"); got != "2026-09-17 14:02:11" {
		t.Errorf("a zone was guessed: %s", got)
	}
}

func TestIDsAreDistinctAndLastAsALogGrows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.StringMatching(`\{"query": "[ab]", "results": \["[cd]"\]\}\r?\n`)).Draw(t, "lines")
		events := func(lines []string) (all []string) {
			for search, err := range readSearchLog(strings.NewReader(strings.Join(lines, "")), "default") {
				if err != nil || search.fault != nil {
					t.Fatal(err, search.fault)
				}
				all = append(all, string(search.event))
			}
			return all
		}
		whole, n := events(lines), rapid.IntRange(0, len(lines)).Draw(t, "so far")
		if !slices.Equal(events(lines[:n]), whole[:n]) || len(slices.Compact(slices.Sorted(slices.Values(whole)))) != len(lines) {
			t.Fatal(whole)
		}
	})
}

func TestImportAndExport(t *testing.T) {
	u := newUser(t)
	dir := write(t, t.TempDir(), "pairs.CSV", "anchor;positive\n=1+1;two\nreset;Choose Forgot password.\n", "bad.jsonl", `{"anchor": "a", "positive": "b"}`+"\n{}\n")
	u.run("import", filepath.Join(dir, "pairs.CSV")).want(0, "2 pairs added")
	u.run("import", filepath.Join(dir, "bad.jsonl")).want(exitFailed, "ine 2")
	u.run("import", filepath.Join(dir, "pairs.xlsx")).want(exitUsage, "--format")

	out := filepath.Join(dir, "out.csv")
	u.run("export", "-o", out).want(0, "Wrote")
	u.run("import", out).want(0, "0 pairs added, 2 there already")
	lines := u.run("export").want(0, `"=1+1"`).out
	u.pipe(lines, "import", "-", "--format", "jsonl").want(0, "2 there already")

	before, err := os.ReadFile(out)
	stores.Must(t, err)
	breaksOff := u.proxy(func(w http.ResponseWriter, r *http.Request, _ int) bool {
		if !strings.HasSuffix(r.URL.Path, "/export") {
			return false
		}
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte("anchor"))
		return true
	})
	u.run("--url", breaksOff, "--key", u.APIKey, "export", "-o", out).want(exitFailed, "broke off")
	if after, _ := os.ReadFile(out); string(after) != string(before) {
		t.Errorf("the earlier export became %q", after)
	}
}

func TestSeveralDatasetsNeedAChoice(t *testing.T) {
	u := newUser(t)
	second := fmt.Sprint(u.Post(u.ProjectPath()+"/datasets", testbed.M{"name": "second"}).Want(http.StatusCreated).Int("id"))
	u.run("datasets").want(0, "second")
	u.pipe(searches(1), "--url", u.URL, "--key", u.APIKey, "report", "-").want(exitUsage, "with -d", "second")
	u.pipe(searches(2), "report", "-", "-d", second).want(0, "2 new")
	u.pipe(searches(1), "report", "-").want(0, "1 new")
	u.wantEvents(1)
}

func TestEraseEvents(t *testing.T) {
	u := newUser(t)
	u.pipe(searches(12), "report", "-").want(0)
	u.run("erase", "events", "--yes").want(exitUsage, "say which")
	u.run("erase", "events", "--containing", "question 1").want(exitUsage, "add --yes to erase 3 events")
	u.run("erase", "events", "--all", "--yes", "--dry-run").want(0, "would erase 12 events")
	// An empty shell variable must not widen an erasure.
	u.run("erase", "events", "--containing", "", "--state", "unreviewed", "--yes").want(exitFailed, "containing")
	u.run("erase", "events", "--id", "", "--state", "unreviewed", "--yes").want(exitFailed, "event_ids")
	u.run("erase", "events", "--before", "2020-01-01", "--yes").want(0, "Erased 0 events")
	u.wantEvents(12)
	u.run("erase", "events", "--containing", "QUESTION 1", "--yes").want(0, "Erased 3 events")
	u.run("export", "--format", "events").want(0, "question 2").lacks("question 1")
}
