// Package tally keeps a dataset's counters, so that no read has to count rows.
// A write appends one row to a backlog; a worker folds the backlog into a
// snapshot, and so does any read that finds the snapshot behind.
package tally

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/jobs"
	"rankloop/models"
)

// passEvery bounds the backlog that a read may have to fold.
const passEvery = 500 * time.Millisecond

var countJob = jobs.Kind{Name: "counters", Lane: jobs.Counters}

// Step is what one event or pair adds to its query's counts.
type Step struct{ Waiting, Skipped, Promoted, Pairs int }

// Change is a write to a dataset's events or pairs.
type Change struct {
	// Step applies once for each of QueryKeys.
	Step
	QueryKeys []int64
	// ReceivedEvents, TextBytes and PromotedPairs add to the dataset's totals.
	ReceivedEvents, TextBytes, PromotedPairs int64
}

// Record notes a change in the transaction that makes it, which holds the dataset's lock.
func Record(tx *gorm.DB, datasetID int64, c Change) error {
	if len(c.QueryKeys) == 0 {
		return nil
	}
	return tx.Exec(`
		WITH dataset AS (
			UPDATE datasets SET changes = changes + 1,
				retained_events = retained_events + ($2::int + $3::int + $4::int) * cardinality($6::bigint[]),
				live_pairs = live_pairs + $5::int * cardinality($6), pair_changes = pair_changes + abs($5),
				received_events = received_events + $7, retained_text_bytes = retained_text_bytes + $8,
				promoted_pairs = promoted_pairs + $9
			WHERE id = $1 RETURNING id, changes)
		INSERT INTO count_backlog (dataset_id, change, waiting, skipped, promoted, pairs, query_keys)
		SELECT id, changes, $2, $3, $4, $5, $6 FROM dataset`,
		datasetID, c.Waiting, c.Skipped, c.Promoted, c.Pairs, c.QueryKeys, c.ReceivedEvents, c.TextBytes, c.PromotedPairs).Error
}

// Service keeps the snapshots.
type Service struct {
	db   *gorm.DB
	jobs *jobs.Service
}

// New makes the service, and gives the worker its job and its pass.
func New(db *gorm.DB, queue *jobs.Service) *Service {
	s := &Service{db: db, jobs: queue}
	queue.Every("counters", passEvery, s.startJobs)
	queue.Handle(countJob, jobs.Handler{Do: s.count})
	return s
}

func (s *Service) startJobs(ctx context.Context) (int, error) {
	var behind []struct{ ID, WorkspaceID int64 }
	err := s.db.WithContext(ctx).Raw(`
		SELECT d.id, p.workspace_id FROM datasets d JOIN projects p ON p.id = d.project_id
		LEFT JOIN count_snapshots s ON s.dataset_id = d.id WHERE d.changes > coalesce(s.changes, 0)`).Scan(&behind).Error
	for _, dataset := range behind {
		subject := catalog.DatasetSubject(dataset.ID)
		_, failed := s.jobs.Start(ctx, jobs.Spec{Kind: countJob, WorkspaceID: dataset.WorkspaceID, Subject: subject, Key: subject, Args: dataset.ID})
		err = errors.Join(err, failed)
	}
	return len(behind), err
}

func (s *Service) count(ctx context.Context, attempt *jobs.Attempt) error {
	var datasetID int64
	if err := attempt.Args(&datasetID); err != nil {
		return err
	}
	if _, err := s.Current(ctx, datasetID); !errors.Is(err, catalog.ErrDatasetNotFound) {
		return err
	}
	return nil
}

// Current is the dataset's snapshot, with every write that has committed. query_counts is then as current.
func (s *Service) Current(ctx context.Context, datasetID int64) (snapshot models.CountSnapshot, err error) {
	db := s.db.WithContext(ctx)
	fresh := db.Raw(`SELECT s.* FROM count_snapshots s JOIN datasets d ON d.id = s.dataset_id AND d.changes = s.changes WHERE d.id = ?`,
		datasetID).Scan(&snapshot)
	if fresh.Error != nil || fresh.RowsAffected > 0 {
		return snapshot, fresh.Error
	}
	err = db.Transaction(func(tx *gorm.DB) error {
		snapshot, err = fold(tx, datasetID)
		return err
	})
	if err != nil {
		return snapshot, fmt.Errorf("counting: %w", err)
	}
	return snapshot, nil
}
