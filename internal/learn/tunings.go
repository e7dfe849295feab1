package learn

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/jobs"
	"rankloop/internal/labels"
	"rankloop/internal/tuning"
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

// keptTunings is how many of a collection's newest tunings can be activated, beside the active one.
const keptTunings = 20

// tune fits on all but the test split, judges on that, and stores the chosen settings with every pair.
func (s *Service) tune(ctx context.Context, w *work) (err error) {
	h := &hearing{}
	if h.Sides, err = s.open(ctx, w); err != nil {
		return err
	}
	defer h.close()
	if h.pairs, err = s.readPairs(ctx, *w.row.DatasetID); err != nil {
		return err
	}
	fitted := labels.Tuning{ID: w.row.ID, Pairs: h.Candidate.place(h.pairs)}
	if err := embedQueries(ctx, h.Candidate.SetUp, &fitted); err != nil {
		return err
	}
	examples := h.Candidate.Places().Examples(fitted.Pairs)
	fitted.Settings, err = tuning.Fit(ctx, h.Candidate.Pipeline, slices.DeleteFunc(slices.Clone(examples), func(e tuning.Example) bool { return inTest(e.Query) }))
	if err != nil {
		return err
	}
	if err := h.Candidate.learn(examples, fitted.Settings, inTest); err != nil {
		return err
	}
	if err := s.recall(ctx, h.Baseline, w.row.Baseline.TuningID, inTest); err != nil {
		return err
	}
	h.askPairs()
	report, err := s.judge(ctx, w, h)
	if err != nil {
		return err
	}
	report.Settings = &fitted.Settings
	if fitted.Settings == (tuning.Settings{Weights: h.Candidate.Weights}) && report.Verdict == verdict.NoGain {
		report.Explanation = "The reviews do not yet carry over to other queries by more than chance, so this tuning would change only their repeats. More reviews may."
	}
	return s.complete(ctx, w, h, report, func(tx *gorm.DB, intact map[int64]bool) error {
		fitted.Pairs = slices.DeleteFunc(fitted.Pairs, func(p labels.Pair) bool { return !intact[p.ID] })
		err := tx.Exec(`DELETE FROM tunings WHERE id IN (
			SELECT e.id FROM evaluations e JOIN tunings USING (id) JOIN collections c ON c.id = e.collection_id
			WHERE c.id = ? AND e.id IS DISTINCT FROM c.tuning_id ORDER BY e.created_at DESC OFFSET ?)`, w.row.CollectionID, keptTunings-1).Error
		if err != nil {
			return err
		}
		return labels.Save(tx, fitted)
	})
}
