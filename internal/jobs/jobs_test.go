package jobs_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"rankloop/internal/jobs"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
	"rankloop/models"
	"rankloop/tasks"
)

var (
	single = jobs.Kind{Name: "single", Lane: jobs.Erasure}
	batch  = jobs.Kind{Name: "batch", Lane: jobs.Bulk}
)

type fixture struct {
	*jobs.Service
	t     *testing.T
	db    *gorm.DB
	redis *redis.Client
}

// setUp has workspaces 1 and 2, and no worker.
func setUp(t *testing.T) fixture {
	t.Parallel()
	db, rdb := stores.Database(t), stores.Redis(t)
	stores.Must(t, db.Exec(`
		WITH made AS (INSERT INTO accounts (slug, password_hash, operator, created_at) VALUES ('a', '', false, now()), ('b', '', false, now()) RETURNING *)
		INSERT INTO workspaces (account_id, slug, plan, max_storage_bytes) SELECT id, slug, 'team', 0 FROM made`).Error)
	return fixture{jobs.New(db, tasks.NewQueue(rdb), jobs.Settings{BulkInFlight: 2, Lease: time.Hour}), t, db, rdb}
}

func (f fixture) start(kind jobs.Kind, workspace int64, key string) models.Job {
	job, err := f.Start(f.t.Context(), jobs.Spec{Kind: kind, WorkspaceID: workspace, Subject: "test", Key: key, Args: 7})
	stores.Must(f.t, err)
	return job
}

func (f fixture) read(job models.Job) (now models.Job) {
	stores.Must(f.t, f.db.Take(&now, "id = ?", job.ID).Error)
	return now
}

// age makes two leases pass, and sweeps.
func (f fixture) age() int {
	stores.Must(f.t, f.db.Exec(`UPDATE jobs SET not_before = not_before - interval '2 hours',
		enqueued_at = enqueued_at - interval '2 hours', heartbeat_at = heartbeat_at - interval '2 hours'`).Error)
	n, err := f.Sweep(f.t.Context())
	stores.Must(f.t, err)
	return n
}

func TestAJobSurvivesAFlushAndRunsOnce(t *testing.T) {
	f := setUp(t)
	var runs atomic.Int32
	f.Handle(single, jobs.Handler{Do: func(ctx context.Context, attempt *jobs.Attempt) error {
		runs.Add(1)
		var n int
		return errors.Join(attempt.Args(&n), attempt.Complete(ctx, n*6, nil))
	}})
	job := f.start(single, 1, "key")
	if twin := f.start(single, 1, "key"); twin.ID != job.ID {
		t.Error("a live key made a second job")
	}
	stores.Must(t, f.redis.FlushDB(t.Context()).Err())
	if f.age()+f.age() != 2 {
		t.Error("the sweep did not send the job again")
	}

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- tasks.Work(ctx, f.redis, f.Service) }()
	testbed.Until(t, "both copies are taken", func() bool {
		return f.redis.Get(ctx, "asynq:{erasure}:processed").Val() == "2"
	})
	stop()
	stores.Must(t, <-stopped)
	if done := f.read(job); runs.Load() != 1 || done.Status != models.JobCompleted || string(done.Result) != "42" {
		t.Errorf("after %d runs: %+v", runs.Load(), done)
	}
	if next := f.start(single, 1, "key"); next.ID == job.ID {
		t.Error("an ended job still holds its key")
	}
}

func TestASilentAttemptIsFencedOff(t *testing.T) {
	f := setUp(t)
	f.Handle(single, jobs.Handler{Do: func(ctx context.Context, attempt *jobs.Attempt) error {
		f.age()
		err := attempt.Write(ctx, func(tx *gorm.DB) error { return tx.Exec("UPDATE workspaces SET plan = 'free'").Error })
		if !errors.Is(err, jobs.ErrFenced) {
			t.Errorf("the late write gave %v", err)
		}
		return err
	}})
	job := f.start(single, 1, "")
	stores.Must(t, f.Work(t.Context(), job.ID, 1))
	var written int64
	stores.Must(t, f.db.Table("workspaces").Where("plan = 'free'").Count(&written).Error)
	if job = f.read(job); written != 0 || job.Status != models.JobQueued || job.Attempt != 2 || job.ErrorClass != "WORKER_LOST" {
		t.Errorf("%d rows written, and %+v", written, job)
	}
}

func TestOutcomes(t *testing.T) {
	for name, test := range map[string]struct {
		do               func(stop func()) error
		status, class    string
		failures, failed int
	}{
		"an error is retried, to a cap": {func(func()) error { return errors.New("private") }, models.JobFailed, "INTERNAL", 6, 1},
		"so is a panic":                 {func(func()) error { panic("private") }, models.JobFailed, "INTERNAL", 6, 1},
		"a permanent one is not":        {func(func()) error { return &jobs.Failure{Class: "EMPTY", Permanent: true} }, models.JobFailed, "EMPTY", 1, 1},
		"waiting costs nothing":         {func(func()) error { return jobs.Later(time.Minute) }, models.JobQueued, "", 0, 0},
		"nor does a shutdown":           {func(stop func()) error { stop(); return context.Canceled }, models.JobQueued, "", 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			f, failed := setUp(t), 0
			job := f.start(single, 1, "")
			for range 8 {
				ctx, stop := context.WithCancel(t.Context())
				f.Handle(single, jobs.Handler{
					Do:     func(context.Context, *jobs.Attempt) error { return test.do(stop) },
					Failed: func(*gorm.DB, models.Job) error { failed++; return nil },
				})
				_ = f.Work(ctx, job.ID, f.read(job).Attempt)
				stop()
			}
			if job = f.read(job); job.Status != test.status || job.ErrorClass != test.class || job.Failures != test.failures || failed != test.failed {
				t.Errorf("Failed ran %d times, and %+v", failed, job)
			}
		})
	}
}

func TestAWorkspaceHasFewBatchesInFlight(t *testing.T) {
	f := setUp(t)
	f.Handle(batch, jobs.Handler{Do: func(context.Context, *jobs.Attempt) error { return nil }})
	var busy []models.Job
	for range 4 {
		busy = append(busy, f.start(batch, 1, ""))
	}
	sent := func(job models.Job) bool { return f.read(job).EnqueuedAt != nil }
	if !sent(busy[1]) || sent(busy[2]) || !sent(f.start(batch, 2, "")) || !sent(f.start(single, 1, "")) {
		t.Fatal("the cap is not two batches of one workspace")
	}
	stores.Must(t, f.Work(t.Context(), busy[0].ID, 1))
	if !sent(busy[2]) || sent(busy[3]) {
		t.Error("an ended batch did not make room for exactly one")
	}
}

type refusingQueue struct{}

func (refusingQueue) Enqueue(context.Context, models.Job) error { return errors.New("away") }

func TestAJobThatTheQueueRefusedGoesWithTheNextSweep(t *testing.T) {
	f := setUp(t)
	cutOff := f
	cutOff.Service = jobs.New(f.db, refusingQueue{}, jobs.Settings{BulkInFlight: 2, Lease: time.Hour})
	cutOff.start(single, 1, "")
	if sent, err := f.Sweep(t.Context()); sent != 1 || err != nil {
		t.Errorf("the sweep sent %d: %v", sent, err)
	}
}
