package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"rankloop/models"
)

// enqueueTimeout bounds what a stalled queue can add to a request.
const enqueueTimeout = 500 * time.Millisecond

// Dispatch enqueues the workspace's due jobs. It cannot fail: the sweep sends
// whatever it could not.
func (s *Service) Dispatch(ctx context.Context, workspaceID int64) {
	if _, err := s.dispatch(context.WithoutCancel(ctx), workspaceID); err != nil {
		slog.WarnContext(ctx, "jobs wait for the sweep", "workspace", workspaceID, "error", err)
	}
}

func (s *Service) dispatch(ctx context.Context, workspaceID int64) (int, error) {
	var due []models.Job
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		// One dispatcher a workspace at a time keeps the count of its batches exact.
		if err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' dispatch', ?))`, workspaceID).Error; err != nil {
			return err
		}
		return tx.Raw(`
			WITH live AS NOT MATERIALIZED (
				SELECT * FROM jobs WHERE workspace_id = @workspace AND status IN ('queued', 'running')
			), waiting AS NOT MATERIALIZED (
				SELECT * FROM live WHERE status = 'queued' AND enqueued_at IS NULL AND not_before <= clock_timestamp()
			), chosen AS (
				SELECT id FROM waiting WHERE lane <> 'bulk'
				UNION ALL
				(SELECT id FROM waiting WHERE lane = 'bulk' ORDER BY not_before
				 LIMIT greatest(0, @most - (SELECT count(*) FROM live WHERE lane = 'bulk' AND enqueued_at IS NOT NULL)))
			)
			UPDATE jobs SET enqueued_at = now()
			WHERE id IN (SELECT id FROM jobs WHERE id IN (SELECT id FROM chosen) AND status = 'queued' FOR UPDATE SKIP LOCKED)
			RETURNING id, kind, lane, attempt`,
			map[string]any{"workspace": workspaceID, "most": s.settings.BulkInFlight}).Scan(&due).Error
	})
	if err != nil {
		return 0, err
	}
	return len(due), s.enqueue(ctx, due)
}

func (s *Service) enqueue(ctx context.Context, due []models.Job) error {
	for i, job := range due {
		brief, cancel := context.WithTimeout(ctx, enqueueTimeout)
		err := s.queue.Enqueue(brief, job)
		cancel()
		if err != nil {
			return errors.Join(err, s.unsent(ctx, due[i:]))
		}
	}
	return nil
}

// unsent lets the next sweep send jobs that would otherwise wait out a lease.
func (s *Service) unsent(ctx context.Context, jobs []models.Job) error {
	ids := make([]string, len(jobs))
	for i, job := range jobs {
		ids[i] = job.ID
	}
	_, err := models.ExecSet(s.db.WithContext(ctx), `
		UPDATE jobs SET enqueued_at = NULL
		WHERE id IN (SELECT id FROM jobs WHERE id = ANY ($1) AND status = 'queued' FOR UPDATE SKIP LOCKED)`, ids)
	return err
}
