package feedback_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"rankloop/internal/config"
	"rankloop/internal/testbed"
)

// patientRedis keeps a busy test machine from looking like an outage.
var patientRedis = config.Environment{"RANKLOOP_RATE_LIMIT_TIMEOUT": "30s"}

// stopClock holds the beds at 16 seconds past a minute, which the returned number moves.
func stopClock(beds ...*testbed.Bed) *atomic.Int64 {
	minute := new(atomic.Int64)
	for _, bed := range beds {
		bed.Feedback.Now = func() time.Time { return time.Unix(minute.Load()*60+16, 0) }
	}
	return minute
}

// rush sends n requests at once, and counts their statuses.
func rush(n int, send func(i int) *testbed.Reply) map[int]int {
	statuses := make([]int, n)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() { statuses[i] = send(i).Status })
	}
	all.Wait()
	counts := map[int]int{}
	for _, status := range statuses {
		counts[status]++
	}
	return counts
}

func numbered(prefix string, n int) (events []M) {
	for i := range n {
		events = append(events, event(fmt.Sprint(prefix, i), "q"))
	}
	return events
}

func TestSixtyRequestsAMinuteAcrossReplicas(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, patientRedis)
	replica := bed.Replica()
	minute, api := stopClock(bed, replica), bed.Account()
	clients, path := []*testbed.Client{api, api.On(replica)}, api.DatasetPath()+"/retrieval-events"
	api.Post(path, "{").Want(400)
	api.Get(path).Want(200)
	got := rush(70, func(i int) *testbed.Reply { return clients[i%2].Post(path, event(fmt.Sprint("e", i), "q")) })
	if !maps.Equal(got, map[int]int{201: 59, 429: 11}) {
		t.Errorf("got %v", got)
	}
	refused := api.Post(path+"/batch", "{", "Content-Type", "text/plain").Want(429, "retrieval_ingest_rate_limited").
		Has(M{"detail.limit": 60, "detail.window_seconds": 60, "detail.retry_after_seconds": 44})
	if refused.Header.Get("Retry-After") != "44" {
		t.Errorf("Retry-After is %q", refused.Header.Get("Retry-After"))
	}
	bed.Dataset().Report(event("elsewhere", "q")).Want(201)
	minute.Add(1)
	api.Post(path, event("next", "q")).Want(201)
}

func TestOnlyStoredEventsCountTowardTheMinute(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t, patientRedis)
	minute := stopClock(bed)
	d := bed.Dataset().Limit("ingest_limits", M{"events_per_utc_minute": 10})
	d.Batch(numbered("a", 6)...).Want(201)
	d.Batch(append(numbered("b", 3), event("a0", "changed"))...).Want(409)
	d.Batch(numbered("b", 5)...).Want(429, "retrieval_ingest_rate_limited").Has(M{"detail.limit": 10})
	d.Batch(append(numbered("a", 6), numbered("b", 4)...)...).Want(201)
	d.Report(event("c", "q")).Want(429)
	d.Report(event("a0", "q")).Want(200)
	minute.Add(1)
	d.Report(event("c", "q")).Want(201)
}

func TestTheStorageQuotaIsExactWithRedisDown(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	d := bed.Dataset().Limit("storage", M{"max_retained_events": 10}).Limit("ingest_limits", M{"requests_per_utc_minute": 1})
	down := config.Environment{"REDIS_URL": "unix://" + filepath.Join(t.TempDir(), "absent")}
	clients := []*testbed.Client{d.On(bed.Replica(down)), d.On(bed.Replica(down))}
	d.Client = clients[0]
	got := rush(60, func(i int) *testbed.Reply {
		return clients[i%2].Post(d.Path+"/retrieval-events", event(fmt.Sprint("e", i/2), "q"))
	})
	if !maps.Equal(got, map[int]int{201: 10, 200: 10, 429: 40}) {
		t.Errorf("got %v", got)
	}
	refused := d.Report(event("more", "q")).Want(429, "retrieval_dataset_quota_exceeded").Has(M{"detail.retry_after_seconds": 3600})
	if refused.Header.Get("Retry-After") != "3600" {
		t.Errorf("Retry-After is %q", refused.Header.Get("Retry-After"))
	}
	d.Settings().Has(M{"workflow.retained_events": 10, "storage.retained_text_bytes": 120})

	d.Limit("storage", M{"max_retained_events": 99, "max_retained_text_bytes": 124})
	d.Report(event("five", "é", "abc")).Want(429, "retrieval_dataset_quota_exceeded")
	d.Report(event("four", "é", "ab")).Want(201)
}

func TestOnlyAnOperatorChangesLimits(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	api := bed.Account()
	path, change := api.DatasetPath()+"/retrieval-settings", M{"expected_revision": 1, "storage": M{"max_training_examples": 5}}
	api.Get(path).Want(200).Has(M{
		"object": "retrieval_settings", "revision": 1,
		"storage":       M{"retained_text_bytes": 0, "max_retained_events": 10000, "max_retained_text_bytes": 268435456, "max_training_examples": 100000},
		"ingest_limits": M{"requests_per_utc_minute": 60, "events_per_utc_minute": 500, "events_per_batch": 50, "results_per_event": 20},
	})
	api.Patch(path, change).Want(403, "forbidden")
	bed.Operator.Get(path).Want(404, "retrieval_dataset_not_found")
	bed.Operator.Patch(path, with(change, M{"storage": M{"max_retained_events": -1}})).Want(422)
	bed.Operator.Patch(path, change).Want(200).Has(M{"revision": 2, "storage.max_training_examples": 5, "storage.max_retained_events": 10000})
	bed.Operator.Patch(path, change).Want(409, "revision_conflict").Has(M{"detail.expected_revision": 1, "detail.actual_revision": 2})
}
