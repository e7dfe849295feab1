package rankloop

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

// An outcome is what became of a batch.
type outcome int

const (
	stored  outcome = iota
	refused         // some events are at fault; the others go again
	failed          // it may pass by itself
	full            // the dataset has no room
	blocked         // someone must mend the key, the URL or the project
)

const (
	maxDoublings   = 4
	closingBackoff = 100 * time.Millisecond
)

// pace decides when the next request goes, and how many events it holds.
type pace struct {
	interval  time.Duration
	batchSize int
	failures  int       // in a row
	notBefore time.Time // from Retry-After
}

// wait is jittered past Retry-After too, which tells all replicas the same second.
func (p *pace) wait() time.Duration {
	backoff := p.interval << min(p.failures, maxDoublings)
	return max(backoff, time.Until(p.notBefore)) + rand.N(backoff/2+1) //nolint:gosec // jitter
}

func (p *pace) closingWait() time.Duration {
	return max(closingBackoff*(1<<min(p.failures, maxDoublings)-1), time.Until(p.notBefore))
}

// judge reads the answer to a batch of size events, and names those to drop.
func (p *pace) judge(err error, size int) (outcome, []int) {
	if err == nil {
		p.failures, p.batchSize = 0, min(2*p.batchSize, MaxBatchEvents)
		return stored, nil
	}
	refusal, ok := errors.AsType[*Error](err)
	if !ok {
		p.failures++
		return failed, nil
	}
	p.notBefore = time.Now().Add(refusal.RetryAfter)
	atFault := slices.DeleteFunc(slices.Clone(refusal.Indexes), func(i int) bool { return i < 0 || i >= size })
	switch status := refusal.Status; {
	case refusal.Code == "retrieval_dataset_quota_exceeded":
		return full, nil
	case refusal.Code == "retrieval_ingest_rate_limited":
		// No minute would ever take a batch above the limit on events.
		if refusal.limit < size {
			p.batchSize = max(size/2, 1)
		}
		return failed, nil
	case status >= 500 || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests:
		p.failures++
		return failed, nil
	case len(atFault) > 0:
		p.failures = 0
		return refused, atFault
	case status == http.StatusRequestEntityTooLarge:
		// A proxy takes less than the server does.
		if size == 1 {
			return refused, []int{0}
		}
		p.batchSize = size / 2
		return failed, nil
	default:
		p.failures++
		return blocked, nil
	}
}
