package coalesce_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"rankloop/internal/coalesce"
)

func TestEachCallGetsItsOwnOutputInRoundsOfBoundedSize(t *testing.T) {
	var running atomic.Int32
	group := coalesce.New(8, func(_ context.Context, _ string, inputs []int) (outputs []int, _ error) {
		if rounds := running.Add(1); rounds != 1 || len(inputs) > 8 {
			t.Errorf("%d rounds at once, this one of %d calls", rounds, len(inputs))
		}
		defer running.Add(-1)
		for _, n := range inputs {
			outputs = append(outputs, n*n)
		}
		return outputs, nil
	})
	var calls sync.WaitGroup
	for n := range 500 {
		calls.Go(func() {
			if got, err := group.Do(t.Context(), "key", n); got != n*n || err != nil {
				t.Errorf("%d gave %d, %v", n, got, err)
			}
		})
	}
	calls.Wait()
}

// This is what lets a revoked key be refused at once, although lookups are shared.
func TestALookupNeverSeesAnythingOlderThanItself(t *testing.T) {
	var version atomic.Int64
	lookup := coalesce.Lookup(func(context.Context, string) (int64, error) { return version.Load(), nil })
	var calls sync.WaitGroup
	for range 500 {
		calls.Go(func() {
			written := version.Add(1)
			if read, err := lookup(t.Context(), "key"); read < written || err != nil {
				t.Errorf("read %d after writing %d: %v", read, written, err)
			}
		})
	}
	calls.Wait()
}

func TestAPanicFailsOnlyItsRoundAndQuotesNothing(t *testing.T) {
	lookup := coalesce.Lookup(func(_ context.Context, key string) (string, error) { panic(key) })
	for range 2 {
		if _, err := lookup(t.Context(), "zq7secret"); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	}
}
