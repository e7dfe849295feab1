package compile

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/internal/corpus"
	"rankloop/models"
)

// LiveFile is a whole index that a replica may keep.
type LiveFile struct {
	RunID string
	File  blob.File
	// Ahead says that the pointer is about to move to it, so it is worth fetching now.
	Ahead bool
}

// LiveFiles lists every whole index, trials too. A copy of any other file is dead or erased, and must go.
func (s *Service) LiveFiles(ctx context.Context) ([]LiveFile, error) {
	return models.QuerySet(s.db.WithContext(ctx), func(f *LiveFile) []any {
		return []any{&f.RunID, &f.File.ID, &f.File.Size, &f.File.SHA256, &f.Ahead}
	}, `SELECT r.id, b.id, b.size, b.sha256, r.status = 'compiling' AND r.purpose <> 'trial'
		FROM blobs b JOIN runs r ON r.id = b.run_id WHERE b.sha256 IS NOT NULL`)
}

// ReportCorrupt says that a run's stored file is damaged. The run stops counting as completed, and RebuildDue replaces it if it is the active one.
func (s *Service) ReportCorrupt(ctx context.Context, runID string) error {
	db := s.db.WithContext(ctx)
	run, err := findRun(db, runID)
	if err != nil || run.Status != models.RunCompiled {
		return err
	}
	return corpus.Locked(db, run.CollectionID, func(tx *gorm.DB, _ *models.Collection) error {
		if _, err := release(tx, runID); err != nil {
			return err
		}
		return tx.Model(&models.Run{ID: runID}).Updates(map[string]any{"error_class": classCorrupt, "error_message": "The stored index was found damaged."}).Error
	})
}
