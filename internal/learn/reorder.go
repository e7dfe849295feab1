package learn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/feedback"
	"rankloop/internal/inference"
	"rankloop/internal/jobs"
	"rankloop/internal/pairs"
	"rankloop/internal/rank"
	"rankloop/internal/verdict"
	"rankloop/internal/wire"
	"rankloop/models"
)

const maxModelBytes = 256

// NewReordering names the model to judge: one of the project's, or a base model.
type NewReordering struct {
	Model         string          `json:"model"`
	ModelRevision wire.Field[int] `json:"model_revision"`
}

// Reordering judges a model's order of reviewed results against the order that was reported.
type Reordering struct {
	State
	Model         string    `json:"model"`
	ModelRevision int       `json:"model_revision"`
	CreatedAt     time.Time `json:"created_at"`
}

// Reorder starts one. It needs no collection, so it serves teams with an engine of their own.
func (s *Service) Reorder(ctx context.Context, dataset catalog.Dataset, request NewReordering) (Reordering, error) {
	var problems fault.Problems
	problems.Text(fault.Body("model"), request.Model, maxModelBytes)
	if request.ModelRevision.Set {
		problems.Range(fault.Body("model_revision"), int64(request.ModelRevision.Value), 1, maxNumber)
	}
	if err := problems.Err(); err != nil {
		return Reordering{}, err
	}
	var err error
	revision, isBase := catalog.BaseModel(request.Model)
	if !isBase || request.ModelRevision.Value > 1 {
		if revision, err = s.parts.Catalog.Revision(ctx, dataset.ProjectID, request.Model, request.ModelRevision.Value); err != nil {
			return Reordering{}, err
		}
	}
	if _, err := s.parts.Catalog.Embedder(revision); err != nil {
		return Reordering{}, catalog.ErrNoBackend
	}
	var reviews struct{ Count, Sum int64 }
	err = s.db.WithContext(ctx).Raw(`SELECT count(*), coalesce(sum(seq), 0) AS sum FROM events WHERE dataset_id = ? AND decided_at IS NOT NULL AND state = ?`,
		dataset.ID, feedback.Promoted).Scan(&reviews).Error
	if err != nil {
		return Reordering{}, err
	}
	id, err := s.start(ctx, jobs.Spec{
		Kind: reorderKind, WorkspaceID: dataset.WorkspaceID, Subject: catalog.DatasetSubject(dataset.ID), Args: arguments{Candidate: revision.ID},
	}, models.Evaluation{
		DatasetID: &dataset.ID, TestSet: digest(dataset.ID), Inputs: digest(dataset.PairChanges, reviews, revision.ID, revision.Slug),
		Candidate: models.SetUp{Model: revision.Slug, ModelRevision: revision.Revision},
	}, nil)
	if err != nil {
		return Reordering{}, err
	}
	return s.Reordering(ctx, dataset, id)
}

// Reordering reads one.
func (s *Service) Reordering(ctx context.Context, dataset catalog.Dataset, id string) (Reordering, error) {
	found, err := s.shelf(ctx, reorderKind, dataset.ID).get(id)
	if err != nil {
		return Reordering{}, err
	}
	view, err := found.reordering()
	if err != nil {
		return view, err
	}
	return view, found.addChanges(s.db.WithContext(ctx), &view.State)
}

// Reorderings lists a dataset's, newest first.
func (s *Service) Reorderings(ctx context.Context, dataset catalog.Dataset, cursor string, limit int) (wire.Page[Reordering], error) {
	page, err := list(s.shelf(ctx, reorderKind, dataset.ID), cursor, limit, stored.reordering)
	return wire.Page[Reordering]{Data: page.Data, NextCursor: page.NextCursor, TotalCount: *page.TotalCount}, err
}

func (e stored) reordering() (Reordering, error) {
	state, err := e.state()
	return Reordering{state, e.Candidate.Model, e.Candidate.ModelRevision, e.CreatedAt}, err
}

// reorder judges the model on the test split's events.
func (s *Service) reorder(ctx context.Context, w *work) (err error) {
	revision, isBase := catalog.BaseModel(w.row.Candidate.Model)
	if !isBase {
		if revision, err = s.parts.Catalog.RevisionByID(ctx, w.args.Candidate); err != nil {
			return err
		}
	}
	embedder, err := s.parts.Catalog.Embedder(revision)
	if err != nil {
		return err
	}
	events, err := s.heldOutEvents(ctx, *w.row.DatasetID)
	if err != nil {
		return err
	}
	// The pairs are the labels, so that a correction after the review counts.
	known, err := pairs.LoadLabels(s.db.WithContext(ctx), *w.row.DatasetID, models.Pluck(events, func(e *feedback.Detail) int64 { return pairs.QueryKey(e.Query) })...)
	if err != nil {
		return err
	}
	var (
		report Report
		scores []verdict.Sides[verdict.Scores]
		rows   []models.EvaluationQuery
	)
	for i, event := range events {
		score, answerable, err := reorderEvent(ctx, embedder, event, known)
		if err := cmp.Or(err, w.Progress(ctx, int64(i+1), int64(len(events)))); err != nil {
			return err
		}
		if !answerable {
			report.Skipped++
			continue
		}
		scores = append(scores, score)
		rows = append(rows, models.EvaluationQuery{EventID: event.EventID, Baseline: score.Baseline.NDCG, Candidate: score.Candidate.NDCG})
	}
	tries, err := s.tries(ctx, w.row, len(scores))
	if err != nil {
		return err
	}
	report.Outcome = verdict.Compare(scores, tries)
	return w.Complete(ctx, report, func(tx *gorm.DB) error {
		if _, err := catalog.LockDataset(tx, *w.row.DatasetID); err != nil {
			return err
		}
		if err := saveQueries(tx, w.row.ID, rows); err != nil {
			return err
		}
		// An event's id may be a user's text too, so that of one erased meanwhile does not stay.
		return tx.Exec(`DELETE FROM evaluation_queries q WHERE evaluation_id = ? AND NOT EXISTS (SELECT FROM events WHERE dataset_id = ? AND event_id = q.event_id)`,
			w.row.ID, w.row.DatasetID).Error
	})
}

// heldOutEvents gives the newest promoted event of each topic of the test split.
func (s *Service) heldOutEvents(ctx context.Context, datasetID int64) ([]feedback.Detail, error) {
	newest := map[int64]feedback.Detail{}
	for event, err := range s.parts.Feedback.Stream(ctx, datasetID, feedback.Promoted) {
		if err != nil {
			return nil, err
		}
		if inTest(event.Query) {
			newest[pairs.QueryKey(pairs.Topic(event.Query))] = event
		}
	}
	keys := slices.Sorted(maps.Keys(newest))
	return models.Pluck(keys[:min(len(keys), maxTestQueries)], func(key *int64) feedback.Detail { return newest[*key] }), nil
}

// reorderEvent scores an event's results as reported, and by their cosine with the query. No order helps an event with no relevant result.
func reorderEvent(ctx context.Context, embedder inference.Embedder, event feedback.Detail, known pairs.Labels) (scores verdict.Sides[verdict.Scores], answerable bool, err error) {
	query, grades := pairs.QueryKey(event.Query), rank.Judgments[int64]{}
	texts := models.Pluck(event.Results, func(r *feedback.Result) string { return r.Text })
	passages := models.Pluck(texts, func(text *string) int64 { return pairs.PassageKey(*text) })
	for _, passage := range passages {
		if known.Positive(query, passage) {
			grades[passage], answerable = 1, true
		} else if known.Negative(query, passage) {
			grades[passage] = 0
		}
	}
	if !answerable {
		return scores, false, nil
	}
	asked, err := embedder.Embed(ctx, inference.Query, []string{event.Query})
	if err != nil {
		return scores, false, err
	}
	embeddings, err := embedder.Embed(ctx, inference.Document, texts)
	if err != nil {
		return scores, false, err
	}
	cosines := map[int64]float64{}
	for i, embedding := range embeddings {
		cosines[passages[i]] = slices.Max(models.Pluck(embedding.Windows, func(window *[]float32) float64 { return inference.Dot(asked[0].Windows[0], *window) }))
	}
	scores.Baseline = verdict.Score(grades, passages)
	slices.SortStableFunc(passages, func(a, b int64) int { return cmp.Compare(cosines[b], cosines[a]) })
	scores.Candidate = verdict.Score(grades, passages)
	return scores, true, nil
}
