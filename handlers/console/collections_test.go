package console_test

import (
	"net/http"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/testbed"
)

var manual = map[string]string{
	"resume.md": "Resume continues a paused run from its last checkpoint.",
	"cancel.md": "Cancel ends a queued run, and nothing is billed.",
	"keys.md":   "Rotate a key in the settings. The old key stops working at once.",
}

func withModels(t *testing.T) config.Environment {
	models := inferencetest.NewServer()
	t.Cleanup(models.Close)
	return config.Environment{"RANKLOOP_EMBEDDER": models.URL, "RANKLOOP_RERANKER": models.URL}
}

func TestUploadingActivatingAndRollingBack(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, withModels(t))
	user := bed.Account()
	b := signIn(t, user, "/playground").click(".empty a").fill("#collection input", "docs\r")
	b.choose("#upload [multiple]", "resume.md", manual["resume.md"]).click("#upload button").sees("#world-1", "1 added")
	b.click("#world-1 button").sees("#world-1", "active").sees("#worlds", "compiled")

	// With no worker the compile waits, so that the page must follow it to its end by itself.
	bed.StopWorker()
	b.choose("#upload [multiple]", "cancel.md", manual["cancel.md"]).click("#upload button").click("#world-2 button")
	b.sees("#worlds", "Compiling World 2").sees("#active", "1")
	// A refusal outlasts the page's refreshing itself.
	b.until(`(form => { form.dataset.api += "-absent"; form.requestSubmit(); return true })(document.querySelector("#worlds form"))`).sees(".toast.bad", "nothing at this address")
	bed.StartWorker()
	b.sees("#active", "2").lacks("progress")

	b.click("#world-1 button").sees("#active", "1")
	user.Get("/api/v1/collections/docs").Has(M{"activeVersion": 1})
	b.click("#world-2 a").sees("section", "cancel.md")
}

func TestACollectionSaysWhichDocumentsWereNotRead(t *testing.T) {
	t.Parallel()
	docs := testbed.Start(t).Account().Publish(append(testbed.Documents(manual), M{"id": "blank.md", "text": ""}))
	signIn(t, docs.Client, "/collections/"+docs.ID).sees("#problems", "1 document").click("#problems a").sees("td", "blank.md")
}

func TestChangingAndErasingACollection(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t, withModels(t)).Account()
	docs := user.Publish(append(testbed.Documents(manual), M{"id": "a/{b} & c?.md", "text": "An awkward name"}))
	home := "/collections/" + docs.ID
	b := signIn(t, user, "/settings/projects").fill(`[data-api$="/models"] input`, "other\r").sees("td", "other")

	b.open(home+"/settings").fill("[name=model]", "other\r").sees("#worlds dd", "other").click(`[data-api$="retrieval-index"] button`).sees(".toast", "whole")
	b.open(home+"/documents").click("tbody button").sees("main", "has 3 documents").fill("[name=label]", "tidied\r").sees("#world-2", "1 removed")

	b.open(home+"/settings").fill("#erase textarea", "keys.md\rtypo.md").click("#erase button").sees(".toast", "not found: typo.md").sees("#receipt", "completed")
	docs.Post(docs.Path+"/search", M{"query": "rotate a key"}).Want(http.StatusOK).Lacks("keys.md")
	b.sees("#receipt", "world entries").open(home).choose("#upload [multiple]", "gone.md", "Erased").click("#upload button").sees(".toast", "changed. The documents")
	docs.Finish(docs.Path+"/erasures", M{"documentIds": []string{"gone.md"}})
	b.choose("#upload [multiple]", "gone.md", "Erased").click("#upload button").sees(".toast", "was erased: gone.md.").open(home + "/settings")
	b.click(`[data-api^="DELETE /api/v1/collections"] button`).sees("h2", "No collections")
}

func TestThePlaygroundShowsEvidenceAsText(t *testing.T) {
	t.Parallel()
	docs := testbed.Start(t).Account().Publish([]M{
		{"id": "a", "title": "<i>Café</i>", "text": "Déjà vu: <img src=x onerror=alert(1)> the café reopens", "uri": "https://example.com/a"},
		{"id": "b", "title": "Menu", "text": "A café menu", "uri": "mailto:menu@example.com"},
	})
	b := signIn(t, docs.Client, "/playground").fill("[name=query]", "cafe reopens\r")
	b.sees("#hit-1 .text", "<img src=x").sees("#hit-1 h2", "<i>Café</i>").sees(".notice", "dense retrieval skipped")
	b.until(`[...document.querySelectorAll("#hit-1 mark")].map(e => e.textContent).join() === "café,reopens"`)
	b.sees(`#hit-1 a[href="https://example.com/a"]`, "").sees("#hit-2 h2", "Menu").lacks("#hit-2 h2 a")

	b.click(".search-box summary").fill("[name=filter]", "{team\r").sees("[role=alert]", "filter")
	b.until(`document.querySelector("[name=query]").value === "cafe reopens"`)
}
