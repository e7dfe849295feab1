package feedback_test

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"

	"rankloop/internal/feedback"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
	"rankloop/internal/wire"
)

// walk follows a list to its end, and checks the total on each page.
func walk(t *testing.T, d *testbed.Dataset, filters string) (rows []feedback.Row) {
	t.Helper()
	for cursor := ""; ; {
		var page wire.Page[feedback.Row]
		d.Get(d.Path + "/retrieval-events?limit=7&" + filters + "&cursor=" + cursor).Want(200).Into(&page)
		if rows = append(rows, page.Data...); page.NextCursor == nil {
			if page.TotalCount != int64(len(rows)) {
				t.Errorf("%s: total_count is %d of %d rows", filters, page.TotalCount, len(rows))
			}
			return rows
		}
		cursor = *page.NextCursor
	}
}

func TestFiltersAndCursors(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d := bed.Dataset()
	first := d.Batch(event("a", "100% Done"), event("b", "1000 GRÖSSE_x"), with(event("c", `größe\`), M{"model": "Qwen/Qwen3-Embedding-4B"})).Want(201)
	last := d.Report(event("d", "later")).Want(201)
	list := d.Path + "/retrieval-events?"
	for filters, want := range map[string]string{
		"": "dcba", "view=history": "", "q=100%25": "a", "q=done": "a", "q=_": "b", "q=%5C": "c", "q=gr%C3%96": "cb",
		"model=default": "dba", "model=Qwen/Qwen3-Embedding-4B": "c",
		"received_after=" + url.QueryEscape(first.String("data.0.received_at")): "d", "received_before=" + url.QueryEscape(last.String("received_at")): "cba",
	} {
		got := ""
		for _, row := range walk(t, d, filters) {
			got += row.EventID
		}
		if got != want {
			t.Errorf("%s: want %s, got %s", filters, want, got)
		}
	}
	for _, bad := range []string{"view=all", "limit=0", "limit=101", "q=%00", "received_after=yesterday", "group=model", "unlabelled=maybe"} {
		d.Get(list + bad).Want(422).Has(M{"detail.0.loc.0": "query"})
	}

	cursor := "&cursor=" + d.Get(list+"limit=2").Want(200).String("next_cursor")
	d.Report(event("e", "newer")).Want(201)
	d.Get(list + "limit=5" + cursor).Want(200).Has(M{"data.*.event_id": []string{"b", "a"}, "next_cursor": nil})
	for _, other := range []string{"view=history" + cursor, "q=a" + cursor, "group=query" + cursor, "cursor=junk"} {
		d.Get(list+other).Want(400, "invalid_cursor")
	}
	stranger := bed.Dataset()
	stranger.Get(stranger.Path+"/retrieval-events?"+cursor).Want(400, "invalid_cursor")
}

func TestTheLongestFilterIsTaken(t *testing.T) {
	t.Parallel()
	d, query := testbed.Start(t).Dataset(), strings.Repeat("абвг", 1024)
	d.Report(event("long", query)).Want(201)
	d.Get(d.Path + "/retrieval-events?q=" + url.QueryEscape(strings.ToUpper(query))).Want(200).Has(M{"total_count": 1})
}

func TestAStreamKeepsOneStateInOrderOfReceipt(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d := bed.Dataset()
	d.Batch(numbered("e", 5)...).Want(201)
	d.Promote("e3", []int{1}).Want(200)
	d.Promote("e0", []int{1}).Want(200)
	d.Post(d.Path+"/retrieval-skips", M{"event_ids": []string{"e2"}}).Want(200)
	for state, want := range map[string]string{"": "e0e1e2e3e4", feedback.Unreviewed: "e1e4", feedback.Skipped: "e2", feedback.Promoted: "e0e3"} {
		got := ""
		for detail, err := range bed.Feedback.Stream(t.Context(), d.DatasetID, state) {
			stores.Must(t, err)
			got += detail.EventID
		}
		if got != want {
			t.Errorf("%q: want %s, got %s", state, want, got)
		}
	}
}

func TestGroupsAndBulkSkips(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	d.Batch(event("a1", "Alpha"), event("b1", "beta"), event("a2", "alpha "), event("c1", "gamma"), event("a3", "ALPHA"), event("b2", "beta"), event("d1", "delta")).Want(201)
	groups := d.Path + "/retrieval-events?group=query"
	d.Get(groups + "&limit=2").Want(200).Has(M{"total_count": 4, "data.*.event_id": []string{"a3", "b2"}, "data.*.count": []int{3, 2}})
	d.Promote("a1", []int{1}).Want(200)
	d.Get(groups + "&unlabelled=true&limit=1").Want(200).Has(M{"total_count": 3, "data.*.event_id": []string{"b2"}})

	skips := d.Path + "/retrieval-skips"
	d.Post(skips, M{}).Want(422)
	d.Post(skips, M{"labelled": true}).Want(200).Has(M{"skipped": 2})
	d.Post(skips, M{"query": " BETA"}).Want(200).Has(M{"skipped": 2})
	d.Post(skips, M{"event_ids": []string{"c1", "a1", "absent"}}).Want(200).Has(M{"skipped": 1})
	d.Get(groups).Has(M{"data.*.event_id": []string{"d1"}})
	d.Get(d.EventPath("a1")).Has(M{"state": "promoted"})
}

// The lists that are answered from maintained counts must agree with their twins that count rows, whatever has happened.
func TestCountsAgreeWithTheRows(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d, random := bed.Dataset(), rand.New(rand.NewPCG(7, 7))
	for step := range 150 {
		id, query := fmt.Sprint("e", random.IntN(step+1)), fmt.Sprint("query ", random.IntN(12))
		switch random.IntN(12) {
		case 0, 1:
			d.Promote(id, []int{1 + random.IntN(3)})
		case 2:
			d.Patch(d.EventPath(id), M{"expected_revision": 1, "state": "skipped"})
		case 3:
			d.Patch(d.EventPath(id), M{"expected_revision": 2, "state": "unreviewed"})
		case 4:
			d.Delete(fmt.Sprint(d.Path, "/examples/", random.IntN(10)))
		case 5:
			d.Patch(fmt.Sprint(d.Path, "/examples/", random.IntN(10)), M{"expected_revision": 1, "anchor": query})
		case 6:
			d.Post(d.Path+"/erasures", M{"event_ids": []string{id}, "include_pairs": step%2 == 0}).Want(202)
		case 7:
			d.Settings()
		}
		d.Report(event(fmt.Sprint("e", step), query)).Want(201)
	}
	testbed.Until(t, "the erasures end", func() bool { return !strings.Contains(d.Get(d.Path+"/erasures").String("data.*.status"), "u") })

	spell := func(rows []feedback.Row) (all []string) {
		for _, row := range rows {
			all = append(all, fmt.Sprintf("%03d %s", row.Count, row.EventID))
		}
		return slices.Sorted(slices.Values(all))
	}
	for _, view := range []string{"view=inbox", "view=history"} {
		for _, more := range []string{"", "&group=query", "&unlabelled=true", "&group=query&unlabelled=true"} {
			if counted, plain := spell(walk(t, d, view+more)), spell(walk(t, d, view+more+"&q=query")); !slices.Equal(counted, plain) {
				t.Errorf("%s: %v, but the rows say %v", view+more, counted, plain)
			}
		}
	}
	var rows struct{ Waiting, Skipped, Bytes, Pairs int }
	stores.Must(t, bed.DB.Raw(`SELECT count(*) FILTER (WHERE state = 'unreviewed') AS waiting, count(*) FILTER (WHERE state = 'skipped') AS skipped,
		sum(text_bytes) AS bytes, (SELECT count(*) FROM pairs) AS pairs FROM events`).Scan(&rows).Error)
	d.Settings().Has(M{
		"workflow.waiting_events": rows.Waiting, "workflow.skipped_events": rows.Skipped,
		"storage.retained_text_bytes": rows.Bytes, "workflow.training_examples": rows.Pairs,
	})
}

func TestTheSnapshotAdvancesWithNoReadAndAReadIsNeverStale(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d := bed.Dataset()
	d.Batch(numbered("a", 3)...).Want(201)
	testbed.Until(t, "the worker has counted", func() bool {
		var waiting int
		stores.Must(t, bed.DB.Raw("SELECT waiting FROM count_snapshots WHERE dataset_id = ?", d.DatasetID).Scan(&waiting).Error)
		return waiting == 3
	})
	bed.StopWorker()
	d.Report(event("b", "q")).Want(201)
	retains(d, 4)
}
