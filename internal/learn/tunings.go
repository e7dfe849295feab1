package learn

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/jobs"
	"rankloop/internal/verdict"
	"rankloop/models"
)

// Tuning is a fit with the evaluation that judged it.
type Tuning struct {
	Evaluation
	Active bool `json:"active"`
	// Labels is nil for a tuning that cannot be activated.
	Labels *Labels `json:"labels,omitzero"`
}

// Labels counts a tuning's pairs, and those whose positive was in no region of the World that it last met.
type Labels struct {
	Pairs            int     `json:"pairs"`
	Unmatched        int     `json:"unmatched"`
	UnmatchedPairIDs []int64 `json:"unmatchedPairIds" gorm:"-"`
}

// Tune starts to fit a tuning on a dataset's pairs, and to judge it against the active set-up.
func (s *Service) Tune(ctx context.Context, caller access.Caller, slug string, datasetID int64) (Tuning, error) {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return Tuning{}, err
	}
	dataset, err := s.dataset(ctx, caller, datasetID, access.FeedbackReview)
	if err != nil {
		return Tuning{}, err
	}
	if err := s.parts.Compile.Searchable(ctx, active); err != nil {
		return Tuning{}, err
	}
	id, err := s.start(ctx, jobs.Spec{
		Kind: tuneKind, WorkspaceID: active.WorkspaceID, Subject: corpus.Subject(active.CollectionID), Args: arguments{active.Revision.ID, active.Revision.ID},
	}, models.Evaluation{
		CollectionID: &active.CollectionID, DatasetID: &dataset.ID, TestSet: digest(dataset.ID), Footing: footing(active),
		Inputs: digest(dataset.PairChanges), Baseline: setUpOf(active), Candidate: setUpOf(active),
	}, nil)
	if err != nil {
		return Tuning{}, err
	}
	return s.Tuning(ctx, caller, slug, id)
}

// Tuning reads one.
func (s *Service) Tuning(ctx context.Context, caller access.Caller, slug, id string) (Tuning, error) {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return Tuning{}, err
	}
	tunings := s.shelf(ctx, tuneKind, active.CollectionID)
	found, err := tunings.get(id)
	if err != nil {
		return Tuning{}, err
	}
	view, err := tunings.tuning(found, active)
	if err != nil {
		return Tuning{}, err
	}
	return view, s.addChangesFor(ctx, caller, found, &view.State)
}

// Tunings lists a collection's, newest first.
func (s *Service) Tunings(ctx context.Context, caller access.Caller, slug, cursor string, limit int) (corpus.Page[Tuning], error) {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return corpus.Page[Tuning]{}, err
	}
	tunings := s.shelf(ctx, tuneKind, active.CollectionID)
	return list(tunings, cursor, limit, func(e stored) (Tuning, error) { return tunings.tuning(e, active) })
}

func (s shelf) tuning(e stored, active compile.Pointer) (view Tuning, err error) {
	if view.Evaluation, err = e.view(active); err != nil {
		return view, err
	}
	// Switching to a tuning replaces its baseline too, which is no lapse.
	if view.Active = orEmpty(active.TuningID) == e.ID; view.Active {
		active.TuningID = e.Baseline.TuningID
		view.Lapsed = e.Footing != footing(active)
	}
	counts := Labels{UnmatchedPairIDs: []int64{}}
	counted := s.db.Raw(`SELECT count(pair_id) AS pairs, count(*) FILTER (WHERE NOT matched) AS unmatched
		FROM tunings LEFT JOIN tuning_labels ON tuning_id = id WHERE id = ? GROUP BY id`, e.ID).Scan(&counts)
	if counted.Error != nil || counted.RowsAffected == 0 {
		return view, counted.Error
	}
	view.Labels = &counts
	err = s.db.Table("tuning_labels").Where("tuning_id = ? AND NOT matched", e.ID).Order("pair_id").Limit(shownUnmatched).
		Pluck("pair_id", &counts.UnmatchedPairIDs).Error
	return view, err
}

// Activate has searches use a tuning. Unless forced, the tuning must have been judged better than what is active now.
func (s *Service) Activate(ctx context.Context, caller access.Caller, slug, id string, force bool) (Tuning, error) {
	view, err := s.Tuning(ctx, caller, slug, id)
	if err != nil || view.Active {
		return view, err
	}
	if view.Labels == nil || view.Report == nil {
		return view, ErrTuningNotReady
	}
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return view, err
	}
	if !force {
		if err := s.requireProof(ctx, view, active); err != nil {
			return view, err
		}
	}
	err = corpus.Locked(s.db.WithContext(ctx), active.CollectionID, func(tx *gorm.DB, c *models.Collection) error {
		if moved := c.RunID != active.Run.ID || c.Epoch != active.Epoch || orEmpty(c.TuningID) != orEmpty(active.TuningID); moved && !force {
			return notProven(view.Verdict, true)
		}
		if err := tx.Model(c).Update("tuning_id", id).Error; err != nil {
			return err
		}
		return s.addCarry(tx, c)
	})
	if err != nil {
		return view, err
	}
	s.parts.Jobs.Dispatch(ctx, active.WorkspaceID)
	return s.Tuning(ctx, caller, slug, id)
}

// requireProof takes the tuning's own verdict, or that of a later evaluation of it.
func (s *Service) requireProof(ctx context.Context, view Tuning, active compile.Pointer) error {
	var proofs int64
	err := s.db.WithContext(ctx).Raw(`SELECT count(*) FROM evaluations JOIN jobs USING (id)
		WHERE collection_id = ? AND footing = ? AND candidate->>'tuningId' = ? AND candidate - 'tuningId' = baseline - 'tuningId' AND result->>'verdict' = ?`,
		active.CollectionID, footing(active), view.ID, verdict.Improved).Scan(&proofs).Error
	if err == nil && proofs == 0 {
		return notProven(view.Verdict, view.Lapsed)
	}
	return err
}

func notProven(outcome string, lapsed bool) error {
	message := "The tuning was not shown to improve search. Review more searches and tune again, or send force."
	if lapsed {
		message = "The tuning was judged against a set-up that is no longer active. Evaluate it or tune again, or send force."
	}
	return ErrTuningNotProven.Saying(message).With("verdict", outcome).With("lapsed", lapsed)
}

// Deactivate has searches use no tuning.
func (s *Service) Deactivate(ctx context.Context, caller access.Caller, slug string) error {
	return s.parts.Corpus.Change(ctx, caller, slug, access.CollectionsCompile, func(tx *gorm.DB, c *models.Collection) error {
		return tx.Model(c).Update("tuning_id", nil).Error
	})
}
