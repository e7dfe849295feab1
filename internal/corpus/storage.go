package corpus

import (
	"context"
	"time"

	"gorm.io/gorm"

	"rankloop/models"
)

// keepDisplaced is how long a content outlives its last use, so that a manifest can still name what another sync replaced.
const keepDisplaced = time.Hour

// grow counts bytes against the workspace's limit, if there is room for as many as are needed.
func grow(tx *gorm.DB, collection *models.Collection, bytes, needed int64) error {
	if bytes == 0 {
		return nil
	}
	// One upload of a workspace at a time, from here to its commit, keeps the sum exact.
	if err := tx.Exec(`SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ' storage', ?))`, collection.WorkspaceID).Error; err != nil {
		return err
	}
	var room struct{ Used, Most int64 }
	err := tx.Raw(`SELECT (SELECT sum(stored_bytes) FROM collections WHERE workspace_id = w.id) AS used, max_storage_bytes AS most
		FROM workspaces w WHERE id = ?`, collection.WorkspaceID).Scan(&room).Error
	if err != nil {
		return err
	}
	if bytes > 0 && room.Used+needed > room.Most {
		return ErrStorageFull.With("limit", room.Most).With("used", room.Used)
	}
	return tx.Exec(`UPDATE collections SET stored_bytes = stored_bytes + ? WHERE id = ?`, bytes, collection.ID).Error
}

// markDisplaced has Tidy look at the collection later.
func markDisplaced(tx *gorm.DB, collectionID int64) error {
	return tx.Exec(`UPDATE collections SET displaced_at = now() WHERE id = ?`, collectionID).Error
}

// Tidy deletes the contents that no draft or World has used for a while, and returns their number.
func (s *Service) Tidy(ctx context.Context) (int, error) {
	return tidy(s.db.WithContext(ctx).Where("displaced_at < now() - make_interval(secs => ?)", keepDisplaced.Seconds()))
}

func tidy(collections *gorm.DB) (total int, err error) {
	db := collections.Session(&gorm.Session{NewDB: true})
	var ids []int64
	if err := collections.Model(&models.Collection{}).Where("displaced_at IS NOT NULL").Pluck("id", &ids).Error; err != nil {
		return 0, err
	}
	for _, id := range ids {
		err := Locked(db, id, func(tx *gorm.DB, _ *models.Collection) error {
			n, err := deleteUnused(tx, id)
			total += n
			return err
		})
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func deleteUnused(tx *gorm.DB, collectionID int64) (int, error) {
	unused, err := models.QuerySet(tx, models.Column[int64], `
		SELECT id FROM contents WHERE collection_id = $1
		EXCEPT SELECT content_id FROM draft_entries WHERE collection_id = $1
		EXCEPT SELECT content_id FROM world_entries WHERE collection_id = $1`, collectionID)
	if err != nil {
		return 0, err
	}
	if _, err := deleteContents(tx, collectionID, unused); err != nil {
		return 0, err
	}
	return len(unused), tx.Exec(`UPDATE collections SET displaced_at = NULL WHERE id = ?`, collectionID).Error
}

// deleteContents also deletes what was extracted from them, and returns the number of those sources.
func deleteContents(tx *gorm.DB, collectionID int64, ids []int64) (int64, error) {
	if _, err := free(tx, `DELETE FROM contents WHERE id = ANY($2) RETURNING octet_length(body) + `+entrySize, collectionID, ids); err != nil {
		return 0, err
	}
	return models.ExecSet(tx, `DELETE FROM extractions WHERE content_id = ANY($1)`, ids)
}

// free runs a deletion from the collection $1 that returns each row's size, gives the room back, and returns the number of rows.
func free(tx *gorm.DB, deletion string, args ...any) (int64, error) {
	counts, err := models.QuerySet(tx, models.Column[int64], `WITH gone (size) AS (`+deletion+`)
		UPDATE collections SET stored_bytes = stored_bytes - (SELECT coalesce(sum(size), 0) FROM gone) WHERE id = $1
		RETURNING (SELECT count(*) FROM gone)`, args...)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
