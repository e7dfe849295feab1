package rankloop_test

import (
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	rankloop "rankloop/clients/go"
)

// flakyNetwork answers at random, and counts the requests of each minute. The
// cases in clients/conformance use a real server; this one runs on a clock that
// lets hours pass at the default interval.
type flakyNetwork struct {
	mu       sync.Mutex
	chance   *rand.Rand
	byMinute map[int64]int
}

func (n *flakyNetwork) RoundTrip(*http.Request) (*http.Response, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.byMinute[time.Now().Unix()/60]++
	reply := httptest.NewRecorder()
	switch n.chance.IntN(10) {
	case 0:
		return nil, errors.New("connection reset")
	case 1:
		reply.WriteHeader(http.StatusBadRequest)
		_, _ = reply.WriteString(`{"detail": {"code": "invalid_retrieval_event", "index": 3}}`)
	default:
		_, _ = reply.WriteString(`{"data": [` + strings.Join(slices.Repeat([]string{"{}"}, rankloop.MaxBatchEvents), ",") + `]}`)
	}
	return reply.Result(), nil
}

func TestTenBusyReplicasStayWithinSixtyRequestsAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const replicas, seconds, eventsASecond = 10, 300, 8
		network := &flakyNetwork{chance: rand.New(rand.NewPCG(1, 2)), byMinute: map[int64]int{}}
		client := rankloop.New("http://127.0.0.1", "key")
		client.HTTP = &http.Client{Transport: network}
		var reporters []*rankloop.Reporter
		var running sync.WaitGroup
		for range replicas {
			reporter := client.Dataset("acme", "support", 1).Reporter(rankloop.ReporterOptions{Logger: slog.New(slog.DiscardHandler)})
			reporters = append(reporters, reporter)
			running.Go(func() {
				for range seconds * eventsASecond {
					reporter.Report(rankloop.Event{Model: "default", Query: "pause", Results: []rankloop.Result{{Text: "Pause a run."}}})
					time.Sleep(time.Second / eventsASecond)
				}
			})
		}
		running.Wait()

		network.mu.Lock()
		for minute, requests := range network.byMinute {
			if requests > 60 {
				t.Errorf("%d requests in minute %d", requests, minute)
			}
		}
		network.mu.Unlock()
		for _, reporter := range reporters {
			running, closed := reporter.Stats(), reporter.Close(t.Context())
			total := closed.Sent
			for _, count := range closed.Dropped {
				total += count
			}
			if running.Sent == 0 || running.Queued > 1000 || total != seconds*eventsASecond {
				t.Errorf("counts were %+v, and %+v after Close", running, closed)
			}
		}
	})
}
