package compile

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/corpus"
	"rankloop/models"
)

// Collection is a collection as clients see it.
type Collection struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	SetUp
	ActiveVersion *int    `json:"activeVersion"`
	NewestVersion *int    `json:"newestVersion"`
	TuningID      *string `json:"tuningId"`
	// Change is the last accepted one, while it compiles or if it has failed.
	Change *Change `json:"change"`
	// Status is the last accepted change's, in a job's words.
	Status      string    `json:"status"`
	StoredBytes int64     `json:"storedBytes"`
	CreatedAt   time.Time `json:"createdAt"`
}

// Change is a set-up that the pointer has not reached.
type Change struct {
	Version int `json:"version"`
	SetUp
}

// Create makes a collection.
func (s *Service) Create(ctx context.Context, caller access.Caller, request corpus.NewCollection) (Collection, error) {
	c, err := s.corpus.Create(ctx, caller, request)
	if err != nil {
		return Collection{}, err
	}
	return s.collection(ctx, c.ID)
}

// Collection reads one of the workspace's collections.
func (s *Service) Collection(ctx context.Context, caller access.Caller, slug string) (Collection, error) {
	c, err := s.corpus.Find(ctx, caller, slug, access.CollectionsRead)
	if err != nil {
		return Collection{}, err
	}
	return s.collection(ctx, c.ID)
}

// Collections lists a page of the workspace's collections, by id. The cursor is the last id of the page before.
func (s *Service) Collections(ctx context.Context, caller access.Caller, cursor string, limit int) (page corpus.Page[Collection], err error) {
	if err := caller.RequireOnCollections(access.CollectionsRead); err != nil {
		return page, err
	}
	all := s.db.WithContext(ctx).Model(&models.Collection{}).Where("workspace_id = ?", caller.WorkspaceID).Session(&gorm.Session{})
	var rows []models.Collection
	page.TotalCount = new(int64)
	if err := all.Count(page.TotalCount).Error; err != nil {
		return page, err
	}
	if err := all.Where("slug > ?", cursor).Order("slug").Limit(limit+1).Select("id", "slug").Find(&rows).Error; err != nil {
		return page, err
	}
	if len(rows) > limit {
		rows, page.NextCursor = rows[:limit], &rows[limit-1].Slug
	}
	for _, row := range rows {
		view, err := s.collection(ctx, row.ID)
		if errors.Is(err, corpus.ErrCollectionNotFound) {
			continue // deleted meanwhile
		}
		if err != nil {
			return page, err
		}
		page.Data = append(page.Data, view)
	}
	return page, nil
}

func (s *Service) collection(ctx context.Context, id int64) (view Collection, err error) {
	var (
		c              models.Collection
		active, change models.Run
	)
	err = s.snapshot(ctx, func(tx *gorm.DB) (err error) {
		if err := tx.Take(&c, id).Error; err != nil {
			return models.OrMissing(err, corpus.ErrCollectionNotFound)
		}
		if active, err = findRun(tx, c.RunID); err != nil {
			return err
		}
		if change, err = findRun(tx, c.ChangeRunID); err != nil {
			return err
		}
		return tx.Raw(`SELECT p.slug FROM model_revisions r JOIN hosted_models m ON m.id = r.model_id JOIN projects p ON p.id = m.project_id
			WHERE r.id = ?`, c.ModelRevisionID).Scan(&view.Project).Error
	})
	if err != nil {
		return view, err
	}
	view.ID, view.TuningID, view.StoredBytes, view.CreatedAt = c.Slug, c.TuningID, c.StoredBytes, c.CreatedAt
	view.ActiveVersion, view.NewestVersion = versionOrNull(c.ActiveVersion), versionOrNull(c.NewestVersion)
	active.ModelRevisionID, active.Language = c.ModelRevisionID, c.Language
	view.Status = jobStatus(active)
	if view.SetUp, err = s.describe(ctx, active); err == nil && change.ID != "" {
		view.Change, view.Status = &Change{Version: change.Version}, jobStatus(change)
		view.Change.SetUp, err = s.describe(ctx, change)
	}
	return view, err
}

func jobStatus(run models.Run) string {
	switch {
	case run.Status == models.RunFailed:
		return models.JobFailed
	case run.Status != models.RunCompiling:
		return models.JobCompleted
	case run.Stage == stageQueued:
		return models.JobQueued
	}
	return models.JobRunning
}
