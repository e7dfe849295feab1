package cores

import (
	"context"
	"time"

	"rankloop/internal/inference"
)

// memory is the weight that the measured pace keeps at each new run: it follows the last hundred or so.
const memory = 0.99

// ledger decides which rerankings to admit, from the tokens already promised and the pace of recent runs.
type ledger struct {
	owed  map[string]int // tokens of unfinished jobs, by tenant
	total int
	// seconds over tokens is one core's pace. Both decay.
	seconds, tokens float64
}

// admit books a job if it can finish in time. A tenant's first job may use any room that is left; its further
// jobs only an equal share, with one share held back for a tenant who has yet to come.
// An idle pool admits anything, so a pace measured in a bad moment gets corrected.
func (l *ledger) admit(ctx context.Context, cost, cores int) bool {
	tenant := inference.Tenant(ctx)
	if deadline, ok := ctx.Deadline(); ok && l.total > 0 && l.seconds > 0 {
		room := time.Until(deadline).Seconds() * float64(cores) * l.tokens / l.seconds
		if float64(l.total+cost) > room {
			return false
		}
		if own := l.owed[tenant]; own > 0 && float64(own+cost) > room/float64(len(l.owed)+1) {
			return false
		}
	}
	l.owed[tenant] += cost
	l.total += cost
	return true
}

func (l *ledger) settle(ctx context.Context, cost int) {
	tenant := inference.Tenant(ctx)
	l.total -= cost
	if l.owed[tenant] -= cost; l.owed[tenant] == 0 {
		delete(l.owed, tenant)
	}
}

func (l *ledger) observe(cost int, took time.Duration) {
	l.seconds = l.seconds*memory + took.Seconds()
	l.tokens = l.tokens*memory + float64(cost)
}
