package erasure_test

import (
	"bytes"
	"fmt"
	"testing"
	"time"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

func TestErasingByText(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d, event := bed.Dataset(), testbed.Event
	titled := testbed.With(event("title", "q"), M{"results": []M{{"rank": 1, "text": "t", "metadata": M{"title": "On Z\u00d6LLIG  case"}}}})
	d.Batch(event("query", "the zo\u0308llig case"), event("result", "r", "\"Z\u00f6llig\ncase\""), titled, event("clean", "s")).Want(201)
	d.Promote("title", []int{1}).Want(200)
	d.Promote("clean", []int{1}).Want(200)
	d.Post(d.Path+"/examples", M{"anchor": "a", "positive": "p", "negative": "z\u00f6llig case"}).Want(201)
	erasures, request := d.Path+"/erasures", M{"containing": "z\u00f6llig case", "include_pairs": true}

	counts := M{"erased_events": 3, "erased_pairs": 2}
	d.Finish(erasures, testbed.With(request, M{"dry_run": true})).Has(counts)
	d.Settings().Has(M{"workflow.retained_events": 4, "workflow.training_examples": 3})
	d.Finish(erasures, request).Has(counts).Lacks("llig")
	d.Settings().Has(M{"workflow.retained_events": 1, "workflow.training_examples": 1, "storage.retained_text_bytes": 12})

	d.Report(event("query", "anything else")).Want(200).Has(M{"created": false, "state": "erased"})
	d.Get(d.EventPath("query")).Want(404, "retrieval_event_not_found")
	if holders := bed.TablesHolding("llig"); len(holders) > 0 {
		t.Errorf("the text is still in %v", holders)
	}
}

func TestErasureNeedsAClearSelection(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	for _, request := range []M{
		{}, {"all": false}, {"all": true, "state": "skipped"}, {"event_ids": []string{}}, {"containing": " "}, {"state": "old"},
		{"state": "skipped", "containing": nil}, {"all": true, "dry_run": nil}, {"all": true, "not_before": "soon"},
		{"all": true, "dryRun": true}, {"state": "unreviewed", "contains": "zq7secret"},
	} {
		d.Post(d.Path+"/erasures", request).Want(422).Lacks("secret")
	}
	d.Get(d.Path + "/erasures").Want(200).Has(M{"total_count": 0})
}

func TestErasureAndExportGoThroughEveryPage(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	for batch := range 9 {
		var events []M
		for i := range 50 {
			events = append(events, testbed.Event(fmt.Sprint("e", batch, "-", i), fmt.Sprint("q", i%2)))
		}
		d.Batch(events...).Want(201)
	}
	d.Promote("e3-0", []int{1}).Want(200)
	d.Post(d.Path+"/retrieval-skips", M{"query": "q1"}).Want(200)
	lines := bytes.Split(bytes.TrimSpace(d.Get(d.Path+"/retrieval-export").Want(200).Body), []byte("\n"))
	if len(lines) != 450 || !bytes.Contains(lines[449], []byte(`"e8-49"`)) {
		t.Errorf("the export has %d lines, and ends %s", len(lines), lines[len(lines)-1])
	}
	d.Finish(d.Path+"/erasures", M{"state": "skipped", "received_before": "2020-01-01T00:00:00Z"}).Has(M{"erased_events": 0})
	d.Finish(d.Path+"/erasures", M{"state": "skipped"}).Has(M{"erased_events": 225, "kept_pairs": 0})
	d.Finish(d.Path+"/erasures", M{"all": true}).Has(M{"erased_events": 225, "erased_pairs": 0, "kept_pairs": 1})
	d.Settings().Has(M{"workflow.retained_events": 0, "storage.retained_text_bytes": 0, "workflow.training_examples": 1})
}

func TestAScheduledErasureCoversWhatCameBeforeItFellDue(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	bed.StopWorker()
	d := bed.Dataset()
	schedule := func(wait time.Duration) string {
		return d.Path + "/erasures/" + d.Post(d.Path+"/erasures", M{"all": true, "not_before": time.Now().Add(wait)}).Want(202).String("id")
	}
	due, distant := schedule(time.Hour), schedule(48*time.Hour)
	d.Batch(testbed.Event("before", "q"), testbed.Event("after", "q")).Want(201)
	// The hour passes, and one event arrives only after it.
	stores.Must(t, bed.DB.Exec(`UPDATE events SET received_at = received_at + interval '2 hours' WHERE event_id = 'after'`).Error)
	stores.Must(t, bed.DB.Exec(`UPDATE jobs SET not_before = not_before - interval '1 hour'`).Error)
	bed.StartWorker()
	testbed.Until(t, "the first has run", func() bool { return d.Get(due).String("status") == "completed" })
	d.Get(d.Path + "/retrieval-events").Has(M{"data.*.event_id": []string{"after"}})

	d.Get(distant).Want(200).Has(M{"status": "queued"})
	d.Delete(distant).Want(204)
	d.Get(distant).Want(404, "job_not_found")
	d.Delete(d.Path+"/erasures/"+d.Finish(d.Path+"/erasures", M{"all": true}).String("id")).Want(409, "erasure_started")
}

func TestDeletingADatasetLeavesNoText(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d := bed.Dataset()
	d.Report(testbed.Event("e", "quillon")).Want(201)
	d.Promote("e", []int{1}).Want(200)
	d.Post(d.Path+"/erasures", M{"containing": "quillon", "not_before": time.Now().Add(time.Hour)}).Want(202)
	if holders := bed.TablesHolding("quillon"); len(holders) != 3 {
		t.Fatalf("the text is in %v", holders)
	}
	d.Delete(d.Path).Want(204)
	if holders := bed.TablesHolding("quillon"); len(holders) > 0 {
		t.Errorf("the text is still in %v", holders)
	}
}
