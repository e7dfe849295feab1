// Package cores shares a process's cores among model runs: one run a core, the most urgent first.
package cores

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"rankloop/internal/inference"
)

// Class orders work. A run is never interrupted, so a class waits for at most one run of a later one.
type Class int

const (
	// Query is the embedding of a live search's query.
	Query Class = iota
	// Rerank is a live search's reranking. Its jobs run in order of arrival, and may be refused.
	Rerank
	// Bulk is all else. Its jobs take turns, so a small one does not wait for a large one.
	Bulk
)

// A Pool is safe for concurrent use. It holds goroutines only while it has work.
type Pool struct {
	size int

	mu      sync.Mutex
	workers int
	queues  [Bulk + 1][]*job
	ledger  ledger
}

// New returns a pool that runs at most size runs at once.
func New(size int) *Pool {
	return &Pool{size: size, ledger: ledger{owed: map[string]int{}}}
}

type job struct {
	class   Class
	costs   []int
	run     func(int) error
	waiting []int // runs not yet started, the longest first so that the cores finish together
	running int
	err     error
	done    chan struct{}
}

// Run calls run(i) for each cost, which is that run's length in tokens, and returns the first error.
// When ctx ends it starts no more, and returns once those under way are over.
// A Rerank job that cannot finish by ctx's deadline is refused whole, with ErrOverloaded.
func (p *Pool) Run(ctx context.Context, class Class, costs []int, run func(i int) error) error {
	if ctx.Err() != nil || len(costs) == 0 {
		return inference.Interrupted(ctx)
	}
	j := &job{class: class, costs: costs, run: run, waiting: make([]int, len(costs)), done: make(chan struct{})}
	total := 0
	for i, cost := range costs {
		j.waiting[i] = i
		total += cost
	}
	slices.SortStableFunc(j.waiting, func(a, b int) int { return cmp.Compare(costs[b], costs[a]) })

	p.mu.Lock()
	if class == Rerank {
		if !p.ledger.admit(ctx, total, p.size) {
			p.mu.Unlock()
			return inference.Fail(inference.ErrOverloaded, "", nil)
		}
		defer func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.ledger.settle(ctx, total)
		}()
	}
	p.queues[class] = append(p.queues[class], j)
	for range min(len(costs), p.size-p.workers) {
		p.workers++
		go p.work()
	}
	p.mu.Unlock()

	defer context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(j.waiting) > 0 {
			p.abandon(j, inference.Interrupted(ctx))
			j.closeIfOver()
		}
	})()
	<-j.done
	return j.err
}

func (p *Pool) work() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for j, i := p.take(); j != nil; j, i = p.take() {
		p.mu.Unlock()
		start := time.Now()
		err := j.run(i)
		p.mu.Lock()
		if j.class == Rerank {
			p.ledger.observe(j.costs[i], time.Since(start))
		}
		j.running--
		if err != nil {
			p.abandon(j, err)
		}
		j.closeIfOver()
	}
	p.workers--
}

// take starts the most urgent run, if there is one. A job is queued only while it has runs waiting.
func (p *Pool) take() (*job, int) {
	for class, queue := range p.queues {
		if len(queue) == 0 {
			continue
		}
		j := queue[0]
		i := j.waiting[0]
		j.waiting = j.waiting[1:]
		j.running++
		switch {
		case len(j.waiting) == 0:
			p.queues[class] = slices.Delete(queue, 0, 1)
		case j.class == Bulk:
			p.queues[class] = append(slices.Delete(queue, 0, 1), j)
		}
		return j, i
	}
	return nil, 0
}

func (p *Pool) abandon(j *job, err error) {
	if j.err == nil {
		j.err = err
	}
	j.waiting = nil
	p.queues[j.class] = slices.DeleteFunc(p.queues[j.class], func(other *job) bool { return other == j })
}

func (j *job) closeIfOver() {
	if len(j.waiting) == 0 && j.running == 0 {
		close(j.done)
	}
}
