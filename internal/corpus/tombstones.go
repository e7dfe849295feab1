package corpus

import (
	"gorm.io/gorm"

	"rankloop/models"
)

// Erased counts what Erase deleted.
type Erased struct {
	// Unknown names the ids that the collection does not hold.
	Unknown                                    []string
	Documents, Contents, Sources, WorldEntries int64
}

// Erase leaves tombstones for every version of the documents, raises the epoch if there was one, and deletes them
// from the draft and from every World. The caller holds LockOut, and sees to the indexes and the vectors.
func Erase(tx *gorm.DB, collection *models.Collection, ids []string) (erased Erased, err error) {
	contents, err := models.QuerySet(tx, func(e *Entry) []any { return []any{&e.DocumentID, &e.ContentID} },
		`SELECT document_id, id FROM contents WHERE collection_id = $1 AND document_id = ANY($2)`, collection.ID, ids)
	if err != nil {
		return erased, err
	}
	held := map[string]bool{}
	for _, content := range contents {
		held[content.DocumentID] = true
	}
	for _, id := range ids {
		if !held[id] {
			erased.Unknown = append(erased.Unknown, id)
		}
	}
	if erased.Documents, erased.Contents = int64(len(held)), int64(len(contents)); erased.Contents == 0 {
		return erased, nil
	}

	if err := tx.Model(collection).Update("epoch", collection.Epoch+1).Error; err != nil {
		return erased, err
	}
	contentIDs := models.Pluck(contents, func(e *Entry) int64 { return e.ContentID })
	_, err = models.ExecSet(tx, `INSERT INTO tombstones (collection_id, epoch, digest, text_digest, document_id, source_digest)
		SELECT collection_id, $2, digest, text_digest, document_id, (SELECT source_digest FROM extractions WHERE content_id = c.id LIMIT 1)
		FROM contents c WHERE id = ANY($1)`, contentIDs, collection.Epoch)
	if err != nil {
		return erased, err
	}
	if _, err := removeFromDraft(tx, collection.ID, ids); err != nil {
		return erased, err
	}
	erased.WorldEntries, err = free(tx, `DELETE FROM world_entries WHERE collection_id = $1 AND document_id = ANY($2) RETURNING `+entrySize, collection.ID, ids)
	if err == nil {
		erased.Sources, err = deleteContents(tx, collection.ID, contentIDs)
	}
	return erased, err
}

// Surviving returns those of the contents that have not been erased or deleted.
func Surviving(db *gorm.DB, contents []int64) ([]int64, error) {
	return models.QuerySet(db, models.Column[int64], `SELECT id FROM contents WHERE id = ANY($1)`, contents)
}

// Anonymise takes the ids off the tombstones up to an epoch, once no index holds their documents.
func Anonymise(tx *gorm.DB, collectionID, epoch int64) error {
	return tx.Exec(`UPDATE tombstones SET document_id = NULL, source_digest = NULL
		WHERE collection_id = ? AND epoch <= ? AND document_id IS NOT NULL`, collectionID, epoch).Error
}

// erasedDigests is the set of one of the tombstones' two digests.
func erasedDigests(tx *gorm.DB, collection *models.Collection, column string) (map[string]bool, error) {
	if collection.Epoch == 0 {
		return map[string]bool{}, nil
	}
	// An empty document has nothing to keep out, and erasing one must not bar all others.
	sums, err := models.QuerySet(tx, models.Column[[]byte],
		`SELECT `+column+` FROM tombstones WHERE collection_id = $1 AND text_digest <> sha256('')`, collection.ID)
	set := make(map[string]bool, len(sums))
	for _, sum := range sums {
		set[string(sum)] = true
	}
	return set, err
}
