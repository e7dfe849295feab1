package compile

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/corpus"
	"rankloop/internal/fault"
	"rankloop/models"
)

const rebuildPoll = 50 * time.Millisecond

// ErrNotCompiled answers a rebuild that did not reach an index that can be searched.
var ErrNotCompiled = fault.New(http.StatusServiceUnavailable, "retrieval_index_not_compiled", "The active World's index is not compiled.")

// Rebuilt answers a rebuild that did.
type Rebuilt struct {
	AlreadyCompiled bool           `json:"alreadyCompiled"`
	RetrievalIndex  RetrievalIndex `json:"retrievalIndex"`
}

// Rebuild compiles the active World unless it has an index that can be searched, and waits for the outcome.
func (s *Service) Rebuild(ctx context.Context, caller access.Caller, slug string) (Rebuilt, error) {
	if err := caller.RequireOnCollections(access.CollectionsCompile); err != nil {
		return Rebuilt{}, err
	}
	deadline := time.Now().Add(s.settings.RebuildWait)
	for first := true; ; first = false {
		p, err := s.Pointer(ctx, caller.WorkspaceID, slug)
		if err != nil {
			return Rebuilt{}, err
		}
		view := s.RetrievalIndex(ctx, p)
		switch {
		case p.World.Version == 0:
			return Rebuilt{}, ErrNotActivated
		case view.Status == models.RunCompiled:
			return Rebuilt{AlreadyCompiled: first, RetrievalIndex: view}, nil
		case view.Status != models.RunCompiling && first:
			if err := s.rebuild(ctx, p, false); err != nil {
				return Rebuilt{}, err
			}
		case view.Status != models.RunCompiling:
			if lasting(p.Run.ErrorClass) {
				return Rebuilt{}, refusal(ErrNotCompiled, view)
			}
			return Rebuilt{}, refusal(ErrNotCompiled, view).After(s.settings.RebuildEvery)
		case time.Now().After(deadline):
			view.ErrorClass = new(classCompiling)
			return Rebuilt{}, refusal(ErrNotCompiled, view).With("errorClass", classCompiling).After(5 * time.Second)
		}
		select {
		case <-ctx.Done():
			return Rebuilt{}, ctx.Err()
		case <-time.After(rebuildPoll):
		}
	}
}

// rebuild starts a new run of the active set-up, unless the pointer has moved since it was read.
// The old run stays on the pointer meanwhile only if it still answers.
func (s *Service) rebuild(ctx context.Context, p Pointer, answers bool) error {
	defer s.jobs.Dispatch(ctx, p.WorkspaceID)
	return corpus.Locked(s.db.WithContext(ctx), p.CollectionID, func(tx *gorm.DB, c *models.Collection) error {
		if c.RunID != p.Run.ID {
			return nil
		}
		earlier, err := findRun(tx, c.RebuildRunID)
		if err != nil || answers && (earlier.Status == models.RunCompiling || time.Since(earlier.UpdatedAt) < s.settings.RebuildEvery) {
			return err
		}
		run := newRun(c, models.RunServe, activeSetUp(c))
		if err := s.start(tx, c, &run); err != nil {
			return err
		}
		if !answers {
			return s.point(tx, c, run)
		}
		c.RebuildRunID = run.ID
		return savePointer(tx, c)
	})
}

// RebuildDue rebuilds every active World whose index is missing, outdated, or failed for a reason
// that may have passed, and returns how many it found.
func (s *Service) RebuildDue(ctx context.Context) (due int, err error) {
	var active []struct {
		ID, WorkspaceID, ModelRevisionID  int64
		Slug, Status, ErrorClass, Profile string
		Whole, Rested, Behind             bool
	}
	err = s.db.WithContext(ctx).Raw(`
		SELECT c.id, c.workspace_id, c.model_revision_id, c.slug, r.status, r.error_class, r.profile, b.id IS NOT NULL AS whole,
		       r.updated_at < now() - make_interval(secs => ?) AS rested, r.status = 'compiled' AND r.epoch < c.epoch AS behind
		FROM collections c LEFT JOIN runs r ON r.id = c.run_id LEFT JOIN blobs b ON b.id = r.blob_id
		WHERE c.active_version > 0 AND r.status IS DISTINCT FROM 'compiling'`, s.settings.RebuildEvery.Seconds()).Scan(&active).Error
	type pairing struct {
		revisionID int64
		profile    string
	}
	fresh := map[pairing]bool{}
	for _, c := range active {
		if c.Behind {
			// An erasure's own job sees to this. Should that have failed, the old index must still go.
			due, err = due+1, errors.Join(err, corpus.Locked(s.db.WithContext(ctx), c.ID, func(tx *gorm.DB, c *models.Collection) error {
				_, err := s.Purge(tx, c, c.Epoch)
				return err
			}))
			continue
		}
		key := pairing{c.ModelRevisionID, c.Profile}
		if c.Status == models.RunFailed && (lasting(c.ErrorClass) || !c.Rested) || c.Whole && fresh[key] {
			continue
		}
		p, trouble := s.Pointer(ctx, c.WorkspaceID, c.Slug)
		if trouble == nil && p.Run.Status != models.RunCompiling {
			compiled := p.Run.Status == models.RunCompiled
			if compiled && !s.outdated(ctx, p.Revision, p.Run.Profile) {
				fresh[key] = true
				continue
			}
			slog.InfoContext(ctx, "an active index is due for a rebuild", "collection", p.CollectionID, "run", p.Run.ID, "status", p.Run.Status)
			due, trouble = due+1, s.rebuild(ctx, p, compiled && s.Servable(ctx, p.Revision, p.Run.Profile))
		}
		if !errors.Is(trouble, corpus.ErrCollectionNotFound) {
			err = errors.Join(err, trouble)
		}
	}
	return due, err
}
