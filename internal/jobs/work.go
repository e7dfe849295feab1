package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"rankloop/models"
)

// maxFailures caps a job's attempts. With the backoff they span a little over two leases.
const maxFailures = 6

// Handler does one kind of job.
type Handler struct {
	// Do may run more than once, so it writes through its Attempt. Returning nil completes the job.
	Do func(ctx context.Context, attempt *Attempt) error
	// Failed, if set, runs in the transaction that fails the job for good.
	Failed func(tx *gorm.DB, job models.Job) error
}

// Handle registers a kind's handler.
func (s *Service) Handle(kind Kind, handler Handler) { s.handlers[kind.Name] = handler }

// Attempt is one worker's hold on a job.
type Attempt struct {
	Job       models.Job
	db        *gorm.DB
	completed bool
}

// Args decodes the job's arguments.
func (a *Attempt) Args(into any) error { return json.Unmarshal(a.Job.Args, into) }

func (a *Attempt) held(db *gorm.DB) *gorm.DB {
	return db.Model(&models.Job{}).Where("id = ? AND attempt = ? AND status = 'running'", a.Job.ID, a.Job.Attempt)
}

// Write runs a transaction that commits only if the attempt still holds the job.
func (a *Attempt) Write(ctx context.Context, write func(tx *gorm.DB) error) error {
	return a.fenced(ctx, write, map[string]any{"heartbeat_at": gorm.Expr("clock_timestamp()")})
}

// Complete is the last Write: it also stores the result and completes the job. Both may be nil.
func (a *Attempt) Complete(ctx context.Context, result any, write func(tx *gorm.DB) error) error {
	encoded, err := json.Marshal(result)
	if err != nil {
		return err
	}
	err = a.fenced(ctx, write, map[string]any{
		"status": models.JobCompleted, "result": string(encoded), "finished_at": gorm.Expr("clock_timestamp()"),
		"error_class": "", "error_message": "",
	})
	a.completed = err == nil
	return err
}

// fenced takes the job's row last. Heartbeats then go on during a long write,
// and the order of locks is always the subject's rows, then the job's.
func (a *Attempt) fenced(ctx context.Context, write func(tx *gorm.DB) error, change map[string]any) error {
	return a.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if write != nil {
			if err := write(tx); err != nil {
				return err
			}
		}
		return models.Touched(a.held(tx).Updates(change), ErrFenced)
	})
}

// Progress records how far the job is.
func (a *Attempt) Progress(ctx context.Context, done, total int64) error {
	return models.Touched(a.held(a.db.WithContext(ctx)).Updates(map[string]any{"done": done, "total": total}), ErrFenced)
}

// Work runs an attempt, unless it is a repeat or has been superseded. If ctx
// ends first, the job goes back to the queue. The error is for operators: the
// job's row has already recorded it.
func (s *Service) Work(ctx context.Context, id string, number int) error {
	attempt := &Attempt{db: s.db}
	claim := s.db.WithContext(ctx).Model(&attempt.Job).Clauses(clause.Returning{}).
		Where("id = ? AND attempt = ? AND status = 'queued'", id, number).
		Updates(map[string]any{"status": models.JobRunning, "heartbeat_at": gorm.Expr("now()")})
	if claim.Error != nil || claim.RowsAffected == 0 {
		return claim.Error
	}
	defer s.Dispatch(ctx, attempt.Job.WorkspaceID)

	err := s.do(ctx, attempt)
	stopping := ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.settings.Lease)
	defer cancel()
	wait, later := errors.AsType[Later](err)
	switch {
	case attempt.completed:
		return nil
	case err == nil:
		err = attempt.Complete(ctx, nil, nil)
	case errors.Is(err, ErrFenced):
	case later || stopping:
		err = attempt.fenced(ctx, nil, requeued(time.Duration(wait)))
	default:
		err = s.fail(ctx, attempt, asFailure(err))
	}
	if errors.Is(err, ErrFenced) {
		return nil
	}
	return err
}

func (s *Service) do(ctx context.Context, attempt *Attempt) (err error) {
	handler, ok := s.handlers[attempt.Job.Kind]
	if !ok {
		return fmt.Errorf("this worker knows no job of kind %s", attempt.Job.Kind)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go s.heartbeat(ctx, attempt, stop)
	defer func() {
		// The panic's value may hold a user's text; the stack does not.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic of type %T: %s", cause, debug.Stack())
		}
	}()
	return handler.Do(ctx, attempt)
}

func (s *Service) heartbeat(ctx context.Context, attempt *Attempt, lost func()) {
	ticker := time.NewTicker(s.settings.Lease / 5)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// A handler may go on after it has completed its job.
		beat := s.db.WithContext(ctx).Model(&models.Job{}).
			Where("id = ? AND attempt = ? AND status IN ('running', 'completed')", attempt.Job.ID, attempt.Job.Attempt).
			Update("heartbeat_at", gorm.Expr("now()"))
		if beat.Error == nil && beat.RowsAffected == 0 {
			lost()
		}
	}
}

// fail queues the job again after a backoff, or ends it.
func (s *Service) fail(ctx context.Context, attempt *Attempt, failure *Failure) error {
	job := attempt.Job
	job.Failures++
	job.ErrorClass, job.ErrorMessage = failure.Class, failure.Message
	final := failure.Permanent || job.Failures >= maxFailures

	change := requeued(s.settings.Lease / 15 << (job.Failures - 1))
	var write func(tx *gorm.DB) error
	if final {
		change = map[string]any{"status": models.JobFailed, "finished_at": gorm.Expr("clock_timestamp()")}
		if failed := s.handlers[job.Kind].Failed; failed != nil {
			write = func(tx *gorm.DB) error { return failed(tx, job) }
		}
	}
	change["failures"], change["error_class"], change["error_message"] = job.Failures, job.ErrorClass, job.ErrorMessage
	if err := attempt.fenced(ctx, write, change); err != nil {
		return err
	}
	slog.WarnContext(ctx, "a job's attempt failed", "job", job.ID, "kind", job.Kind, "final", final, "error", failure)
	if final {
		return &Failure{Class: failure.Class, Message: failure.Message}
	}
	return nil
}

func requeued(wait time.Duration) map[string]any {
	return map[string]any{
		"status": models.JobQueued, "attempt": gorm.Expr("attempt + 1"), "enqueued_at": nil,
		"not_before": gorm.Expr("now() + make_interval(secs => ?)", wait.Seconds()),
	}
}
