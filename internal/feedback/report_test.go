package feedback_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

type M = testbed.M

var event, with = testbed.Event, testbed.With

func ago(d time.Duration) string { return time.Now().Add(-d).UTC().Format(time.RFC3339) }

func oneResult(metadata any) M {
	return M{"results": []M{{"rank": 1, "text": "t", "metadata": metadata}}}
}

func retains(d *testbed.Dataset, n int) { d.Settings().Has(M{"workflow.retained_events": n}) }

func TestAnEventComesBackAsItWasReported(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	metadata := M{"score": -0.5, "external_id": "chunk-782", "title": "", "source_uri": "https://docs.example/a"}
	when := ago(time.Hour)
	receipt := d.Report(with(event("s-1:a.b", " cafe\u0301  hours\n"), oneResult(with(metadata, M{"later": 1})), M{
		"later": nil, "metadata": M{"occurred_at": when, "search_target": "docs/live:2"},
	})).Want(201).Has(M{"object": "retrieval_event", "event_id": "s-1:a.b", "state": "unreviewed", "revision": 1, "created": true})
	d.Get(d.EventPath("s-1:a.b")).Want(200).Has(M{
		"query": " caf\u00e9  hours\n", "results": oneResult(metadata)["results"], "decision": nil, "received_at": receipt.At("received_at"),
		"metadata": M{"occurred_at": when, "search_target": "docs/live:2", "model_revision": 1},
	})
	d.Get(d.EventPath("S-1:a.b")).Want(404, "retrieval_event_not_found")
	d.Get(d.EventPath("%00")).Want(404, "retrieval_event_not_found")
	d.Pairs().Has(M{"total_count": 0})

	d.Report(event("batch", "an id like a route")).Want(201)
	d.Get(d.EventPath("batch")).Want(200).Has(M{"results.0": M{"rank": 1, "text": "one"}})
	d.Promote("batch", []int{1}).Want(200)
}

func TestEachFieldsRule(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	const secret = "zq7secret"
	long := func(n int) string { return secret + strings.Repeat("x", n-len(secret)) }
	for loc, changes := range map[string][]M{
		"event_id":                       {{"event_id": "-" + secret}, {"event_id": long(129)}, {"event_id": secret + "\n"}, {"event_id": ""}, {"event_id": nil}},
		"model":                          {{"model": ""}, {"model": 1}, {"model": secret + "\x00"}},
		"query":                          {{"query": " \t\n\u3000"}, {"query": long(8193)}, {"query": strings.Repeat("\u0958", 2000)}, {"query": []string{secret}}},
		"results":                        {{"results": []M{}}, {"results": nil}, event("e", "q", slices.Repeat([]string{secret}, 21)...)},
		"results 0 rank":                 {{"results": []M{{"text": secret}}}, {"results": []M{{"rank": "1", "text": secret}}}, {"results": []any{nil}}},
		"results 0 text":                 {event("e", "q", " "), event("e", "q", long(32769)), event("e", "q", secret+"\x00")},
		"metadata":                       {{"metadata": nil}, {"metadata": secret}},
		"metadata occurred_at":           {{"metadata": M{"occurred_at": secret}}, {"metadata": M{"occurred_at": "2026-09-17T14:02:11"}}},
		"metadata model_revision":        {{"metadata": M{"model_revision": 0}}, {"metadata": M{"model_revision": 1.5}}, {"metadata": M{"model_revision": nil}}},
		"metadata search_target":         {{"metadata": M{"search_target": "https://" + secret}}, {"metadata": M{"search_target": long(257)}}},
		"results 0 metadata":             {oneResult(nil)},
		"results 0 metadata score":       {oneResult(M{"score": nil}), oneResult(M{"score": secret})},
		"results 0 metadata external_id": {oneResult(M{"external_id": long(129)}), oneResult(M{"external_id": 7})},
		"results 0 metadata title":       {oneResult(M{"title": long(513)})},
		"results 0 metadata source_uri": {
			oneResult(M{"source_uri": "http://docs.example/" + secret}), oneResult(M{"source_uri": "https://me@docs.example/"}),
			oneResult(M{"source_uri": "https://docs.example/?"}), oneResult(M{"source_uri": "https://docs.example/#a"}),
			oneResult(M{"source_uri": "https:///a"}), oneResult(M{"source_uri": "https://docs.example/" + long(2028)}),
		},
	} {
		for _, change := range changes {
			if got := d.Report(with(event("e", "q"), change)).Want(422).Lacks(secret).String("detail.0.loc"); got != "[body "+loc+"]" {
				t.Errorf("%.80v: want %s, got %s", change, loc, got)
			}
		}
	}
	retains(d, 0)
	// Each at its limit; the query only once it is composed.
	d.Report(with(event(long(128), strings.Repeat("e\u0301", 4096), long(32768)), M{"metadata": M{"search_target": long(256)}})).Want(201)
	d.Report(event("twenty", "q", slices.Repeat([]string{"t"}, 20)...)).Want(201)
}

func TestFaultsOfTheWholeRequest(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	const good = `{"event_id":"e","model":"default","query":"zq7secret","results":[{"rank":1,"text":"t"}]}`
	for _, body := range []any{
		"", "{", good + "x", strings.Replace(good, "zq7", `\ud83d`, 1), strings.Replace(good, "zq7", "\xff", 1), `{"query":"a",` + good[1:],
		with(event("e", "q"), M{"results": []M{{"rank": 2, "text": "a"}, {"rank": 1, "text": "b"}}}),
		with(event("e", "q"), M{"results": []M{{"rank": 1, "text": "a"}, {"rank": 3, "text": "b"}}}),
		with(event("e", "q"), M{"metadata": M{"occurred_at": ago(366 * 24 * time.Hour)}}),
		with(event("e", "q"), M{"metadata": M{"occurred_at": ago(-25 * time.Hour)}}),
	} {
		d.Report(body).Want(400, "invalid_retrieval_event").Lacks("secret")
	}
	d.Report(strings.Replace(good, `"t"`, `"t","metadata":{"score":1e999}`, 1)).Want(422)
	d.Report(good, "Content-Type", "text/plain").Want(415, "unsupported_retrieval_media_type")
	d.Report(good, "Content-Encoding", "gzip").Want(415, "unsupported_retrieval_media_type")
	d.Report(good+strings.Repeat(" ", 128<<10)).Want(413, "retrieval_payload_too_large")
	full := slices.Repeat([]string{strings.Repeat("x", 32<<10)}, 4)
	d.Batch(event("fits", "q"), event("e", "q", full...)).Want(413, "retrieval_payload_too_large").Has(M{"detail.index": 1})
	d.Batch(slices.Repeat([]M{event("e", "q", full[0])}, 33)...).Want(413, "retrieval_payload_too_large")
	retains(d, 0)
	d.Report(good, "Content-Type", "Application/JSON; charset=utf-8", "Content-Encoding", "identity").Want(201)
}

func TestReplayAndConflict(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d, when := bed.Dataset(), time.Now().Add(-time.Hour)
	spell := func(query, score, rest string, zone *time.Location) string {
		return fmt.Sprintf(`{"results":[{"rank":1.0,"text":"a","metadata":{"score":%s}},{"text":"b","rank":2%s}],"query":%q,"model":"default","event_id":"e","metadata":{"occurred_at":%q}}`,
			score, rest, query, when.In(zone).Format(time.RFC3339Nano))
	}
	first := d.Report(spell("caf\u00e9", "0", "", time.UTC)).Want(201)
	d.Post(d.ProjectPath()+"/models/default/revisions", nil).Want(201)
	d.Report(spell("cafe\u0301", "-0.0", `,"metadata":{}`, time.FixedZone("", 9*3600))).Want(200).Has(M{"created": false, "received_at": first.At("received_at")})
	for _, other := range []string{
		spell("caf\u00e9 ", "0", "", time.UTC), spell("caf\u00e9", "1", "", time.UTC), spell("caf\u00e9", "0", `,"metadata":{"title":""}`, time.UTC),
		strings.Replace(spell("caf\u00e9", "0", "", time.UTC), `"occurred_at"`, `"model_revision":2,"occurred_at"`, 1),
	} {
		d.Report(other).Want(409, "idempotency_conflict").Lacks("caf")
	}

	// It stays a replay after its window has passed, its model has gone, and it was reviewed.
	when = when.AddDate(-2, 0, 0)
	stores.Must(t, bed.DB.Exec("UPDATE events SET occurred_at = ?", when).Error)
	d.Delete(d.ProjectPath() + "/models/default").Want(204)
	d.Promote("e", []int{1}).Want(200)
	d.Report(spell("caf\u00e9", "0", "", time.UTC)).Want(200).Has(M{"state": "promoted", "revision": 2})
	retains(d, 1)
}

func TestAnEventRecordsItsModelRevision(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	of := func(id, model string, metadata M) M {
		return with(event(id, "q"), M{"model": model, "metadata": metadata})
	}
	d.Post(d.ProjectPath()+"/models/default/revisions", nil).Want(201)
	d.Batch(of("now", "default", M{}), of("late", "default", M{"model_revision": 1}), of("base", "Qwen/Qwen3-Embedding-4B", M{})).Want(201)
	d.Get(d.EventPath("now")).Has(M{"metadata.model_revision": 2, "model_build": nil})
	d.Get(d.EventPath("late")).Has(M{"metadata.model_revision": 1})
	d.Get(d.EventPath("base")).Has(M{"model": "ReOpenly/Qwen3-Embedding-4B", "metadata.model_revision": 1, "model_build.dimensions": 2560})
	d.Report(of("base", "ReOpenly/Qwen3-Embedding-4B", M{"model_revision": 1})).Want(200)
	for _, unknown := range []M{
		of("x", "zq7secret", M{}), of("x", "default", M{"model_revision": 3}), of("x", "default", M{"model_revision": 1 << 40}),
		of("x", "ReOpenly/Qwen3-Embedding-0.6B", M{"model_revision": 2}), of("x", "ReOpenly/Qwen3-Embedding-8B", M{}),
	} {
		d.Report(unknown).Want(404, "retrieval_model_not_found").Lacks("secret")
	}
}

func TestABatchIsAllOrNothing(t *testing.T) {
	t.Parallel()
	d := testbed.Start(t).Dataset()
	a, old := event("a", "q"), event("old", "q")
	d.Report(old).Want(201)
	d.Batch(a, event("old", "changed")).Want(409, "idempotency_conflict").Has(M{"detail.index": 1})
	d.Batch(a, event("a", "changed")).Want(409, "idempotency_conflict").Has(M{"detail.index": 1})
	d.Batch(with(a, M{"model": "none"}), event("old", "changed")).Want(409, "idempotency_conflict")
	d.Batch(old, with(a, M{"model": "none"})).Want(404, "retrieval_model_not_found").Has(M{"detail.index": 1})
	d.Batch(event("b", ""), a, event("c", " ")).Want(422).Has(M{"detail.*.loc.2": []int{0, 2}})
	d.Batch().Want(422)
	d.Batch(slices.Repeat([]M{a}, 51)...).Want(422)
	retains(d, 1)
	d.Batch(event("z", "q"), old, a, a).Want(201).Has(M{"data.*.event_id": []string{"z", "old", "a", "a"}, "data.*.created": []bool{true, false, true, false}})
	d.Batch(slices.Repeat([]M{a}, 50)...).Want(200)
	retains(d, 3)
}

func TestOnlyTheOwnerReportsAndOnlyWithTheCapability(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d, stranger := bed.Dataset(), bed.Dataset()
	d.Post("/api/v1/projects", M{"slug": "second"}).Want(201)
	first := stranger.Post(d.Path+"/retrieval-events", "{").Want(404, "retrieval_dataset_not_found")
	for _, path := range []string{
		stranger.Path, d.ProjectPath() + "/datasets/999999", d.ProjectPath() + "/datasets/x",
		strings.Replace(d.Path, "/default/", "/second/", 1), strings.Replace(d.Path, d.Account, stranger.Account, 1),
	} {
		d.Post(path+"/retrieval-events", event("e", "q")).Want(404).Has(M{"detail": first.At("detail")})
	}
	d.SignedIn().Post(d.Path+"/retrieval-events", event("e", "q")).Want(201)

	d.Patch(d.ProjectPath(), M{"capabilities": []string{}}).Want(200)
	for _, refused := range []*testbed.Reply{
		d.Report("{"), d.Batch(), d.Get(d.Path + "/retrieval-events"), d.Get(d.EventPath("e")), d.Patch(d.EventPath("e"), M{}),
		d.Promote("e", []int{1}), d.Get(d.Path + "/retrieval-settings"), d.Post(d.Path+"/retrieval-skips", M{}),
	} {
		refused.Want(409, "retrieval_feedback_unavailable")
	}
	d.WithScopes("models:use").Post(d.Path+"/retrieval-events", "{").Want(403, "forbidden")
	d.Get(d.Path + "/retrieval-export").Want(200).Has(M{"event_id": "e"})
	d.Finish(d.Path+"/erasures", M{"all": true, "dry_run": true}).Has(M{"erased_events": 1})
}
