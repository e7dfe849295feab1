package learn

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/corpus"
	"rankloop/internal/jobs"
	"rankloop/models"
)

// stored is an evaluation's row with its job's.
type stored struct {
	models.Evaluation
	job models.Job
}

// A shelf is the evaluations of one kind that a collection or a dataset has.
type shelf struct {
	db   *gorm.DB
	kind jobs.Kind
	// owner is the collection's id, or the dataset's for reorderKind.
	owner int64
}

func (s *Service) shelf(ctx context.Context, kind jobs.Kind, owner int64) shelf {
	return shelf{s.db.WithContext(ctx), kind, owner}
}

func (s shelf) rows() *gorm.DB {
	column := "collection_id"
	if s.kind == reorderKind {
		column = "dataset_id"
	}
	return s.db.Model(&models.Evaluation{}).Where("kind = ? AND "+column+" = ?", s.kind.Name, s.owner)
}

func (s shelf) read(chosen *gorm.DB) ([]stored, error) {
	var rows []models.Evaluation
	if err := chosen.Order("created_at DESC, id DESC").Find(&rows).Error; err != nil {
		return nil, err
	}
	var all []models.Job
	if err := s.db.Find(&all, "id IN ?", models.Pluck(rows, func(e *models.Evaluation) string { return e.ID })).Error; err != nil {
		return nil, err
	}
	var found []stored
	for _, row := range rows {
		for _, job := range all {
			if job.ID == row.ID {
				found = append(found, stored{row, job})
			}
		}
	}
	return found, nil
}

func (s shelf) get(id string) (stored, error) {
	found, err := s.read(s.rows().Where("id = ?", id))
	switch {
	case err != nil:
		return stored{}, err
	case len(found) > 0:
		return found[0], nil
	case s.kind == tuneKind:
		return stored{}, ErrTuningNotFound
	}
	return stored{}, ErrEvaluationNotFound
}

// list gives a page, newest first. The cursor is the id of the last row of the page before.
func list[T any](s shelf, cursor string, limit int, view func(stored) (T, error)) (page corpus.Page[T], err error) {
	page.Data, page.TotalCount = []T{}, new(int64)
	if err := s.rows().Count(page.TotalCount).Error; err != nil {
		return page, err
	}
	chosen := s.rows().Limit(limit + 1)
	if cursor != "" {
		chosen = chosen.Where("(created_at, id) < (?)", s.rows().Select("created_at, id").Where("id = ?", cursor))
	}
	found, err := s.read(chosen)
	if len(found) > limit {
		found, page.NextCursor = found[:limit], &found[limit-1].ID
	}
	for _, one := range found {
		viewed, err := view(one)
		if err != nil {
			return page, err
		}
		page.Data = append(page.Data, viewed)
	}
	return page, err
}
