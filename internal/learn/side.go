package learn

import (
	"context"
	"slices"
	"time"

	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/jobs"
	"rankloop/internal/labels"
	"rankloop/internal/pairs"
	"rankloop/internal/search"
	"rankloop/internal/tuning"
	"rankloop/internal/verdict"
	"rankloop/models"
)

// A side is one of the two set-ups of a hearing.
type side struct {
	*search.SetUp
	// touched has the documents that its tuning's reviews chose.
	touched map[string]bool
	// placed has the pairs that were looked for, by id. Two sides on one index share it.
	placed map[int64]labels.Pair
}

// open readies both sides, without their tunings. They share what the reranker says. Call close afterwards.
func (s *Service) open(ctx context.Context, w *work) (sides verdict.Sides[*side], err error) {
	baseline, err := s.openIndex(ctx, w.Job.WorkspaceID, *w.row.CollectionID, w.row.Baseline.WorldVersion, w.args.Baseline)
	if err != nil {
		return sides, err
	}
	candidate, err := s.openIndex(ctx, w.Job.WorkspaceID, *w.row.CollectionID, w.row.Candidate.WorldVersion, w.args.Candidate)
	if err == nil && candidate.Pointer.Epoch != baseline.Pointer.Epoch {
		candidate.Close()
		err = corpus.ErrErased
	}
	if err != nil {
		baseline.Close()
		return sides, err
	}
	baseline.Reranker = tuning.Remember(baseline.Reranker)
	candidate.Reranker = baseline.Reranker
	sides.Baseline, sides.Candidate = &side{SetUp: baseline, placed: map[int64]labels.Pair{}}, &side{SetUp: candidate, placed: map[int64]labels.Pair{}}
	if baseline.Index == candidate.Index {
		sides.Candidate.placed = sides.Baseline.placed
	}
	return sides, nil
}

func (h *hearing) close() {
	h.Baseline.Close()
	h.Candidate.Close()
}

// openIndex has the job wait while the index compiles.
func (s *Service) openIndex(ctx context.Context, workspaceID, collectionID int64, version int, revisionID int64) (*search.SetUp, error) {
	revision, err := s.parts.Catalog.RevisionByID(ctx, revisionID)
	if err != nil {
		return nil, err
	}
	trial, err := s.parts.Compile.Trial(ctx, collectionID, version, revisionID)
	switch {
	case err != nil:
		return nil, err
	case trial.Status == models.RunCompiling:
		return nil, jobs.Later(100 * time.Millisecond)
	case trial.Status != models.RunCompiled:
		return nil, &jobs.Failure{Class: trial.ErrorClass, Message: trial.ErrorMessage, Permanent: true}
	}
	return s.parts.Search.Open(ctx, workspaceID, compile.Pointer{
		CollectionID: collectionID, WorkspaceID: workspaceID, World: compile.WorldName{Version: version},
		Run: trial.Run, Revision: revision, Epoch: trial.Epoch,
	})
}

// learn gives a side a tuning that has not seen the held-out queries. A stored tuning was fitted on all
// its pairs, and would otherwise be credited with the very answers that it is tested on.
func (d *side) learn(examples []tuning.Example, settings tuning.Settings, heldOut func(query string) bool) error {
	examples = slices.DeleteFunc(slices.Clone(examples), func(e tuning.Example) bool { return heldOut(e.Query) })
	d.touched = map[string]bool{}
	for _, example := range examples {
		for _, document := range d.documents(example) {
			d.touched[document] = true
		}
	}
	overlay, err := tuning.NewOverlay(d.Index, examples)
	d.Use(overlay, settings)
	return err
}

// documents gives the ids of those that hold an example's relevant passages.
func (d *side) documents(example tuning.Example) (ids []string) {
	for _, region := range example.Relevant() {
		ids = append(ids, d.Index.Document(d.Index.DocumentOf(region)).ID)
	}
	return ids
}

// recall has a side learn a stored tuning, if it has one, as that would be carried over to its index.
func (s *Service) recall(ctx context.Context, d *side, id *string, heldOut func(query string) bool) error {
	if id == nil {
		return nil
	}
	stored, err := labels.Load(s.db.WithContext(ctx), *id)
	if err != nil {
		return err
	}
	if _, err := s.adapt(ctx, d.SetUp, &stored); err != nil {
		return err
	}
	return d.learn(d.Places().Examples(stored.Pairs), stored.Settings, heldOut)
}

// place finds pairs' passages in a side's index.
func (d *side) place(all []pairs.Pair) []labels.Pair {
	placed := make([]labels.Pair, len(all))
	for i, pair := range all {
		known, ok := d.placed[pair.ID]
		if !ok {
			d.Places().Place(&known, pair)
			d.placed[pair.ID] = known
		}
		placed[i], placed[i].Query = known, pair.Anchor
	}
	return placed
}
