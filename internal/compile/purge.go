package compile

import (
	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/models"
)

// DropIndexes deletes, after an erasure, every index file of a locked-out collection but the one that answers.
// It returns the number of files, with that one, which Purge replaces.
func DropIndexes(tx *gorm.DB, c *models.Collection) (int64, error) {
	var runs []models.Run
	if err := tx.Find(&runs, "collection_id = ? AND status IN ('compiling', 'compiled')", c.ID).Error; err != nil {
		return 0, err
	}
	var files int64
	for _, run := range runs {
		n, err := int64(1), error(nil)
		switch {
		case run.Status == models.RunCompiling:
			// The run goes on: its assembly meets the fence, and starts again.
			n, err = blob.DeleteOf(tx, run.ID)
		case run.ID != c.RunID:
			n, err = release(tx, run.ID)
		}
		if err != nil {
			return 0, err
		}
		files += n
	}
	c.PreviousRunID = ""
	return files, savePointer(tx, c)
}

// Purge reports whether a locked collection is free of indexes from before an epoch, and otherwise sees
// that it soon will be. The old index answers until its replacement is whole, or has failed.
func (s *Service) Purge(tx *gorm.DB, c *models.Collection, epoch int64) (bool, error) {
	active, err := findRun(tx, c.RunID)
	if err != nil || active.Status != models.RunCompiled || active.Epoch >= epoch {
		return true, err
	}
	rebuild, err := findRun(tx, c.RebuildRunID)
	if err != nil {
		return false, err
	}
	if rebuild.Purpose == models.RunPurge && rebuild.Status == models.RunFailed {
		return true, s.point(tx, c, rebuild)
	}
	if rebuild.Purpose == models.RunPurge && rebuild.Status == models.RunCompiling {
		return false, nil
	}
	if _, err := release(tx, rebuild.ID); err != nil {
		return false, err
	}
	// With the old profile every vector is cached, so an erasure does not depend on the embedder.
	run := newRun(c, models.RunPurge, activeSetUp(c))
	run.Profile, run.EmbedderID = active.Profile, active.EmbedderID
	if err := s.start(tx, c, &run); err != nil {
		return false, err
	}
	c.RebuildRunID = run.ID
	return false, savePointer(tx, c)
}
