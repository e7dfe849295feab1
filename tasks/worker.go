package tasks

import (
	"context"
	"fmt"
	"log/slog"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"rankloop/internal/jobs"
)

// lanes gives each lane's slots on one worker, and how often it looks at an empty queue.
var lanes = map[jobs.Lane]struct {
	slots int
	poll  time.Duration
}{
	// One more than the cores keeps them busy while a batch talks to Postgres.
	jobs.Bulk:     {runtime.GOMAXPROCS(0) + 1, 20 * time.Millisecond},
	jobs.Compile:  {2, 20 * time.Millisecond},
	jobs.Learning: {2, 200 * time.Millisecond},
	jobs.Erasure:  {2, 200 * time.Millisecond},
	jobs.Counters: {1, 200 * time.Millisecond},
}

// Work runs jobs and the schedule until ctx ends. Running jobs are then handed
// back for another worker to resume.
func Work(ctx context.Context, rdb redis.UniversalClient, service *jobs.Service) error {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()

	// The task's own context would end with asynq's lease, whenever Redis is away.
	handler := asynq.HandlerFunc(func(_ context.Context, task *asynq.Task) error {
		id, number, _ := strings.Cut(string(task.Payload()), ":")
		attempt, err := strconv.Atoi(number)
		if err != nil {
			return fmt.Errorf("the payload is not id:attempt: %w", asynq.SkipRetry)
		}
		return service.Work(ctx, id, attempt)
	})
	for lane, size := range lanes {
		server := asynq.NewServerFromRedisClient(rdb, asynq.Config{
			Queues: map[string]int{string(lane): 1}, Concurrency: size.slots, TaskCheckInterval: size.poll,
			Logger: logger{}, LogLevel: asynq.WarnLevel,
		})
		if err := server.Start(handler); err != nil {
			return err
		}
		running.Go(func() {
			<-ctx.Done()
			server.Shutdown()
		})
	}
	for _, pass := range service.Passes() {
		running.Go(func() { repeat(ctx, pass) })
	}
	running.Go(func() { repeat(ctx, listQueues(rdb)) })
	<-ctx.Done()
	return nil
}

// logger passes asynq's messages to slog.
type logger struct{}

func (logger) Debug(args ...any) { slog.Debug(fmt.Sprint(args...)) }
func (logger) Info(args ...any)  { slog.Info(fmt.Sprint(args...)) }
func (logger) Warn(args ...any)  { slog.Warn(fmt.Sprint(args...)) }
func (logger) Error(args ...any) { slog.Error(fmt.Sprint(args...)) }
func (logger) Fatal(args ...any) { slog.Error(fmt.Sprint(args...)) }
