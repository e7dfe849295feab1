package tasks

import (
	"context"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"rankloop/internal/jobs"
)

// repeat runs a pass now and then on its interval. It is a plain loop rather
// than asynq's scheduler, because the sweep is what repairs a lost Redis.
func repeat(ctx context.Context, pass jobs.Pass) {
	ticker := time.NewTicker(pass.Every)
	defer ticker.Stop()
	for {
		n, err := pass.Run(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Warn("a pass failed", "pass", pass.Name, "error", err)
		} else if n > 0 {
			slog.Debug("a pass did work", "pass", pass.Name, "count", n)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// listQueues keeps the lanes on the dashboard: asynq lists a queue only once
// a process, so a flush would hide it.
func listQueues(rdb redis.UniversalClient) jobs.Pass {
	return jobs.Pass{Name: "queues", Every: 30 * time.Second, Run: func(ctx context.Context) (int, error) {
		var names []any
		for lane := range lanes {
			names = append(names, string(lane))
		}
		n, err := rdb.SAdd(ctx, "asynq:queues", names...).Result()
		return int(n), err
	}}
}
