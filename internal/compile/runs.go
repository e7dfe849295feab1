package compile

import (
	"crypto/rand"
	"strings"

	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/internal/corpus"
	"rankloop/internal/jobs"
	"rankloop/models"
)

// The functions of this file change a locked collection's runs and pointer. Locks go in one order:
// the collection, its runs, their jobs.

// A run's stages.
const (
	stageQueued     = "queued"
	stageExtracting = "extracting"
	stageEmbedding  = "embedding"
	stageAssembling = "assembling"
)

// setUp is what a run compiles.
type setUp struct {
	version    int
	revisionID int64
	language   string
}

func activeSetUp(c *models.Collection) setUp {
	return setUp{c.ActiveVersion, c.ModelRevisionID, c.Language}
}

func setUpOf(run models.Run) setUp { return setUp{run.Version, run.ModelRevisionID, run.Language} }

func subject(runID string) string { return "run:" + runID }

// findRun gives a missing run for an id that has no row, such as the empty one.
func findRun(db *gorm.DB, id string) (models.Run, error) {
	run := models.Run{Status: models.RunMissing}
	if id == "" {
		return run, nil
	}
	var found []struct {
		models.Run
		HasFile bool
	}
	err := db.Raw(`SELECT *, EXISTS (SELECT FROM blobs WHERE id = blob_id) AS has_file FROM runs WHERE id = ?`, id).Scan(&found).Error
	if len(found) > 0 {
		if run = found[0].Run; run.Status == models.RunCompiled && !found[0].HasFile {
			run.Status = models.RunMissing
		}
	}
	return run, err
}

func newRun(c *models.Collection, purpose string, target setUp) models.Run {
	return models.Run{
		ID: strings.ToLower(rand.Text()), CollectionID: c.ID, Purpose: purpose, Status: models.RunCompiling, Stage: stageQueued,
		Version: target.version, ModelRevisionID: target.revisionID, Language: target.language, Epoch: c.Epoch,
	}
}

func (s *Service) start(tx *gorm.DB, c *models.Collection, run *models.Run) error {
	if err := tx.Create(run).Error; err != nil {
		return err
	}
	return s.addJob(tx, c, *run, stepKind, batch{})
}

func (s *Service) addJob(tx *gorm.DB, c *models.Collection, run models.Run, kind jobs.Kind, work batch) error {
	// An erasure does not queue behind other tenants' compiles.
	if run.Purpose == models.RunPurge && kind == stepKind {
		kind.Lane = jobs.Erasure
	}
	work.Run = run.ID
	_, err := s.jobs.Add(tx, jobs.Spec{Kind: kind, WorkspaceID: c.WorkspaceID, Subject: subject(run.ID), Args: work})
	return err
}

// release stops the runs and deletes their files, and returns the number of those. A failed run keeps its cause.
func release(tx *gorm.DB, ids ...string) (files int64, err error) {
	for _, id := range ids {
		if id == "" {
			continue
		}
		err := tx.Model(&models.Run{}).Where("id = ? AND status <> 'failed'", id).Updates(map[string]any{"status": models.RunMissing, "blob_id": 0}).Error
		if err != nil {
			return 0, err
		}
		n, err := blob.DeleteOf(tx, id)
		if err != nil {
			return 0, err
		}
		if err := jobs.Drop(tx, subject(id)); err != nil {
			return 0, err
		}
		files += n
	}
	return files, nil
}

// point moves the pointer to a run, whole or not. The run that it leaves is kept for a rollback if it is fit for one.
func (s *Service) point(tx *gorm.DB, c *models.Collection, run models.Run) error {
	left, err := findRun(tx, c.RunID)
	if err != nil {
		return err
	}
	held := []string{c.RunID, c.PreviousRunID, c.RebuildRunID}
	if left.Status == models.RunCompiled && left.Epoch == c.Epoch && setUpOf(left) != setUpOf(run) {
		c.PreviousRunID = left.ID
	} else if c.PreviousRunID == run.ID {
		c.PreviousRunID = ""
	}
	for _, id := range held {
		if id != run.ID && id != c.PreviousRunID {
			if _, err := release(tx, id); err != nil {
				return err
			}
		}
	}
	if c.ChangeRunID == run.ID {
		c.ChangeRunID = ""
	}
	if err := setWorld(tx, c.ID, c.ActiveVersion, models.WorldRetired, left.ID); err != nil {
		return err
	}
	if err := setWorld(tx, c.ID, run.Version, models.WorldActive, run.ID); err != nil {
		return err
	}
	c.RunID, c.RebuildRunID, c.ActiveVersion, c.ModelRevisionID, c.Language = run.ID, "", run.Version, run.ModelRevisionID, run.Language
	if err := savePointer(tx, c); err != nil || run.Status != models.RunCompiled {
		return err
	}
	for _, hook := range s.onSwitch {
		if err := hook(tx, c, run); err != nil {
			return err
		}
	}
	return nil
}

func savePointer(tx *gorm.DB, c *models.Collection) error {
	return tx.Select("active_version", "run_id", "model_revision_id", "language", "previous_run_id", "change_run_id", "rebuild_run_id").Updates(c).Error
}

func setWorld(tx *gorm.DB, collectionID int64, version int, status, runID string) error {
	return tx.Exec(`UPDATE worlds SET status = ?, run_id = ? WHERE collection_id = ? AND version = ?`, status, runID, collectionID, version).Error
}

// endActivation gives the World that was activating, if one was, its outcome.
func endActivation(tx *gorm.DB, collectionID int64, status string) error {
	return tx.Exec(`UPDATE worlds SET status = ? WHERE collection_id = ? AND status = 'activating'`, status, collectionID).Error
}

// failed ends a run whose job has failed for good. The pointer stays where it is.
func failed(tx *gorm.DB, job models.Job) error {
	run, err := findRun(tx, strings.TrimPrefix(job.Subject, subject("")))
	if err != nil || run.Status != models.RunCompiling {
		return err
	}
	c, err := corpus.Lock(tx, run.CollectionID)
	if err != nil {
		return err
	}
	ended := tx.Model(&run).Where("status = 'compiling'").
		Updates(map[string]any{"status": models.RunFailed, "error_class": job.ErrorClass, "error_message": job.ErrorMessage})
	if ended.Error != nil || ended.RowsAffected == 0 {
		return ended.Error
	}
	if _, err := blob.DeleteOf(tx, run.ID); err != nil {
		return err
	}
	if c.ChangeRunID == run.ID {
		if err := endActivation(tx, c.ID, models.WorldFailed); err != nil {
			return err
		}
	}
	return tx.Delete(&models.Job{}, "subject = ? AND id <> ?", job.Subject, job.ID).Error
}
