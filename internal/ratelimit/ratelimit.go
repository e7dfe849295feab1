// Package ratelimit counts in Redis what each UTC minute allows. While Redis is
// away the limits lapse, and no caller waits for it.
package ratelimit

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/redis/go-redis/v9"
)

const (
	// Window is how long a counter counts.
	Window = time.Minute
	// probeEvery is the least time between two looks at a Redis that was away.
	probeEvery = time.Second
)

var lapsed = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "rankloop_rate_limit_lapsed_total",
	Help: "Requests and events that were let through uncounted because Redis did not answer.",
}, []string{"limit"})

// A counter outlives its minute, for replicas whose clocks are a little behind.
var (
	take = redis.NewScript(`
		local granted = math.min(tonumber(ARGV[1]), tonumber(ARGV[2]) - tonumber(redis.call('GET', KEYS[1]) or 0))
		if granted <= 0 then return 0 end
		if redis.call('INCRBY', KEYS[1], granted) == granted then redis.call('EXPIRE', KEYS[1], 120) end
		return granted`)
	giveBack = redis.NewScript(`
		local held = math.min(tonumber(ARGV[1]), tonumber(redis.call('GET', KEYS[1]) or 0))
		if held > 0 then redis.call('DECRBY', KEYS[1], held) end
		return held`)
)

// Settings are the operator's choices.
type Settings struct {
	// Timeout is how long Redis may take before the limits lapse.
	Timeout time.Duration `env:"RANKLOOP_RATE_LIMIT_TIMEOUT" envDefault:"500ms"`
}

// Limiter hands out each minute's allowances.
type Limiter struct {
	redis    redis.UniversalClient
	settings Settings
	// nextProbe is in Unix nanoseconds, and zero while Redis answers.
	nextProbe atomic.Int64
}

// New makes a limiter.
func New(client redis.UniversalClient, settings Settings) *Limiter {
	return &Limiter{redis: client, settings: settings}
}

// Counter is one subject's use of one limit, in the minute that holds At.
type Counter struct {
	Name    string
	Subject int64
	Limit   int64
	At      time.Time
}

func (c Counter) key() string {
	return fmt.Sprintf("rankloop:limit:%s:%d:%d", c.Name, c.Subject, c.At.Truncate(Window).Unix())
}

// Remaining is the time until the next minute, rounded up to whole seconds.
func (c Counter) Remaining() time.Duration {
	return c.At.Truncate(Window).Add(Window).Sub(c.At.Truncate(time.Second))
}

// Grant is what Take reserved.
type Grant struct {
	Count int64
	// key is empty if Redis did not count it.
	key string
}

// Take reserves as much of want as the minute has left.
func (l *Limiter) Take(ctx context.Context, counter Counter, want int64) Grant {
	if want == 0 {
		return Grant{}
	}
	key := counter.key()
	if granted, answered := l.run(ctx, take, key, want, counter.Limit); answered {
		return Grant{Count: granted, key: key}
	}
	lapsed.WithLabelValues(counter.Name).Add(float64(want))
	return Grant{Count: want}
}

// GiveBack returns part of a grant that went unused.
func (l *Limiter) GiveBack(ctx context.Context, grant Grant, unused int64) {
	if unused > 0 && grant.key != "" {
		l.run(ctx, giveBack, grant.key, unused)
	}
}

func (l *Limiter) run(ctx context.Context, script *redis.Script, key string, args ...any) (result int64, answered bool) {
	next := time.Now().Add(probeEvery).UnixNano()
	if due := l.nextProbe.Load(); due != 0 {
		if time.Now().UnixNano() >= due && l.nextProbe.CompareAndSwap(due, next) {
			go l.probe(context.WithoutCancel(ctx))
		}
		return 0, false
	}
	// A caller that gives up says nothing about Redis.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), l.settings.Timeout)
	defer cancel()
	result, err := script.Run(ctx, l.redis, []string{key}, args...).Int64()
	if err != nil && l.nextProbe.CompareAndSwap(0, next) {
		slog.WarnContext(ctx, "the minute limits lapse until Redis answers", "error", err)
	}
	return result, err == nil
}

// probe writes, because a demoted or full Redis still answers a ping.
func (l *Limiter) probe(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, l.settings.Timeout)
	defer cancel()
	if l.redis.Set(ctx, "rankloop:limit:probe", 1, time.Second).Err() == nil && l.nextProbe.Swap(0) != 0 {
		slog.InfoContext(ctx, "the minute limits hold again")
	}
}
