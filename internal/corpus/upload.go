package corpus

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

const (
	// maxUploading bounds the uploads that one server holds in memory, in bytes of their bodies.
	maxUploading = 3 * MaxUploadBytes
	// statementRows and statementBytes bound one statement's arrays.
	statementRows  = 4096
	statementBytes = 8 << 20
)

// ErrStorageFull refuses an upload that the workspace has no room for.
var ErrStorageFull = fault.New(http.StatusRequestEntityTooLarge, "storage_limit_reached",
	"The workspace's documents would exceed its storage limit. Delete old Worlds or collections, or ask the operator to raise the limit.")

// Uploaded says what an upload did to the draft.
type Uploaded struct {
	Received  int `json:"received"`
	Changed   int `json:"changed"`
	Unchanged int `json:"unchanged"`
	// Erased names the documents that were left out, because their content has been erased.
	Erased []string `json:"erased"`
	// Documents lists what a multipart form held.
	Documents []Listed `json:"documents,omitempty"`
}

// Upload puts documents into the draft, by id, all or nothing.
func (s *Service) Upload(ctx context.Context, caller access.Caller, slug string, body io.Reader, read Reader) (Uploaded, error) {
	found, err := s.Find(ctx, caller, slug, access.CollectionsWrite)
	if err != nil {
		return Uploaded{}, err
	}
	// The body is read before the transaction begins, so a slow client holds no lock.
	counted := &countedReader{Reader: body, total: &s.uploading}
	defer func() { s.uploading.Add(-counted.own) }()
	u := &upload{position: map[string]int{}}
	if err := read(u, counted); err != nil {
		return Uploaded{}, err
	}
	if len(u.documents) == 0 {
		return Uploaded{}, fault.Invalid(fault.Body("documents"), "too_short", "Must hold at least one document.")
	}
	slices.SortFunc(u.documents, func(a, b document) int { return strings.Compare(a.DocumentID, b.DocumentID) })

	var result Uploaded
	store := func(tx *gorm.DB, collection *models.Collection) (err error) {
		result, err = u.store(tx, collection)
		return err
	}
	db := s.db.WithContext(ctx)
	if err = Locked(db, found.ID, store); errors.Is(err, ErrStorageFull) {
		// Contents that nothing uses any more must not stand in the way.
		if freed, tidyErr := tidy(db.Where("workspace_id = ?", found.WorkspaceID)); tidyErr == nil && freed > 0 {
			err = Locked(db, found.ID, store)
		}
	}
	return result, err
}

type countedReader struct {
	io.Reader
	own   int64
	total *atomic.Int64
}

func (r *countedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.own += int64(n); r.total.Add(int64(n)) > maxUploading {
		return 0, fault.ErrOverloaded
	}
	return n, err
}

func (u *upload) store(tx *gorm.DB, collection *models.Collection) (Uploaded, error) {
	result := Uploaded{Received: len(u.documents)}
	erased, err := erasedDigests(tx, collection, "text_digest")
	if err != nil {
		return result, err
	}
	grown := int64(0)
	for rest := u.documents; len(rest) > 0; {
		n, size := 0, 0
		for ; n < min(len(rest), statementRows) && size < statementBytes; n++ {
			size += rest[n].size()
		}
		entries, added, err := storeContents(tx, collection.ID, rest[:n], erased)
		if err != nil {
			return result, err
		}
		rest, grown = rest[n:], grown+added
		entries = slices.DeleteFunc(entries, func(e Entry) bool {
			if e.ContentID == 0 {
				result.Erased = append(result.Erased, e.DocumentID)
			} else if u.listed {
				result.Documents = append(result.Documents, listed(&e))
			}
			return e.ContentID == 0
		})
		changed, err := putInDraft(tx, collection.ID, entries)
		if err != nil {
			return result, err
		}
		result.Changed, result.Unchanged = result.Changed+changed, result.Unchanged+len(entries)-changed
	}
	return result, grow(tx, collection, grown, grown)
}

// storeContents gives each document's entry, with no content if it has been erased, and the bytes that were added.
func storeContents(tx *gorm.DB, collectionID int64, documents []document, erased map[string]bool) (entries []Entry, added int64, err error) {
	entries = models.Pluck(documents, func(d *document) Entry { return d.Entry })
	stored, err := findContents(tx, collectionID, entries)
	if err != nil {
		return nil, 0, err
	}
	var fresh []document
	var redescribed []Entry
	for i, d := range documents {
		known, ok := stored[d.DocumentID]
		entries[i].ContentID = known.ContentID
		if !ok && !erased[string(d.textDigest)] {
			fresh, added = append(fresh, d), added+int64(d.size())
		} else if ok && !known.same(entries[i]) {
			redescribed, added = append(redescribed, entries[i]), added+int64(entries[i].size()-known.size())
		}
	}
	if len(redescribed) > 0 {
		_, err := models.ExecSet(tx, `UPDATE contents SET uri = e.uri, metadata = e.metadata
			FROM unnest($1::bigint[], $2::text[], $3::text[]) AS e (id, uri, metadata) WHERE contents.id = e.id`,
			models.Pluck(redescribed, func(e *Entry) int64 { return e.ContentID }),
			models.Pluck(redescribed, func(e *Entry) string { return e.URI }),
			models.Pluck(redescribed, func(e *Entry) string { return e.Metadata }))
		if err != nil {
			return nil, 0, err
		}
	}
	if len(fresh) == 0 {
		return entries, 0, nil
	}
	inserted, err := models.QuerySet(tx, func(e *Entry) []any { return []any{&e.DocumentID, &e.ContentID} }, `
		INSERT INTO contents (collection_id, document_id, digest, text_digest, is_file, uri, metadata, body)
		SELECT $1, unnest($2::text[]), unnest($3::bytea[]), unnest($4::bytea[]), unnest($5::boolean[]),
		       unnest($6::text[]), unnest($7::text[]), unnest($8::bytea[])
		RETURNING document_id, id`, collectionID,
		models.Pluck(fresh, func(d *document) string { return d.DocumentID }),
		models.Pluck(fresh, func(d *document) []byte { return d.Digest }),
		models.Pluck(fresh, func(d *document) []byte { return d.textDigest }),
		models.Pluck(fresh, func(d *document) bool { return d.isFile }),
		models.Pluck(fresh, func(d *document) string { return d.URI }),
		models.Pluck(fresh, func(d *document) string { return d.Metadata }),
		models.Pluck(fresh, func(d *document) []byte { return d.body }))
	for _, e := range inserted {
		stored[e.DocumentID] = e
	}
	for i := range entries {
		entries[i].ContentID = stored[entries[i].DocumentID].ContentID
	}
	return entries, added, err
}

// findContents gives, by document id, the stored contents with the entries' digests, as they were last uploaded.
func findContents(tx *gorm.DB, collectionID int64, wanted []Entry) (map[string]Entry, error) {
	// OFFSET 0 keeps this one index probe an entry, whatever the statistics say of a table that has just filled.
	rows, err := models.QuerySet(tx, entryFields, `
		SELECT e.id, c.id, e.digest, c.uri, c.metadata FROM unnest($2::text[], $3::bytea[]) AS e (id, digest),
		LATERAL (SELECT id, uri, metadata FROM contents WHERE collection_id = $1 AND document_id = e.id AND digest = e.digest OFFSET 0) c`,
		collectionID, documentIDs(wanted), models.Pluck(wanted, func(e *Entry) []byte { return e.Digest }))
	found := make(map[string]Entry, len(wanted))
	for _, row := range rows {
		found[row.DocumentID] = row
	}
	return found, err
}

func documentIDs(entries []Entry) []string {
	return models.Pluck(entries, func(e *Entry) string { return e.DocumentID })
}
