package learn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/corpus"
	"rankloop/internal/pairs"
	"rankloop/internal/pipeline"
	"rankloop/internal/tuning"
	"rankloop/internal/verdict"
	"rankloop/models"
)

const (
	// inFlight is how many queries are searched at once, so that a model's round trips overlap.
	inFlight = 4
	// progressEvery is in queries.
	progressEvery = 10
)

// A hearing is the judging of two sides on the same questions.
type hearing struct {
	verdict.Sides[*side]
	questions []question
	skipped   int
	// pairs are all the dataset's as they were read, unless judgments were uploaded.
	pairs []pairs.Pair
}

// judge searches every question on both sides, through the very set-up that answers live searches.
func (s *Service) judge(ctx context.Context, w *work, h *hearing) (Report, error) {
	scores := make([]verdict.Sides[verdict.Scores], len(h.questions))
	degradations := make([][]string, len(h.questions))
	var done atomic.Int64
	group, searching := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i := range h.questions {
		group.Go(func() (err error) {
			if scores[i], degradations[i], err = h.hear(searching, &h.questions[i]); err != nil {
				return err
			}
			if n, total := done.Add(1), int64(len(h.questions)); n%progressEvery == 0 || n == total {
				return w.Progress(searching, n, total)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return Report{}, err
	}
	tries, err := s.tries(ctx, w.row, len(scores))
	if err != nil {
		return Report{}, err
	}
	return Report{
		Outcome: verdict.Compare(scores, tries), Skipped: h.skipped, Untouched: h.untouched(scores),
		Degradations: slices.Compact(slices.Sorted(slices.Values(slices.Concat(degradations...)))),
	}, nil
}

func (h *hearing) hear(ctx context.Context, q *question) (scores verdict.Sides[verdict.Scores], degradations []string, err error) {
	// Twice the depth leaves enough when several regions are of one labelled passage.
	q.request.Limit, q.request.Rerank = 2*verdict.Depth, true
	before, err := pipeline.Whole(h.Baseline.Search(ctx, q.request))
	if err != nil {
		return scores, nil, err
	}
	after, err := pipeline.Whole(h.Candidate.Search(ctx, q.request))
	if err != nil {
		return scores, nil, err
	}
	scores.Baseline, scores.Candidate = q.score.Baseline(before), q.score.Candidate(after)
	q.row.Baseline, q.row.Candidate, q.row.Unjudged = scores.Baseline.NDCG, scores.Candidate.NDCG, scores.Candidate.Unjudged
	q.row.Regions = tuning.Regions(after, verdict.Depth)
	return scores, slices.Concat(before.Degradations, after.Degradations), ctx.Err()
}

// untouched is nil if neither side has learned anything.
func (h *hearing) untouched(scores []verdict.Sides[verdict.Scores]) *Part {
	touched := map[string]bool{}
	maps.Copy(touched, h.Baseline.touched)
	maps.Copy(touched, h.Candidate.touched)
	if len(touched) == 0 {
		return nil
	}
	var apart []verdict.Sides[verdict.Scores]
	for i, q := range h.questions {
		if !slices.ContainsFunc(q.relevant, func(document string) bool { return touched[document] }) {
			apart = append(apart, scores[i])
		}
	}
	mean := verdict.Mean(apart)
	return &Part{len(apart), verdict.Sides[float64]{Baseline: mean.Baseline.NDCG, Candidate: mean.Candidate.NDCG}}
}

// tries counts an evaluation with the earlier ones that could have been lucky on its queries. Once a test set
// has grown by half it counts as a new one. A set-up that was scored alone was no try.
func (s *Service) tries(ctx context.Context, row models.Evaluation, queries int) (tries int, err error) {
	err = s.db.WithContext(ctx).Raw(`SELECT 1 + count(*) FROM evaluations e JOIN jobs USING (id)
		WHERE coalesce(collection_id, 0) = ? AND (collection_id = ? OR dataset_id = ?) AND test_set = ? AND e.created_at < ? AND baseline <> candidate
		AND (status IN ('queued', 'running') OR (result->>'queries')::int >= ?)`,
		*cmp.Or(row.CollectionID, new(int64)), row.CollectionID, row.DatasetID, row.TestSet, row.CreatedAt, max(verdict.MinQueries, 2*queries/3)).Scan(&tries).Error
	return tries, err
}

// complete stores a hearing. It does so under the dataset's lock and in the epoch that was searched,
// so that nothing withdrawn or erased meanwhile is written back. more gets the ids of the pairs that are still as they were read.
func (s *Service) complete(ctx context.Context, w *work, h *hearing, report Report, more func(tx *gorm.DB, intact map[int64]bool) error) error {
	return w.Complete(ctx, report, func(tx *gorm.DB) (err error) {
		var intact map[int64]bool
		if w.row.DatasetID != nil {
			if _, err := catalog.LockDataset(tx, *w.row.DatasetID); err != nil {
				return err
			}
			if intact, err = unchanged(tx, *w.row.DatasetID, h.pairs); err != nil {
				return err
			}
		}
		if err := corpus.Fence(tx, *w.row.CollectionID, h.Baseline.Pointer.Epoch); err != nil {
			return err
		}
		var rows []models.EvaluationQuery
		for _, q := range h.questions {
			if q.row.PairID == 0 || intact[q.row.PairID] {
				rows = append(rows, q.row)
			}
		}
		if err := tx.Model(&w.row).Update("run_id", h.Candidate.Pointer.Run.ID).Error; err != nil {
			return err
		}
		if err := saveQueries(tx, w.row.ID, rows); err != nil || more == nil {
			return err
		}
		return more(tx, intact)
	})
}

// unchanged is the set of those pairs that the dataset still has, at the same revision.
func unchanged(tx *gorm.DB, datasetID int64, read []pairs.Pair) (map[int64]bool, error) {
	ids, err := models.QuerySet(tx, models.Column[int64],
		`SELECT id FROM (SELECT id, revision FROM pairs WHERE dataset_id = $1 INTERSECT SELECT * FROM unnest($2::bigint[], $3::bigint[])) same`, datasetID,
		models.Pluck(read, func(p *pairs.Pair) int64 { return p.ID }), models.Pluck(read, func(p *pairs.Pair) int64 { return p.Revision }))
	intact := make(map[int64]bool, len(ids))
	for _, id := range ids {
		intact[id] = true
	}
	return intact, err
}

func (s *Service) readPairs(ctx context.Context, datasetID int64) (all []pairs.Pair, err error) {
	for pair, err := range s.parts.Pairs.Stream(ctx, datasetID) {
		if err != nil {
			return nil, err
		}
		all = append(all, pair)
	}
	return all, nil
}
