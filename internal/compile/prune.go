package compile

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/corpus"
	"rankloop/internal/embed"
	"rankloop/internal/jobs"
	"rankloop/models"
)

const (
	// keepRuns is how long a run that nothing points to outlives its last use.
	keepRuns = time.Hour
	// keepVectors is how long vectors outlive their last use, for a retry or a change of mind.
	keepVectors = 24 * time.Hour
)

// Delete removes a collection with all that was derived from it.
func (s *Service) Delete(ctx context.Context, caller access.Caller, slug string) error {
	if err := caller.RequireOnCollections(access.AccountManage); err != nil {
		return err
	}
	found, err := s.corpus.Find(ctx, caller, slug, access.CollectionsCompile)
	if err != nil {
		return err
	}
	return s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		c, err := corpus.LockOut(tx, found.ID)
		if err != nil {
			return err
		}
		if err := releaseWhere(tx, c, "status = 'compiling'"); err != nil {
			return err
		}
		if err := tx.Delete(c).Error; err != nil {
			return err
		}
		if _, err := DropLooseVectors(tx, c.WorkspaceID); err != nil {
			return err
		}
		return jobs.Drop(tx, corpus.Subject(c.ID))
	})
}

// DeleteWorld removes a World that is not in use, and frees the storage of what only it held.
func (s *Service) DeleteWorld(ctx context.Context, caller access.Caller, slug string, version int) error {
	return s.corpus.Change(ctx, caller, slug, access.CollectionsCompile, func(tx *gorm.DB, c *models.Collection) error {
		world, err := corpus.World(tx, c.ID, version)
		if err != nil {
			return err
		}
		if world.Status == models.WorldActivating {
			return corpus.ErrWorldInUse
		}
		// The runs stop first, or a trial's batch could store the text of a content that has just gone.
		if err := releaseWhere(tx, c, "version = ?", version); err != nil {
			return err
		}
		if err := corpus.DeleteWorld(tx, c, version); err != nil {
			return err
		}
		return tx.Delete(&models.Run{}, "collection_id = ? AND version = ?", c.ID, version).Error
	})
}

func releaseWhere(tx *gorm.DB, c *models.Collection, condition string, args ...any) error {
	var ids []string
	if err := tx.Model(&models.Run{}).Where("collection_id = ?", c.ID).Where(condition, args...).Pluck("id", &ids).Error; err != nil {
		return err
	}
	_, err := release(tx, ids...)
	return err
}

// DropLooseVectors deletes a workspace's cached vectors but for those of its documents' regions, and returns
// their number. The cache holds no text, so this is how the vectors of any erased text are found.
func DropLooseVectors(tx *gorm.DB, workspaceID int64) (dropped int64, err error) {
	spaces, err := models.QuerySet(tx, models.Column[int64], `SELECT id FROM embedders WHERE workspace_id = $1`, workspaceID)
	for _, space := range spaces {
		// EXCEPT takes linear time under any statistics, where an anti-join may not.
		loose, err := models.QuerySet(tx, models.Column[[]byte], `
			SELECT key FROM vectors WHERE embedder_id = $1
			EXCEPT SELECT substring(passage_keys FROM generate_series(1, octet_length(passage_keys), $3) FOR $3) FROM extractions
			WHERE collection_id = ANY(ARRAY(SELECT id FROM collections WHERE workspace_id = $2))`, space, workspaceID, embed.KeyBytes)
		if err != nil {
			return 0, err
		}
		n, err := models.ExecSet(tx, `DELETE FROM vectors WHERE embedder_id = $1 AND key = ANY($2)`, space, loose)
		if err != nil {
			return 0, err
		}
		dropped += n
	}
	return dropped, err
}

// Prune bounds the derived data, and returns how many rows went.
func (s *Service) Prune(ctx context.Context) (int, error) {
	db := s.db.WithContext(ctx)
	var pruned int64
	var trouble []error
	count := func(n int64, err error) { pruned, trouble = pruned+n, append(trouble, err) }

	// Trials, and the rows of runs that were let go.
	count(models.ExecSet(db, `DELETE FROM runs r USING collections c WHERE c.id = r.collection_id AND r.status <> 'compiling'
		AND r.id NOT IN (c.run_id, c.previous_run_id, c.change_run_id, c.rebuild_run_id) AND r.updated_at < now() - make_interval(secs => $1)
		AND NOT EXISTS (SELECT FROM worlds w WHERE w.collection_id = c.id AND w.version = r.version AND w.run_id = r.id)`, keepRuns.Seconds()))

	// A space that no index uses goes whole. One in use is cleared of loose vectors once in keepVectors.
	count(models.ExecSet(db, `DELETE FROM embedders WHERE used_at < now() - make_interval(secs => $1)
		AND id NOT IN (SELECT embedder_id FROM runs WHERE status IN ('compiling', 'compiled') OR updated_at > now() - make_interval(secs => $1))`, keepVectors.Seconds()))
	workspaces, err := models.QuerySet(db, models.Column[int64], `
		WITH due AS (UPDATE embedders SET pruned_at = now() WHERE pruned_at < now() - make_interval(secs => $1) RETURNING workspace_id)
		SELECT DISTINCT workspace_id FROM due`, keepVectors.Seconds())
	count(0, err)
	for _, id := range workspaces {
		count(DropLooseVectors(db, id))
	}
	return int(pruned), errors.Join(trouble...)
}
