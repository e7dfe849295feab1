package learn

import (
	"cmp"
	"context"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/fault"
	"rankloop/internal/jobs"
	"rankloop/internal/wire"
	"rankloop/models"
)

// NewEvaluation asks for an evaluation: on a dataset's test split, or on judgments. The candidate is the active set-up,
// changed by whichever of the last four are set. A null TuningID stands for no tuning.
type NewEvaluation struct {
	DatasetID int64 `json:"datasetId"`
	Upload
	TuningID      wire.Field[string] `json:"tuningId"`
	Model         string             `json:"model"`
	ModelRevision wire.Field[int]    `json:"modelRevision"`
	WorldVersion  wire.Field[int]    `json:"worldVersion"`
}

// Evaluate starts to compare the active set-up with a candidate.
func (s *Service) Evaluate(ctx context.Context, caller access.Caller, slug string, request NewEvaluation) (Evaluation, error) {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return Evaluation{}, err
	}
	if (request.DatasetID != 0) == request.given() {
		return Evaluation{}, fault.Invalid(fault.Body("datasetId"), "one_of", "Send either datasetId, or judgments, or qrels with queries.")
	}
	row := models.Evaluation{CollectionID: &active.CollectionID, Footing: footing(active), Baseline: setUpOf(active)}
	var dataset catalog.Dataset
	var queries []models.EvaluationQuery
	if request.given() {
		queries, err = request.read()
		row.TestSet = digest(queries)
	} else {
		dataset, err = s.dataset(ctx, caller, request.DatasetID, access.FeedbackReview)
		row.DatasetID, row.TestSet = &dataset.ID, digest(dataset.ID)
	}
	if err != nil {
		return Evaluation{}, err
	}
	if err := s.parts.Compile.Searchable(ctx, active); err != nil {
		return Evaluation{}, err
	}
	candidate, err := s.candidate(ctx, active, request)
	if err != nil {
		return Evaluation{}, err
	}
	row.Candidate = setUpOf(candidate)
	row.Inputs = digest(dataset.PairChanges, active.TuningRevision, candidate.World.Version, candidate.Revision.ID, orEmpty(candidate.TuningID))
	id, err := s.start(ctx, jobs.Spec{
		Kind: evaluateKind, WorkspaceID: active.WorkspaceID, Subject: corpus.Subject(active.CollectionID), Args: arguments{active.Revision.ID, candidate.Revision.ID},
	}, row, queries)
	if err != nil {
		return Evaluation{}, err
	}
	return s.Evaluation(ctx, caller, slug, id)
}

// candidate changes a pointer's World, model revision and tuning as asked. Its run stays the active one.
func (s *Service) candidate(ctx context.Context, p compile.Pointer, request NewEvaluation) (_ compile.Pointer, err error) {
	var problems fault.Problems
	if request.ModelRevision.Set {
		problems.Range(fault.Body("modelRevision"), int64(request.ModelRevision.Value), 1, maxNumber)
	}
	if request.WorldVersion.Set {
		problems.Range(fault.Body("worldVersion"), int64(request.WorldVersion.Value), 1, maxNumber)
	}
	if err := problems.Err(); err != nil {
		return p, err
	}
	if request.WorldVersion.Set {
		p.World = compile.WorldName{Version: request.WorldVersion.Value}
		if _, err := corpus.World(s.db.WithContext(ctx), p.CollectionID, p.World.Version); err != nil {
			return p, err
		}
	}
	if request.Model != "" || request.ModelRevision.Set {
		if p.Revision, err = s.parts.Catalog.Revision(ctx, p.Revision.ProjectID, cmp.Or(request.Model, p.Revision.Slug), request.ModelRevision.Value); err != nil {
			return p, err
		}
	}
	if request.TuningID.Null {
		p.TuningID = nil
	}
	if request.TuningID.Set {
		tunings := s.shelf(ctx, tuneKind, p.CollectionID)
		found, err := tunings.get(request.TuningID.Value)
		if err != nil {
			return p, err
		}
		if view, err := tunings.tuning(found, p); err != nil || view.Labels == nil {
			return p, cmp.Or[error](err, ErrTuningNotReady)
		}
		p.TuningID = &found.ID
	}
	return p, nil
}

// maxNumber is the highest version or revision.
const maxNumber = 1<<31 - 1

// Evaluation reads one.
func (s *Service) Evaluation(ctx context.Context, caller access.Caller, slug, id string) (Evaluation, error) {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return Evaluation{}, err
	}
	found, err := s.shelf(ctx, evaluateKind, active.CollectionID).get(id)
	if err != nil {
		return Evaluation{}, err
	}
	view, err := found.view(active)
	if err != nil {
		return Evaluation{}, err
	}
	return view, s.addChangesFor(ctx, caller, found, &view.State)
}

// addChangesFor shows a dataset's queries only to a caller who may read the dataset.
func (s *Service) addChangesFor(ctx context.Context, caller access.Caller, e stored, state *State) error {
	if e.DatasetID != nil {
		_, err := s.dataset(ctx, caller, *e.DatasetID, access.FeedbackReview)
		if _, refused := fault.As(err); refused {
			return nil // the rest of the evaluation is the caller's to read
		}
		if err != nil {
			return err
		}
	}
	return e.addChanges(s.db.WithContext(ctx), state)
}

// Evaluations lists a collection's, newest first.
func (s *Service) Evaluations(ctx context.Context, caller access.Caller, slug, cursor string, limit int) (corpus.Page[Evaluation], error) {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return corpus.Page[Evaluation]{}, err
	}
	return list(s.shelf(ctx, evaluateKind, active.CollectionID), cursor, limit, func(e stored) (Evaluation, error) { return e.view(active) })
}

// DeleteEvaluation removes one with the judgments that were uploaded for it, and stops it if it runs.
func (s *Service) DeleteEvaluation(ctx context.Context, caller access.Caller, slug, id string) error {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return err
	}
	deleted := s.db.WithContext(ctx).Delete(&models.Job{}, "id = ? AND kind = ? AND subject = ?", id, evaluateKind.Name, corpus.Subject(active.CollectionID))
	return models.Touched(deleted, ErrEvaluationNotFound)
}

// evaluate judges two set-ups as they are, less what their tunings know of the judged queries.
func (s *Service) evaluate(ctx context.Context, w *work) (err error) {
	h := &hearing{}
	if h.Sides, err = s.open(ctx, w); err != nil {
		return err
	}
	defer h.close()
	heldOut := inTest
	if w.row.DatasetID == nil {
		heldOut, err = h.askUploaded(s.db.WithContext(ctx), w.row.ID)
	} else if h.pairs, err = s.readPairs(ctx, *w.row.DatasetID); err == nil {
		h.askPairs()
	}
	if err != nil {
		return err
	}
	if err := s.recall(ctx, h.Baseline, w.row.Baseline.TuningID, heldOut); err != nil {
		return err
	}
	if err := s.recall(ctx, h.Candidate, w.row.Candidate.TuningID, heldOut); err != nil {
		return err
	}
	report, err := s.judge(ctx, w, h)
	if err != nil {
		return err
	}
	return s.complete(ctx, w, h, report, nil)
}
