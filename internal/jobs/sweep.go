package jobs

import (
	"context"
	"errors"
	"time"

	"rankloop/models"
)

// pruneAfter is how long an ended job that no user reads stays for operators.
const pruneAfter = time.Hour

// Pass is one round of periodic work, which returns how much it did. Every
// worker runs every pass, so a pass must be safe beside itself.
type Pass struct {
	Name  string
	Every time.Duration
	Run   func(ctx context.Context) (int, error)
}

// Every registers a pass.
func (s *Service) Every(name string, every time.Duration, run func(ctx context.Context) (int, error)) {
	s.passes = append(s.passes, Pass{Name: name, Every: every, Run: run})
}

// Passes is the schedule.
func (s *Service) Passes() []Pass { return s.passes }

// Sweep takes jobs from workers that have gone silent, and enqueues what is
// due or may have been lost. It returns the number enqueued.
func (s *Service) Sweep(ctx context.Context) (int, error) {
	db, lease := s.db.WithContext(ctx), s.settings.Lease.Seconds()

	var silent []models.Job
	if err := db.Find(&silent, "status = 'running' AND heartbeat_at < now() - make_interval(secs => ?)", lease).Error; err != nil {
		return 0, err
	}
	var trouble []error
	for _, job := range silent {
		err := s.fail(ctx, &Attempt{Job: job, db: s.db}, &Failure{Class: "WORKER_LOST", Message: "The worker stopped answering."})
		if _, ended := errors.AsType[*Failure](err); !ended && !errors.Is(err, ErrFenced) {
			trouble = append(trouble, err)
		}
	}

	// A job that is only waiting its turn is sent twice, and the second is ignored.
	var lost []models.Job
	trouble = append(trouble, db.Raw(`
		UPDATE jobs SET enqueued_at = now() WHERE id IN (
			SELECT id FROM jobs WHERE status = 'queued' AND enqueued_at < now() - make_interval(secs => ?) FOR UPDATE SKIP LOCKED)
		RETURNING id, kind, lane, attempt`, lease).Scan(&lost).Error)
	trouble = append(trouble, s.enqueue(ctx, lost))

	var workspaces []int64
	trouble = append(trouble, db.Model(&models.Job{}).Distinct().
		Where("status = 'queued' AND enqueued_at IS NULL AND not_before <= now()").Pluck("workspace_id", &workspaces).Error)
	sent := len(lost)
	for _, id := range workspaces {
		n, err := s.dispatch(ctx, id)
		sent, trouble = sent+n, append(trouble, err)
	}

	trouble = append(trouble, db.Delete(&models.Job{}, "NOT keep AND finished_at < now() - make_interval(secs => ?)", pruneAfter.Seconds()).Error)
	return sent, errors.Join(trouble...)
}
