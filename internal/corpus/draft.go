package corpus

import (
	"context"
	"encoding/base64"
	"net/http"

	"github.com/go-json-experiment/json/jsontext"
	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

// ErrDocumentNotFound answers for an id that the draft does not hold.
var ErrDocumentNotFound = fault.New(http.StatusNotFound, "document_not_found", "The draft has no such document.")

// Draft stands for the draft where a version is asked for.
const Draft = 0

// Page is one page of a list under a collection.
type Page[T any] struct {
	Data       []T     `json:"data"`
	NextCursor *string `json:"nextCursor"`
	// TotalCount comes with the first page.
	TotalCount *int64 `json:"totalCount,omitzero"`
}

// Listed is a document in a list.
type Listed struct {
	ID       string         `json:"id"`
	Digest   string         `json:"digest"`
	URI      string         `json:"uri,omitempty"`
	Metadata jsontext.Value `json:"metadata,omitzero"`
}

func listed(e *Entry) Listed {
	row := Listed{ID: e.DocumentID, Digest: Digest(e.Digest), URI: e.URI}
	if e.Metadata != "" {
		row.Metadata = jsontext.Value(e.Metadata)
	}
	return row
}

// entriesOf is the FROM and WHERE of the draft's or a World's entries, with the collection as $1 and the version as $2.
func entriesOf(version int) string {
	if version == Draft {
		return ` FROM draft_entries WHERE collection_id = $1 AND $2 = 0`
	}
	return ` FROM world_entries WHERE collection_id = $1 AND since <= $2 AND until > $2`
}

const entryColumns = `SELECT document_id, content_id, digest, uri, metadata`

// Entries lists a World or the Draft, in the byte order of the ids.
func Entries(db *gorm.DB, collectionID int64, version int) ([]Entry, error) {
	return models.QuerySet(db, entryFields, entryColumns+entriesOf(version)+` ORDER BY document_id`, collectionID, version)
}

// Documents lists a page of a World or the Draft, in the byte order of the ids.
func (s *Service) Documents(ctx context.Context, caller access.Caller, slug string, version int, cursor string, limit int) (page Page[Listed], err error) {
	collection, err := s.Find(ctx, caller, slug, access.CollectionsRead)
	if err != nil {
		return page, err
	}
	var problems fault.Problems
	after, err := base64.RawURLEncoding.DecodeString(cursor)
	if problems.Storable(fault.Query("cursor"), string(after), MaxIDBytes); err != nil || problems != nil {
		return page, fault.Invalid(fault.Query("cursor"), "cursor", "Must be the nextCursor of the page before.")
	}
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if version != Draft {
			if _, err := World(tx, collection.ID, version); err != nil {
				return err
			}
		}
		// Without statistics the planner would sort all the remaining rows for every page.
		if err := tx.Exec(`SET LOCAL enable_sort = off`).Error; err != nil {
			return err
		}
		entries, err := models.QuerySet(tx, entryFields, entryColumns+entriesOf(version)+` AND document_id > $3 ORDER BY document_id LIMIT $4`,
			collection.ID, version, string(after), limit+1)
		if err != nil {
			return err
		}
		if len(entries) > limit {
			entries = entries[:limit]
			page.NextCursor = new(base64.RawURLEncoding.EncodeToString([]byte(entries[limit-1].DocumentID)))
		}
		if page.Data = models.Pluck(entries, listed); cursor != "" {
			return nil
		}
		count, err := models.QuerySet(tx, models.Column[int64], `SELECT count(*)`+entriesOf(version), collection.ID, version)
		if err == nil {
			page.TotalCount = &count[0]
		}
		return err
	})
	return page, err
}

// Remove takes a document out of the draft. Worlds keep it.
func (s *Service) Remove(ctx context.Context, caller access.Caller, slug, id string) error {
	return s.Change(ctx, caller, slug, access.CollectionsWrite, func(tx *gorm.DB, collection *models.Collection) error {
		if id == "" {
			return fault.Invalid(fault.Query("id"), "missing", "Is required.")
		}
		removed, err := removeFromDraft(tx, collection.ID, []string{id})
		if err == nil && removed == 0 {
			return ErrDocumentNotFound
		}
		return err
	})
}

func removeFromDraft(tx *gorm.DB, collectionID int64, ids []string) (int64, error) {
	removed, err := models.ExecSet(tx, `DELETE FROM draft_entries WHERE collection_id = $1 AND document_id = ANY($2)`, collectionID, ids)
	if err != nil || removed == 0 {
		return 0, err
	}
	return removed, markDisplaced(tx, collectionID)
}

// putInDraft returns how many of the entries were new or different.
func putInDraft(tx *gorm.DB, collectionID int64, entries []Entry) (int, error) {
	changed, err := models.ExecSet(tx, `
		INSERT INTO draft_entries AS d (collection_id, document_id, content_id, digest, uri, metadata) SELECT $1, `+entryArrays+`
		ON CONFLICT (collection_id, document_id) DO UPDATE
		SET content_id = excluded.content_id, digest = excluded.digest, uri = excluded.uri, metadata = excluded.metadata
		WHERE (d.content_id, d.uri, d.metadata) <> (excluded.content_id, excluded.uri, excluded.metadata)`, entryArgs(collectionID, entries)...)
	if err != nil || changed == 0 {
		return 0, err
	}
	return int(changed), markDisplaced(tx, collectionID)
}

// entryArrays gives the rows of entryArgs.
const entryArrays = `unnest($2::text[]), unnest($3::bigint[]), unnest($4::bytea[]), unnest($5::text[]), unnest($6::text[])`

func entryArgs(collectionID int64, entries []Entry) []any {
	return []any{
		collectionID, documentIDs(entries),
		models.Pluck(entries, func(e *Entry) int64 { return e.ContentID }),
		models.Pluck(entries, func(e *Entry) []byte { return e.Digest }),
		models.Pluck(entries, func(e *Entry) string { return e.URI }),
		models.Pluck(entries, func(e *Entry) string { return e.Metadata }),
	}
}
