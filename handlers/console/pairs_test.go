package console_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"rankloop/internal/testbed"
)

func TestEditingPairs(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	pairs := user.DatasetPath() + "/examples"
	const untouched = "\nline\r\nends"
	report(user, []string{untouched, "banana"}, "query")
	id := user.Post(user.DatasetPath()+"/retrieval-events/s0/promote", M{"expected_revision": 1, "kept_ranks": []int{1}, "negative_mode": "auto"}).String("example_ids.0")
	b := signIn(t, user, "/pairs")

	b.click(".pair [data-edit]").fill(".pair [name=anchor]", "cancelled"+kb.Escape).sees(".pair h2", "query")
	b.press("\r").fill(".pair [name=negative]", "line ends").click(".pair .primary").sees(".pair [role=alert]", "positive of the same query")
	b.fill(".pair [name=negative]", kb.Backspace).fill(".pair [name=tags]", "hard, billing").do(chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	b.sees(".pair .badge", "billing")
	user.Get(pairs + "/" + id).Has(M{"anchor": "query", "positive": untouched, "negative": nil, "revision": 2})

	b.click(`.pair a[href*="/review"]`).sees("#rank-1", "Positive").click("footer a").click(".pair .danger").sees("h2", "No Training pairs")

	b.click("[data-edit=import]").choose("#import input", "pairs.csv", "anchor;positive\nq1;p1\nq2;p2\n").click("#import .primary").sees(".toast", "2 imported")
	b.click("[data-edit=new-pair]").press("q3\tp3").click("#new-pair .primary").sees(".facts", "3 pairs")
	b.press("/P2\r").sees(".facts", "1 pair").sees(".pair", "q2")
}

func TestEditingTagsKeepsEachWhole(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	tags := []string{"Paris, Texas", `"quoted"`, `5" disk`, `C:\new`, "two\nlines"}
	pair := user.DatasetPath() + "/examples/" + user.Post(user.DatasetPath()+"/examples", M{"anchor": "q", "positive": "p", "tags": tags}).String("id")
	signIn(t, user, "/pairs").click(".pair [data-edit]").fill(".pair [name=tags]", kb.End+`,plain, "a, b" ,, "open`+"\r").sees(".pair .badge", "plain")
	user.Get(pair).Has(M{"tags": append(tags, "plain", "a, b", `"open`)})
}

func TestSavingAndReportingFromThePlayground(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t, withModels(t)).Account()
	docs := user.Publish(testbed.Documents(manual))
	second := user.Post(user.ProjectPath()+"/datasets", M{"name": "second"}).String("id")
	dataset := user.ProjectPath() + "/datasets/" + second
	const query = `resume a "paused" run's {id}`
	found := docs.Post(docs.Path+"/search", M{"query": query})

	// The Playground saves to the dataset last seen.
	b := signIn(t, user, "/datasets/"+second+"/pairs").open("/playground").fill("[name=query]", query+"\r")
	b.click("#hit-1 [name=positive]").click("#hit-2 [name=negative]").click("#save").sees(".toast", "Saved")
	user.Get(dataset + "/examples").Has(M{
		"data.0.anchor": query, "data.0.positive": manual["resume.md"], "data.0.negative": found.At("results.1.text"),
		"data.0.source.kind": "playground", "data.0.tags": []string{"retrieval_feedback"},
	})
	b.click("#report button").sees(".toast", "Reported")
	user.Get(dataset + "/retrieval-events").Has(M{"data.*.query": []string{query}})

	user.Patch(user.ProjectPath(), M{"capabilities": []string{}}).Want(http.StatusOK)
	b.click("#report button").sees("#report [role=alert]", "not reported")
	b.open("/feedback").click(".empty button").sees("#waiting", "1")
}

func TestErasureShowsAPreviewFirst(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Operator
	report(user, fruit, "call Secret Name", "harmless", "secret name again")
	b := signIn(t, user, "/data").click("[data-await]").sees("[role=alert]", "Either give a condition")
	b.fill("[name=containing]", "secret name\r").sees(`[data-fill="{erased_events}"]`, "2")
	user.Get(user.DatasetPath() + "/retrieval-events").Has(M{"total_count": 3})
	b.click("#preview .danger").sees("#erasures", "completed").sees("#erasures", "2 searches")
	user.Get(user.DatasetPath() + "/retrieval-events").Has(M{"data.*.query": []string{"harmless"}})

	b.open("/operators").fill("[name=dataset_id]", fmt.Sprint(user.DatasetID, "\r")).fill(`[name="storage.max_retained_events"]`, "1\r").sees(".toast", "limits")
	b.open("/").sees(".notice", "is full")
}
