package learn

import (
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/corpus"
	"rankloop/internal/inference"
	"rankloop/internal/jobs"
	"rankloop/internal/labels"
	"rankloop/internal/pairs"
	"rankloop/models"
)

// carryRetry is how long a carry waits for an embedder that is down.
const carryRetry = 5 * time.Second

type carryArguments struct {
	Collection int64 `json:"collection"`
}

func (s *Service) onSwitch(tx *gorm.DB, c *models.Collection, _ models.Run) error {
	if c.TuningID == nil {
		return nil
	}
	return s.addCarry(tx, c)
}

func (s *Service) addCarry(tx *gorm.DB, c *models.Collection) error {
	_, err := s.parts.Jobs.Add(tx, jobs.Spec{Kind: carryKind, WorkspaceID: c.WorkspaceID, Subject: corpus.Subject(c.ID), Args: carryArguments{c.ID}})
	return err
}

// carry adapts the active tuning to the active index. Labels whose text is unchanged apply without it.
func (s *Service) carry(ctx context.Context, attempt *jobs.Attempt) error {
	var args carryArguments
	if err := attempt.Args(&args); err != nil {
		return err
	}
	err := s.carryOver(inference.Patient(ctx), attempt, args.Collection)
	if _, outage := errors.AsType[*inference.Error](err); outage {
		// Nothing else would give the tuning its vectors, so this outlasts an outage of any length.
		return jobs.Later(carryRetry)
	}
	return explain(err)
}

func (s *Service) carryOver(ctx context.Context, attempt *jobs.Attempt, collectionID int64) error {
	db := s.db.WithContext(ctx)
	var c models.Collection
	if err := db.Take(&c, collectionID).Error; err != nil {
		return models.OrMissing(err, corpus.ErrCollectionNotFound)
	}
	active, err := s.parts.Compile.Pointer(ctx, c.WorkspaceID, c.Slug)
	if err != nil || active.TuningID == nil {
		return err
	}
	stored, err := labels.Load(db, *active.TuningID)
	if err != nil {
		return err
	}
	active.TuningID = nil
	setUp, err := s.parts.Search.Open(ctx, c.WorkspaceID, active)
	if err != nil {
		return err
	}
	defer setUp.Close()
	if changed, err := s.adapt(ctx, setUp, &stored); err != nil || !changed {
		return err
	}
	return attempt.Complete(ctx, nil, func(tx *gorm.DB) error {
		if _, err := catalog.LockDataset(tx, stored.DatasetID); err != nil {
			return err
		}
		now, err := corpus.Lock(tx, collectionID)
		if err != nil {
			return err
		}
		if now.RunID != active.Run.ID || now.TuningRevision != active.TuningRevision {
			return jobs.Later(0)
		}
		if err := labels.Save(tx, stored); err != nil {
			return err
		}
		return tx.Model(now).Update("tuning_revision", now.TuningRevision+1).Error
	})
}

// withdraw takes pairs and events out of every tuning and evaluation. The raised revision makes
// each replica's next search drop its overlay. It rises for a tuning that is not active too, as it may be about to be.
func withdraw(tx *gorm.DB, w pairs.Withdrawal) error {
	collections, err := models.QuerySet(tx, models.Column[int64], `DELETE FROM tuning_labels l USING evaluations e
		WHERE e.id = l.tuning_id AND e.dataset_id = $1 AND l.pair_id = ANY($2) RETURNING e.collection_id`, w.DatasetID, w.PairIDs)
	if err != nil {
		return err
	}
	queries, err := models.ExecSet(tx, `DELETE FROM evaluation_queries q USING evaluations e
		WHERE e.id = q.evaluation_id AND e.dataset_id = $1 AND (q.pair_id = ANY($2) OR q.event_id = ANY($3))`, w.DatasetID, w.PairIDs, w.EventIDs)
	if w.Receipt != nil {
		w.Receipt["tuning_labels"] += int64(len(collections))
		w.Receipt["evaluation_queries"] += queries
	}
	if err != nil || len(collections) == 0 {
		return err
	}
	slices.Sort(collections)
	_, err = models.ExecSet(tx, `UPDATE collections SET tuning_revision = tuning_revision + 1 WHERE id = ANY($1)`, slices.Compact(collections))
	return err
}

// EraseDocuments takes documents' ids out of uploaded judgments. A tuning holds nothing of a document, only of pairs.
func EraseDocuments(tx *gorm.DB, c *models.Collection, documentIDs []string, counts map[string]int64) (err error) {
	counts["judgedQueries"], err = models.ExecSet(tx, `UPDATE evaluation_queries q SET grades = grades - $2::text[] FROM evaluations e
		WHERE e.id = q.evaluation_id AND e.collection_id = $1 AND grades ?| $2::text[]`, c.ID, documentIDs)
	return err
}
