package compile

import (
	"context"
	"net/http"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/corpus"
	"rankloop/internal/fault"
	"rankloop/internal/wire"
	"rankloop/models"
)

// ErrActiveWorldChanged refuses an activation that was decided on an older state.
var ErrActiveWorldChanged = fault.New(http.StatusConflict, "active_world_changed", "The active World is not the one that was expected. Read the collection again.")

// Activation says how to accept a World.
type Activation struct {
	// ExpectedActiveVersion is 0 or null to expect none.
	ExpectedActiveVersion wire.Field[int] `json:"expectedActiveVersion"`
	// Switch "now" moves the pointer before the index is whole.
	Switch string `json:"switch"`
}

// Activate accepts a World.
func (s *Service) Activate(ctx context.Context, caller access.Caller, slug string, version int, request Activation) (World, error) {
	c, err := s.corpus.Find(ctx, caller, slug, access.CollectionsCompile)
	if err != nil {
		return World{}, err
	}
	var problems fault.Problems
	if request.Switch != "" {
		fault.OneOf(&problems, fault.Body("switch"), request.Switch, "compiled", "now")
	}
	if err := problems.Err(); err != nil {
		return World{}, err
	}
	err = s.accept(ctx, c, request.Switch == "now", func(tx *gorm.DB, c *models.Collection, target *setUp) error {
		if _, err := corpus.World(tx, c.ID, version); err != nil {
			return err
		}
		if expected := request.ExpectedActiveVersion; (expected.Set || expected.Null) && expected.Value != c.ActiveVersion {
			return ErrActiveWorldChanged.With("activeVersion", versionOrNull(c.ActiveVersion))
		}
		target.version = version
		return nil
	})
	if err != nil {
		return World{}, err
	}
	return s.world(ctx, c.ID, version)
}

// Reconfiguration changes what a collection compiles with. What it leaves out stays.
type Reconfiguration struct {
	Model string `json:"model"`
	// ModelRevision is the model's current one if only Model is given.
	ModelRevision wire.Field[int] `json:"modelRevision"`
	// Language is null or empty for the documents' own.
	Language wire.Field[string] `json:"language"`
}

// Reconfigure accepts another model revision or language.
func (s *Service) Reconfigure(ctx context.Context, caller access.Caller, slug string, request Reconfiguration) (Collection, error) {
	c, err := s.corpus.Find(ctx, caller, slug, access.CollectionsCompile)
	if err != nil {
		return Collection{}, err
	}
	var problems fault.Problems
	language := corpus.Language(&problems, request.Language.Value)
	if request.ModelRevision.Set {
		problems.Range(fault.Body("modelRevision"), int64(request.ModelRevision.Value), 1, 1<<31-1)
	}
	if err := problems.Err(); err != nil {
		return Collection{}, err
	}
	var revisionID int64
	if request.Model != "" || request.ModelRevision.Set {
		revision, err := s.catalog.RevisionByID(ctx, c.ModelRevisionID)
		if err != nil {
			return Collection{}, err
		}
		if request.Model != "" {
			revision.Slug = request.Model
		}
		if revision, err = s.catalog.Revision(ctx, revision.ProjectID, revision.Slug, request.ModelRevision.Value); err != nil {
			return Collection{}, err
		}
		revisionID = revision.ID
	}
	err = s.accept(ctx, c, false, func(_ *gorm.DB, _ *models.Collection, target *setUp) error {
		if revisionID != 0 {
			target.revisionID = revisionID
		}
		if request.Language.Set || request.Language.Null {
			target.language = language
		}
		return nil
	})
	if err != nil {
		return Collection{}, err
	}
	return s.collection(ctx, c.ID)
}

// accept makes a change the last accepted one. amend starts from the change that is still compiling,
// if there is one, so that a new World does not undo a new model, nor the reverse.
func (s *Service) accept(ctx context.Context, found models.Collection, now bool, amend func(*gorm.DB, *models.Collection, *setUp) error) error {
	db := s.db.WithContext(ctx)
	// This may ask the embedder who it is, which must not happen under the lock.
	reusable, err := s.upToDate(ctx, found.PreviousRunID)
	if err != nil {
		return err
	}
	defer s.jobs.Dispatch(ctx, found.WorkspaceID)
	return corpus.Locked(db, found.ID, func(tx *gorm.DB, c *models.Collection) error {
		pending, err := findRun(tx, c.ChangeRunID)
		if err != nil {
			return err
		}
		target := activeSetUp(c)
		if pending.Status == models.RunCompiling {
			target = setUpOf(pending)
		}
		if err := amend(tx, c, &target); err != nil {
			return err
		}
		if pending.Status == models.RunCompiling && target == setUpOf(pending) {
			if now {
				return s.point(tx, c, pending)
			}
			return nil
		}
		if _, err := release(tx, c.ChangeRunID); err != nil {
			return err
		}
		c.ChangeRunID = ""
		if err := endActivation(tx, c.ID, models.WorldSuperseded); err != nil {
			return err
		}
		return s.pursue(tx, c, target, now, reusable && c.PreviousRunID == found.PreviousRunID)
	})
}

// pursue takes the shortest way to a set-up, in a collection with no change pending.
func (s *Service) pursue(tx *gorm.DB, c *models.Collection, target setUp, now, reusable bool) error {
	if target == activeSetUp(c) || target.version == 0 {
		c.ModelRevisionID, c.Language = target.revisionID, target.language
		return savePointer(tx, c)
	}
	previous, err := findRun(tx, c.PreviousRunID)
	if err != nil {
		return err
	}
	if reusable && previous.Status == models.RunCompiled && setUpOf(previous) == target {
		return s.point(tx, c, previous)
	}
	run := newRun(c, models.RunServe, target)
	if err := s.start(tx, c, &run); err != nil {
		return err
	}
	if now || c.ActiveVersion == 0 {
		return s.point(tx, c, run)
	}
	if target.version != c.ActiveVersion {
		if err := setWorld(tx, c.ID, target.version, models.WorldActivating, run.ID); err != nil {
			return err
		}
	}
	c.ChangeRunID = run.ID
	return savePointer(tx, c)
}

// upToDate reports whether a run is whole, and as good as a new one would be.
func (s *Service) upToDate(ctx context.Context, runID string) (bool, error) {
	run, err := findRun(s.db.WithContext(ctx), runID)
	if err != nil || run.Status != models.RunCompiled {
		return false, err
	}
	profile, err := decodeProfile(run.Profile)
	if err != nil {
		return false, err
	}
	revision, err := s.revisionOf(ctx, run)
	return err == nil && s.Servable(ctx, revision, profile) && !s.outdated(ctx, revision, profile), err
}
