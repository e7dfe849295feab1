package compile

import (
	"context"
	"database/sql"

	"gorm.io/gorm"

	"rankloop/models"
)

// SetUp is a run with what it compiles.
type SetUp struct {
	Model struct {
		Slug     string `json:"slug"`
		Revision int    `json:"revision"`
	} `json:"model"`
	// Language is null for the documents' own, which the profile then names.
	Language       *string        `json:"language"`
	RetrievalIndex RetrievalIndex `json:"retrievalIndex"`
	Progress       *Progress      `json:"progress"`
}

// Progress counts documents while a run extracts, and regions while it embeds.
type Progress struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

func versionOrNull(version int) *int {
	if version == 0 {
		return nil
	}
	return &version
}

// snapshot reads rows that change together, such as a pointer and its run, as of one instant.
func (s *Service) snapshot(ctx context.Context, read func(tx *gorm.DB) error) error {
	return s.db.WithContext(ctx).Transaction(read, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

func (s *Service) describe(ctx context.Context, run models.Run) (view SetUp, err error) {
	p := Pointer{Run: Run{ID: run.ID, Status: run.Status, ErrorClass: run.ErrorClass, ErrorMessage: run.ErrorMessage}}
	if p.Run.Profile, err = decodeProfile(run.Profile); err == nil && run.ModelRevisionID != 0 {
		p.Revision, err = s.revisionOf(ctx, run)
	}
	if err != nil {
		return view, err
	}
	view.Model.Slug, view.Model.Revision = p.Revision.Slug, p.Revision.Revision
	view.Language, view.RetrievalIndex = orNull(run.Language), s.RetrievalIndex(ctx, p)
	if run.Status == models.RunCompiling {
		view.Progress = &Progress{Stage: run.Stage, Done: run.Done, Total: run.Total}
	}
	return view, nil
}
