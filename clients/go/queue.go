package rankloop

import (
	"encoding/json"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// DropReason says why a reporter gave up an event.
type DropReason string

// The reasons, which are the same in every client.
const (
	DroppedSampled     DropReason = "sampled"      // outside the sample
	DroppedInvalid     DropReason = "invalid"      // no results, blank or overlong text, or not encodable
	DroppedRepeated    DropReason = "repeated"     // past MaxRepeats
	DroppedQueueFull   DropReason = "queue_full"   // the queue was at a bound
	DroppedDatasetFull DropReason = "dataset_full" // reported during the pause at a full dataset
	DroppedRefused     DropReason = "refused"      // the server found fault with it
	DroppedClosed      DropReason = "closed"       // without a receipt when Close ended, or reported after
)

// Stats counts a reporter's events. Each is in exactly one count.
type Stats struct {
	Queued  int                `json:"queued"`
	Sent    int                `json:"sent"`
	Dropped map[DropReason]int `json:"dropped"`
}

// Repeats are counted afresh after this long, or this many different queries.
const (
	repeatWindow  = time.Hour
	repeatQueries = 50_000
)

var querySeed = maphash.MakeSeed()

// queue holds encoded events, oldest first. A batch stays at its head while it
// is in flight, so a retry sends the same bytes and the bounds cover it.
type queue struct {
	options ReporterOptions

	mu          sync.Mutex
	events      []json.RawMessage
	bytes, sent int
	dropped     map[DropReason]int
	closed      bool
	pausedUntil time.Time
	repeats     map[uint64]int
	repeatsEnd  time.Time
}

func (q *queue) add(event []byte, query string) bool {
	key := maphash.String(querySeed, strings.Join(strings.Fields(strings.ToLower(query)), " "))
	now := time.Now()
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.closed:
		q.count(DroppedClosed, 1)
	case now.Before(q.pausedUntil):
		q.count(DroppedDatasetFull, 1)
	case len(q.events) >= q.options.MaxQueueEvents || q.bytes+len(event) > q.options.MaxQueueBytes:
		q.count(DroppedQueueFull, 1)
	case q.options.MaxRepeats > 0 && q.countRepeat(key, now) > q.options.MaxRepeats:
		q.count(DroppedRepeated, 1)
	default:
		q.events = append(q.events, event)
		q.bytes += len(event)
		return true
	}
	return false
}

func (q *queue) countRepeat(query uint64, now time.Time) int {
	if now.After(q.repeatsEnd) || len(q.repeats) >= repeatQueries {
		q.repeats, q.repeatsEnd = map[uint64]int{}, now.Add(repeatWindow)
	}
	q.repeats[query]++
	return q.repeats[query]
}

func (q *queue) count(reason DropReason, events int) {
	if events > 0 {
		q.dropped[reason] += events
	}
}

// drop counts an event that was never queued, and is always false.
func (q *queue) drop(reason DropReason) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.count(reason, 1)
	return false
}

// peek is the oldest events that fit one request.
func (q *queue) peek(limit int) []json.RawMessage {
	q.mu.Lock()
	defer q.mu.Unlock()
	var batch []json.RawMessage
	room := MaxBatchBytes
	for _, event := range q.events {
		if room -= len(event); room < 0 || len(batch) == limit {
			break
		}
		batch = append(batch, event)
	}
	return batch
}

func (q *queue) markSent(events int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sent += q.remove(func(i int) bool { return i < events })
}

func (q *queue) markRefused(indexes []int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.count(DroppedRefused, q.remove(func(i int) bool { return slices.Contains(indexes, i) }))
}

func (q *queue) abandon() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.count(DroppedClosed, q.remove(func(int) bool { return true }))
}

func (q *queue) remove(chosen func(index int) bool) (removed int) {
	var kept []json.RawMessage
	for i, event := range q.events {
		if chosen(i) {
			q.bytes -= len(event)
			removed++
		} else {
			kept = append(kept, event)
		}
	}
	q.events = kept
	return removed
}

func (q *queue) pause(until time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pausedUntil = until
}

// close refuses further events, and is true the first time.
func (q *queue) close() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	first := !q.closed
	q.closed = true
	return first
}

func (q *queue) stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	return Stats{Queued: len(q.events), Sent: q.sent, Dropped: maps.Clone(q.dropped)}
}
