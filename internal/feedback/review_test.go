package feedback_test

import (
	"bytes"
	"fmt"
	"maps"
	"testing"

	"rankloop/internal/testbed"
)

func negativeRank(rank int) M { return M{"negative_mode": "rank", "negative_rank": rank} }

func TestSkipAndUndo(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	d.Report(event("e", "q")).Want(201)
	set := func(revision int, state string) *testbed.Reply {
		return d.Patch(d.EventPath("e"), M{"expected_revision": revision, "state": state})
	}
	set(1, "promoted").Want(422)
	if skipped := set(1, "skipped").Want(200).Has(M{"revision": 2, "decision.state": "skipped"}); len(skipped.At("decision").(M)) != 2 {
		t.Errorf("a skip's decision is %v", skipped.At("decision"))
	}
	set(1, "skipped").Want(409, "revision_conflict").Has(M{"detail.expected_revision": 1, "detail.actual_revision": 2})
	d.Promote("e", []int{1}).Want(409, "revision_conflict")
	d.Promote("e", []int{1}, M{"expected_revision": 2}).Want(409, "retrieval_event_not_promotable")
	d.Pairs().Has(M{"total_count": 0})
	set(2, "unreviewed").Want(200).Has(M{"revision": 3, "decision": nil})
	d.Promote("e", []int{1}, M{"expected_revision": 3}).Want(200)
	set(4, "skipped").Want(409, "retrieval_event_not_promotable")
}

func TestPromotionInEveryMode(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	for name, test := range map[string]struct {
		ranks          []int
		fields         M
		positives      []string
		negative, rank any
	}{
		"auto":     {[]int{3, 1}, M{"negative_mode": "auto", "positive_text": "written"}, []string{"one", "three", "written"}, "two", 2},
		"all-kept": {[]int{1, 2, 3}, M{"negative_mode": "auto"}, []string{"one", "two", "three"}, nil, nil},
		"rank":     {[]int{2}, negativeRank(3), []string{"two"}, "three", 3},
		"custom":   {[]int{2}, M{"negative_mode": "custom", "negative_text": "no"}, []string{"two"}, "no", nil},
		"none":     {[]int{2}, M{}, []string{"two"}, nil, nil},
		"written":  {[]int{}, M{"negative_mode": "auto", "positive_text": "written"}, []string{"written"}, "one", 1},
	} {
		d.Report(event(name, name)).Want(201)
		done := d.Promote(name, test.ranks, test.fields).Want(200).Has(M{
			"object": "retrieval_event_promotion", "event_id": name, "state": "promoted", "revision": 2,
			"hard_negative_rank": test.rank, "positive_count": len(test.positives), "has_negative": test.negative != nil,
		})
		for i, positive := range test.positives {
			d.Get(d.Path + "/examples/" + done.String(fmt.Sprint("example_ids.", i))).Want(200).Has(M{
				"anchor": name, "positive": positive, "negative": test.negative, "tags": []string{"retrieval_feedback"},
				"source.kind": "search_feedback", "source.event_id": name,
			})
		}
		d.Get(d.EventPath(name)).Has(M{"decision.example_ids": done.At("example_ids"), "decision.positive_ranks": done.At("positive_ranks")})
	}
	d.Pairs().Has(M{"total_count": 10})
}

func TestAReviewThatContradictsItselfStoresNothing(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	d.Report(event("e", "q")).Want(201)
	for _, fields := range []M{
		{"kept_ranks": []int{}}, {"kept_ranks": []int{4}}, {"kept_ranks": []int{0}}, {"kept_ranks": []int{1, 1}},
		{"negative_mode": "rank"}, negativeRank(1), negativeRank(9), negativeRank(0), {"negative_rank": 2},
		{"negative_mode": "custom"}, {"negative_mode": "auto", "negative_text": "no"},
	} {
		d.Promote("e", []int{1}, fields).Want(400, "invalid_retrieval_event")
	}
	for _, fields := range []M{{"negative_mode": nil}, {"negative_mode": "worst"}, {"positive_text": " "}, {"expected_revision": nil}, {"kept_ranks": "1"}} {
		d.Promote("e", []int{1}, fields).Want(422)
	}
	d.Promote("absent", []int{1}).Want(404, "retrieval_event_not_found")
	d.Settings().Has(M{"workflow.waiting_events": 1, "workflow.training_examples": 0})
}

func TestNoPassageGetsBothLabels(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	d.Batch(event("first", "Reset password"), event("second", " reset  PASSWORD", "one ", "two", "three"), event("twins", "other", "a", "b", "c", " a")).Want(201)
	pair := d.Promote("first", []int{1}, negativeRank(2)).Want(200).Int("example_ids.0")
	d.Get(d.EventPath("second")).Has(M{"known_labels": M{"positive_ranks": []int{1}, "negative_ranks": []int{2}}})

	d.Promote("second", []int{3}, M{"negative_mode": "auto"}).Want(409, "retrieval_feedback_label_conflict").Has(M{"detail.rank": 1})
	d.Promote("second", []int{3}, M{"negative_mode": "custom", "negative_text": "one"}).Want(409, "retrieval_feedback_label_conflict").Has(M{"detail.rank": nil})
	d.Promote("second", []int{2, 3}).Want(409, "retrieval_feedback_positive_conflict").Has(M{"detail.rank": 2})
	d.Promote("second", []int{1}, negativeRank(3)).Want(409, "embedding_example_conflict").Has(M{"detail.example_id": pair})
	d.Promote("twins", []int{1, 2, 3}, M{"negative_mode": "auto"}).Want(409, "retrieval_feedback_label_conflict").Has(M{"detail.rank": 4})
	d.Settings().Has(M{"workflow.waiting_events": 2, "workflow.training_examples": 1})

	d.Patch(fmt.Sprint(d.Path, "/examples/", pair), M{"expected_revision": 1, "negative": nil}).Want(200)
	d.Promote("second", []int{1, 2}, negativeRank(3)).Want(200).Has(M{"example_ids.0": pair})
	d.Pairs().Has(M{"data.*.negative": []string{"three", "three"}})
}

func TestTagsCapacityAndExactReplay(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	d.Batch(event("e", "q"), event("full", "r"), event("many", "s")).Want(201)
	pair := d.Path + "/examples/" + d.Post(d.Path+"/examples", M{"anchor": "q", "positive": "one", "tags": []string{"mine"}}).Want(201).String("id")
	done := d.Promote("e", []int{1, 2}).Want(200)
	d.Get(pair).Has(M{"tags": []string{"mine", "retrieval_feedback"}, "revision": 2, "source": M{"kind": "manual"}})
	d.Patch(pair, M{"expected_revision": 2, "tags": []string{"mine"}}).Want(200)
	d.Delete(d.Path + "/examples/" + done.String("example_ids.1")).Want(204)

	if again := d.Promote("e", []int{2, 1}).Want(200); !bytes.Equal(again.Body, done.Body) {
		t.Errorf("the replay gave %s", again.Body)
	}
	d.Promote("e", []int{1}).Want(409, "revision_conflict")
	d.Pairs().Has(M{"data.*.tags": [][]string{{"mine"}}})
	d.Get(d.EventPath("e")).Has(M{"decision.example_ids": done.At("example_ids"), "decision.available_example_ids": []any{done.At("example_ids.0")}})
	d.Delete(pair).Want(204)
	d.Get(d.EventPath("e")).Has(M{"decision.available_example_ids": []int{}, "results.0.text": "one"})

	var tags []string
	for i := range 20 {
		tags = append(tags, fmt.Sprint("t", i))
	}
	d.Post(d.Path+"/examples", M{"anchor": "r", "positive": "two", "tags": tags}).Want(201)
	d.Promote("full", []int{1, 2}).Want(409, "tag_limit_reached")
	d.Limit("storage", M{"max_training_examples": 3}).Promote("many", []int{1, 2, 3}).Want(409, "embedding_dataset_capacity_exceeded")
	d.Settings().Has(M{"workflow": M{
		"waiting_events": 2, "promoted_events": 1, "skipped_events": 0, "retained_events": 3, "training_examples_added": 1, "training_examples": 1,
	}})
}

func TestReviewersAtOnceNeverDisagree(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d := bed.Dataset()
	d.Batch(numbered("e", 24)...).Want(201)
	// Half of them call "one" right and "two" wrong, and half the reverse.
	got := rush(24, func(i int) *testbed.Reply { return d.Promote(fmt.Sprint("e", i), []int{1 + i%2}, negativeRank(2-i%2)) })
	if !maps.Equal(got, map[int]int{200: 12, 409: 12}) {
		t.Errorf("got %v", got)
	}
	d.Pairs().Has(M{"total_count": 1})
}

func TestASearchIsStoredOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d := bed.Dataset().Limit("ingest_limits", M{"requests_per_utc_minute": 0})
	c := d.Publish([]M{{"id": "pause", "title": "Runs", "uri": "http://docs.example/", "text": "A paused run resumes."}})
	search := func(query string, report any) *testbed.Reply {
		return d.Post(c.Path+"/search", M{"query": query, "report": report}).Want(200)
	}
	search("paused", nil)
	search("walrus", M{"datasetId": d.DatasetID}).Has(M{"report": M{"code": "invalid_retrieval_event"}})
	search("paused", M{"datasetId": bed.Account().DatasetID}).Has(M{"report": M{"code": "retrieval_dataset_not_found"}, "results.0.rank": 1})
	d.WithScopes("collections:read").Post(c.Path+"/search", M{"query": "paused", "report": M{"datasetId": d.DatasetID}}).Want(200).Has(M{"report.code": "forbidden"})
	retains(d, 0)

	d.Get(d.EventPath(search("paused", M{"datasetId": d.DatasetID}).String("report.eventId"))).Want(200).Has(M{
		"query": "paused", "metadata.search_target": c.ID,
		"results": []M{{"rank": 1, "text": "A paused run resumes.", "metadata": M{"external_id": "pause", "title": "Runs"}}},
	})
	for _, created := range []bool{true, false} {
		search("paused", M{"datasetId": d.DatasetID, "eventId": "mine"}).Has(M{"report": M{"eventId": "mine", "created": created}})
	}
}
