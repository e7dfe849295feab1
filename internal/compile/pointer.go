package compile

import (
	"context"
	"database/sql"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"

	"rankloop/internal/blob"
	"rankloop/internal/catalog"
	"rankloop/internal/corpus"
	"rankloop/internal/fault"
	"rankloop/models"
)

// Refusals of a search.
var (
	ErrNotActivated    = fault.New(http.StatusConflict, "world_not_activated", "No World of this collection has been activated. Make one from the draft, and activate it.")
	ErrRunNotFound     = fault.New(http.StatusConflict, "retrieval_run_not_found", "The active World has no compiled index.")
	ErrProfileNotFound = fault.New(http.StatusConflict, "retrieval_profile_not_found", "The active World's index was made with a profile that this installation cannot serve.")
)

// Pointer is what a collection's searches run against, as of one instant.
type Pointer struct {
	CollectionID, WorkspaceID int64
	// World.Version is 0 while none has been activated. With CollectionID it is the World's id.
	World    WorldName
	Run      Run
	Revision catalog.Revision // without its Build
	// TuningID is nil without an active tuning.
	TuningID       *string
	TuningRevision int64
	Epoch          int64
	// Tombstones are the erased documents that the run's index still holds.
	Tombstones []Tombstone
}

// WorldName tells one World from every other.
type WorldName struct {
	Version        int    `json:"version"`
	ManifestDigest string `json:"manifestDigest"`
}

// Run is a run as a search needs it.
type Run struct {
	ID, Status               string
	ErrorClass, ErrorMessage string
	// Profile, which has the language, and File are set if the Status is compiled.
	Profile *Profile
	File    blob.File
}

// Tombstone is an erased document. The index holds nothing else under its id.
type Tombstone struct {
	DocumentID string `json:"id"`
	// SourceDigest is "sha256:…", or empty for a content that was never read.
	SourceDigest string `json:"source"`
}

// Pointer reads a collection's pointer in one query. It checks no scope.
func (s *Service) Pointer(ctx context.Context, workspaceID int64, slug string) (Pointer, error) {
	var (
		p          Pointer
		profile    string
		tombstones []byte
	)
	err := s.db.ConnPool.QueryRowContext(ctx, `
		SELECT c.id, c.workspace_id, c.active_version, coalesce(w.manifest_digest, ''), c.tuning_id, c.tuning_revision, c.epoch,
		       v.id, m.project_id, m.slug, v.revision, v.backend, v.created_at,
		       c.run_id, coalesce(r.status, 'missing'), coalesce(r.error_class, ''), coalesce(r.error_message, ''), coalesce(r.profile, ''),
		       coalesce(b.id, 0), coalesce(b.size, 0), b.sha256,
		       CASE WHEN r.epoch < c.epoch THEN (
		           SELECT json_agg(json_build_object('id', t.document_id, 'source', 'sha256:' || encode(t.source_digest, 'hex')))
		           FROM tombstones t WHERE t.collection_id = c.id AND t.epoch > r.epoch AND t.document_id IS NOT NULL) END
		FROM collections c
		JOIN model_revisions v ON v.id = c.model_revision_id
		JOIN hosted_models m ON m.id = v.model_id
		LEFT JOIN worlds w ON w.collection_id = c.id AND w.version = c.active_version
		LEFT JOIN runs r ON r.id = c.run_id
		LEFT JOIN blobs b ON b.id = r.blob_id
		WHERE c.workspace_id = $1 AND c.slug = $2`, workspaceID, slug).Scan(
		&p.CollectionID, &p.WorkspaceID, &p.World.Version, &p.World.ManifestDigest, &p.TuningID, &p.TuningRevision, &p.Epoch,
		&p.Revision.ID, &p.Revision.ProjectID, &p.Revision.Slug, &p.Revision.Revision, &p.Revision.Backend, &p.Revision.CreatedAt,
		&p.Run.ID, &p.Run.Status, &p.Run.ErrorClass, &p.Run.ErrorMessage, &profile,
		&p.Run.File.ID, &p.Run.File.Size, &p.Run.File.SHA256, &tombstones)
	if errors.Is(err, sql.ErrNoRows) {
		return p, corpus.ErrCollectionNotFound
	}
	if err != nil {
		return p, err
	}
	if p.Run.Status == models.RunCompiled && p.Run.File.ID == 0 {
		p.Run.Status = models.RunMissing
	}
	if p.Run.Profile, err = decodeProfile(profile); err == nil && tombstones != nil {
		err = json.Unmarshal(tombstones, &p.Tombstones)
	}
	return p, err
}

// Searchable is nil if the pointer's index can be searched here, and otherwise the 409 that says why not.
func (s *Service) Searchable(ctx context.Context, p Pointer) error {
	if p.World.Version == 0 {
		return ErrNotActivated
	}
	if p.Run.Status != models.RunCompiled {
		return refusal(ErrRunNotFound, p.Run.View())
	}
	if !s.Servable(ctx, p.Revision, p.Run.Profile) {
		return refusal(ErrProfileNotFound, p.Run.unservable())
	}
	return nil
}

func refusal(base *fault.Error, view RetrievalIndex) *fault.Error {
	return base.With("retrievalIndex", view).With("retrievalNotice", view.notice())
}
