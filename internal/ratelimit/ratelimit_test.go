package ratelimit_test

import (
	"context"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"rankloop/internal/ratelimit"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

var (
	noon = time.Date(2026, 9, 17, 12, 0, 0, 0, time.UTC)
	// patient keeps a busy test machine from looking like an outage.
	patient = ratelimit.Settings{Timeout: 30 * time.Second}
)

func TestGrantsAgreeWithPlainCounting(t *testing.T) {
	t.Parallel()
	client := stores.Redis(t)
	limiter, random := ratelimit.New(client, patient), rand.New(rand.NewPCG(1, 1))
	used := map[ratelimit.Counter]int64{}
	for range 500 {
		minute := ratelimit.Counter{Name: []string{"requests", "events"}[random.IntN(2)], Subject: random.Int64N(3), At: noon.Add(time.Duration(random.IntN(3)) * time.Minute)}
		counter, want := minute, random.Int64N(8)
		counter.Limit, counter.At = 20+random.Int64N(20), minute.At.Add(time.Duration(random.Int64N(int64(time.Minute)))).In(time.FixedZone("", 5*3600+45*60))
		grant := limiter.Take(t.Context(), counter, want)
		if left := max(counter.Limit-used[minute], 0); grant.Count != min(want, left) {
			t.Fatalf("%+v has %d left, and granted %d of %d", counter, left, grant.Count, want)
		}
		unused := random.Int64N(grant.Count + 1)
		limiter.GiveBack(t.Context(), grant, unused)
		used[minute] += grant.Count - unused
	}
	for _, key := range client.Keys(t.Context(), "*").Val() {
		if life := client.TTL(t.Context(), key).Val(); life <= 0 {
			t.Errorf("%s never expires", key)
		}
	}
}

func TestReplicasShareAMinuteEvenWhenCallersGiveUp(t *testing.T) {
	t.Parallel()
	client := stores.Redis(t)
	gone, cancel := context.WithCancel(t.Context())
	cancel()
	var granted atomic.Int64
	var all sync.WaitGroup
	for range 20 {
		all.Go(func() {
			granted.Add(ratelimit.New(client, patient).Take(gone, ratelimit.Counter{Limit: 50, At: noon}, 3).Count)
		})
	}
	if all.Wait(); granted.Load() != 50 {
		t.Errorf("%d were granted", granted.Load())
	}
}

func TestLimitsLapseWithoutRedisAndThenHoldAgain(t *testing.T) {
	t.Parallel()
	options, err := redis.ParseURL(stores.RedisURL(t))
	stores.Must(t, err)
	var reachable atomic.Bool
	options.Dialer = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !reachable.Load() {
			return nil, net.ErrClosed
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	client := redis.NewClient(options)
	defer client.Close()
	limiter, counter := ratelimit.New(client, patient), ratelimit.Counter{Limit: 2, At: noon}
	uncounted := limiter.Take(t.Context(), counter, 5)
	if uncounted.Count != 5 {
		t.Fatalf("%d were granted", uncounted.Count)
	}
	reachable.Store(true)
	testbed.Until(t, "the limit holds", func() bool { return limiter.Take(t.Context(), counter, 5).Count == 2 })
	limiter.GiveBack(t.Context(), uncounted, 5)
	if limiter.Take(t.Context(), counter, 1).Count != 0 {
		t.Error("a grant that was never counted made room")
	}
}

func TestTheWaitIsRoundedUp(t *testing.T) {
	for past, want := range map[time.Duration]time.Duration{0: 60, 16 * time.Second: 44, 16900 * time.Millisecond: 44, time.Minute - 1: 1} {
		if got := (ratelimit.Counter{At: noon.Add(past)}).Remaining(); got != want*time.Second {
			t.Errorf("%v past the minute: %v", past, got)
		}
	}
}
