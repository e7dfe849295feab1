package learn

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/corpus"
	"rankloop/internal/inference"
	"rankloop/internal/jobs"
	"rankloop/internal/labels"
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
