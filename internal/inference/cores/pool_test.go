package cores_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rankloop/internal/inference"
	"rankloop/internal/inference/cores"
)

// work sleeps a millisecond a token, on the test's own clock.
func work(ctx context.Context, pool *cores.Pool, class cores.Class, costs []int, started func(i int)) error {
	return pool.Run(ctx, class, costs, func(i int) error {
		started(i)
		time.Sleep(time.Duration(costs[i]) * time.Millisecond)
		return nil
	})
}

func ignore(int) {}

func TestOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := cores.New(1)
		var order []string
		var jobs sync.WaitGroup
		submit := func(name string, class cores.Class, costs ...int) {
			jobs.Go(func() {
				if err := work(t.Context(), pool, class, costs, func(i int) { order = append(order, fmt.Sprint(name, i)) }); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		submit("compile", cores.Bulk, 5, 5, 5)
		submit("small", cores.Bulk, 1)
		submit("first", cores.Rerank, 1, 9)
		submit("second", cores.Rerank, 1)
		submit("query", cores.Query, 1)
		jobs.Wait()
		want := []string{"compile0", "query0", "first1", "first0", "second0", "compile1", "small0", "compile2"}
		if !slices.Equal(order, want) {
			t.Errorf("got %v, want %v", order, want)
		}
	})
}

func TestOneRunACore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := work(t.Context(), cores.New(2), cores.Bulk, []int{10, 10, 10, 30}, ignore)
		if took := time.Since(start); err != nil || took != 30*time.Millisecond {
			t.Errorf("took %v: %v", took, err)
		}
	})
}

func TestAFloodLeavesRoomForOtherTenants(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, costs := cores.New(2), slices.Repeat([]int{10}, 20) // 100 ms of the pool
		if err := work(t.Context(), pool, cores.Rerank, costs, ignore); err != nil {
			t.Fatal(err)
		}
		var mu sync.Mutex
		var jobs sync.WaitGroup
		served := map[string]int{}
		for _, tenant := range append(slices.Repeat([]string{"flood"}, 20), "a", "b", "c", "d", "e", "late") {
			jobs.Go(func() {
				ctx, cancel := context.WithTimeout(inference.WithTenant(t.Context(), tenant), 1050*time.Millisecond)
				defer cancel()
				err := work(ctx, pool, cores.Rerank, costs, ignore)
				mu.Lock()
				defer mu.Unlock()
				if err == nil {
					served[tenant]++
				} else if !errors.Is(err, inference.ErrOverloaded) {
					t.Errorf("%s was admitted, then failed: %v", tenant, err)
				}
			})
			synctest.Wait()
		}
		jobs.Wait()
		if got, want := fmt.Sprint(served), "map[a:1 b:1 c:1 d:1 e:1 flood:5]"; got != want {
			t.Errorf("served %s, want %s", got, want)
		}
	})
}

func TestAJobEndsAtItsDeadlineOrFirstError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool, runs := cores.New(1), 0
		ctx, cancel := context.WithTimeout(t.Context(), 25*time.Millisecond)
		defer cancel()
		err := work(ctx, pool, cores.Rerank, slices.Repeat([]int{10}, 9), func(int) { runs++ })
		if !errors.Is(err, inference.ErrTimeout) || runs != 3 {
			t.Errorf("%d runs: %v", runs, err)
		}
		runs = 0
		err = pool.Run(t.Context(), cores.Bulk, []int{1, 1, 1}, func(int) error {
			runs++
			return inference.ErrBadReply
		})
		if !errors.Is(err, inference.ErrBadReply) || runs != 1 {
			t.Errorf("%d runs: %v", runs, err)
		}
	})
}
