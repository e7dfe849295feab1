package compile

import (
	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/models"
)

// DropIndexes deletes, after an erasure, every index file of a locked-out collection but the one that answers and
// those being assembled to answer. It returns the number of files, with those, which Purge sees replaced.
func DropIndexes(tx *gorm.DB, c *models.Collection) (int64, error) {
	var runs []models.Run
	if err := tx.Find(&runs, "collection_id = ? AND status IN ('compiling', 'compiled')", c.ID).Error; err != nil {
		return 0, err
	}
	var files int64
	for _, run := range runs {
		n, err := int64(1), error(nil)
		switch {
		case run.Status == models.RunCompiling && run.Stage != stageAssembling:
			continue
		case run.Status == models.RunCompiling && run.Purpose == models.RunTrial:
			_, err = blob.DeleteOf(tx, run.ID) // its assembly starts again
		case run.Status == models.RunCompiling:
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
	if replaced, err := s.replaceActive(tx, c, epoch); err != nil || !replaced {
		return false, err
	}
	var assembling int64
	err := tx.Model(&models.Run{}).Where("collection_id = ? AND status = 'compiling' AND stage = ? AND purpose <> 'trial' AND epoch < ?",
		c.ID, stageAssembling, epoch).Count(&assembling).Error
	return assembling == 0, err
}

func (s *Service) replaceActive(tx *gorm.DB, c *models.Collection, epoch int64) (replaced bool, err error) {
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
