package rankloop

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	closeTimeout   = 5 * time.Second
)

// ReporterOptions tune a [Reporter]. A zero field takes its default.
type ReporterOptions struct {
	// Interval is the least time between requests, to which up to half as much
	// is added at random. The default, 10 s, keeps ten replicas within a
	// dataset's 60 requests a minute.
	Interval time.Duration
	// MaxQueueEvents and MaxQueueBytes bound the queue: 1,000 and 16 MiB by default.
	MaxQueueEvents, MaxQueueBytes int
	// SampleRate is the share of events to keep: all by default.
	SampleRate float64
	// MaxRepeats caps how often one query is reported in an hour: no cap by default.
	MaxRepeats int
	// Logger is warned of each failed request, without the events' text: slog's default otherwise.
	Logger *slog.Logger
}

// Reporter reports searches from an application server. It queues them in
// memory and sends them in slow batches, so that a request never waits for
// Rankloop or fails with it. It is safe for concurrent use.
type Reporter struct {
	dataset *Dataset
	options ReporterOptions
	queue   *queue
	pace    pace // only the sending goroutine uses it

	closing chan time.Time // carries the deadline, once
	abandon context.CancelFunc
	done    chan struct{}
}

// Reporter starts a reporter. Keep one for the life of the process, and Close it.
func (d *Dataset) Reporter(options ReporterOptions) *Reporter {
	options.Interval = cmp.Or(max(options.Interval, 0), 10*time.Second)
	options.MaxQueueEvents = cmp.Or(options.MaxQueueEvents, 1000)
	options.MaxQueueBytes = cmp.Or(options.MaxQueueBytes, 16<<20)
	options.SampleRate = cmp.Or(options.SampleRate, 1)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	ctx, abandon := context.WithCancel(context.Background())
	r := &Reporter{
		dataset: d, options: options, queue: &queue{options: options, dropped: map[DropReason]int{}},
		pace:    pace{interval: options.Interval, batchSize: MaxBatchEvents},
		closing: make(chan time.Time, 1), abandon: abandon, done: make(chan struct{}),
	}
	go r.run(ctx)
	return r
}

// Report queues a copy of an event, with its first 20 results. It never waits:
// an event that it cannot take is counted in Stats, and the answer is false.
func (r *Reporter) Report(event Event) bool {
	if rand.Float64() >= r.options.SampleRate { //nolint:gosec // a sample, not a secret
		return r.queue.drop(DroppedSampled)
	}
	event.Results = event.Results[:min(len(event.Results), maxResults)]
	if !event.plausible() {
		return r.queue.drop(DroppedInvalid)
	}
	encoded, err := event.encode()
	if err != nil || len(encoded) > MaxBatchBytes {
		return r.queue.drop(DroppedInvalid)
	}
	return r.queue.add(encoded, event.Query)
}

// Stats accounts for every event given to Report.
func (r *Reporter) Stats() Stats { return r.queue.stats() }

// Close sends what is queued, until ctx ends or, if it has no deadline, for at
// most 5 s. What is left then is counted as [DroppedClosed].
func (r *Reporter) Close(ctx context.Context) Stats {
	deadline, ok := ctx.Deadline()
	if !ok {
		deadline = time.Now().Add(closeTimeout)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	defer r.abandon()
	if r.queue.close() {
		r.closing <- deadline
	}
	context.AfterFunc(ctx, r.abandon)
	<-r.done
	return r.Stats()
}

func (r *Reporter) run(ctx context.Context) {
	defer close(r.done)
	for {
		select {
		case <-time.After(r.pace.wait()):
			r.send(ctx)
		case deadline := <-r.closing:
			r.flush(ctx, deadline)
			r.queue.abandon()
			return
		}
	}
}

func (r *Reporter) flush(ctx context.Context, deadline time.Time) {
	r.pace.failures = 0
	for r.queue.stats().Queued > 0 {
		wait := r.pace.closingWait()
		if wait >= time.Until(deadline) {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if r.send(ctx) == blocked {
			return
		}
	}
}

// send makes one request, if anything is queued.
func (r *Reporter) send(ctx context.Context) outcome {
	batch := r.queue.peek(r.pace.batchSize)
	if len(batch) == 0 {
		return stored
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := r.dataset.ReportJSON(ctx, batch)
	result, atFault := r.pace.judge(err, len(batch))
	switch result {
	case stored:
		r.queue.markSent(len(batch))
		return stored
	case refused:
		r.queue.markRefused(atFault)
	case full:
		r.queue.pause(r.pace.notBefore)
	case failed, blocked:
	}
	r.options.Logger.Warn("rankloop: reporting failed", "error", err, "dropped", len(atFault))
	return result
}
