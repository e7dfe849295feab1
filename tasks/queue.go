// Package tasks puts jobs on asynq: a queue for each lane, a task type for
// each kind, and a payload of nothing but "id:attempt".
package tasks

import (
	"context"
	"fmt"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"rankloop/internal/jobs"
	"rankloop/models"
)

// taskTimeout only lifts asynq's own: a job lives as long as its heartbeat.
const taskTimeout = 7 * 24 * time.Hour

// Queue implements jobs.Queue.
type Queue struct{ client *asynq.Client }

// NewQueue enqueues through a connection that the caller closes.
func NewQueue(rdb redis.UniversalClient) jobs.Queue {
	return Queue{client: asynq.NewClientFromRedisClient(rdb)}
}

// Enqueue sends an attempt. It has no task id, which an archived twin would
// block, and no retries, which are the job table's business.
func (q Queue) Enqueue(ctx context.Context, job models.Job) error {
	task := asynq.NewTask(job.Kind, fmt.Appendf(nil, "%s:%d", job.ID, job.Attempt))
	_, err := q.client.EnqueueContext(ctx, task, asynq.Queue(job.Lane), asynq.MaxRetry(0), asynq.Timeout(taskTimeout))
	return err
}
