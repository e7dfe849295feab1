package compile

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/internal/corpus"
	"rankloop/internal/embed"
	"rankloop/models"
)

// Trial is an index that no search is served from. It lasts for an hour after it was last asked for, or until an erasure.
type Trial struct {
	Run
	// Epoch is the collection's in which the index was built, for corpus.Fence.
	Epoch int64
	// Space has the index's vectors. It is the zero Space for an index without any.
	Space embed.Space
}

// Trial gives an index of a World under a model revision, and starts to compile one if there is none. Ask again
// while its Status is compiling. A set-up that the collection has compiled already gives that run. A failure is given once.
func (s *Service) Trial(ctx context.Context, collectionID int64, version int, revisionID int64) (trial Trial, err error) {
	var run models.Run
	var workspaceID int64
	err = corpus.Locked(s.db.WithContext(ctx), collectionID, func(tx *gorm.DB, c *models.Collection) error {
		workspaceID = c.WorkspaceID
		if _, err := corpus.World(tx, c.ID, version); err != nil {
			return err
		}
		err := tx.Raw(`SELECT * FROM runs WHERE collection_id = ? AND version = ? AND model_revision_id = ? AND language = ?
			AND (status = 'compiled' AND epoch = ? OR purpose = 'trial' AND status <> 'missing') ORDER BY status, created_at DESC LIMIT 1`,
			c.ID, version, revisionID, c.Language, c.Epoch).Scan(&run).Error
		switch {
		case err != nil:
			return err
		case run.ID == "":
			run = newRun(c, models.RunTrial, setUp{version, revisionID, c.Language})
			return s.start(tx, c, &run)
		case run.Status == models.RunFailed:
			return tx.Delete(&models.Run{ID: run.ID}).Error
		}
		if err := tx.Exec(`UPDATE runs SET updated_at = now() WHERE id = ?`, run.ID).Error; err != nil {
			return err
		}
		trial.File, err = blob.Find(tx, run.BlobID)
		return err
	})
	if err != nil {
		return trial, err
	}
	s.jobs.Dispatch(ctx, workspaceID)
	trial.ID, trial.Status, trial.ErrorClass, trial.ErrorMessage, trial.Epoch = run.ID, run.Status, run.ErrorClass, run.ErrorMessage, run.Epoch
	if trial.Profile, err = decodeProfile(run.Profile); trial.Profile != nil && trial.Profile.Embedder != nil {
		trial.Space = spaceOf(run, *trial.Profile)
	}
	return trial, err
}
