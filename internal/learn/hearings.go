package learn

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/labels"
	"rankloop/internal/pairs"
	"rankloop/internal/pipeline"
	"rankloop/internal/rank"
	"rankloop/internal/tuning"
	"rankloop/internal/verdict"
	"rankloop/models"
)

const (
	// maxTestQueries bounds the time that judging takes. With this many, an interval is about 0.01 to either side.
	maxTestQueries = 1000
	// keptTunings is how many of a collection's newest tunings can be activated, beside the active one.
	keptTunings = 20
)

func inTest(query string) bool { return pairs.SplitOf(query) == pairs.Test }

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
	if fitted.Settings == (tuning.Settings{Weights: pipeline.DefaultWeights()}) && report.Verdict == verdict.NoGain {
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

func (s *Service) readPairs(ctx context.Context, datasetID int64) (all []pairs.Pair, err error) {
	for pair, err := range s.parts.Pairs.Stream(ctx, datasetID) {
		if err != nil {
			return nil, err
		}
		all = append(all, pair)
	}
	return all, nil
}

// askPairs makes a question of each topic of the test split. Passages are judged, and each side finds them in its own
// index: one that only the other side holds counts as missed, and one that neither holds is left out.
func (h *hearing) askPairs() {
	test := slices.DeleteFunc(slices.Clone(h.pairs), func(p pairs.Pair) bool { return p.Split != pairs.Test })
	// Near copies of a query would count as more evidence than they are, so they become the first one.
	spelling := map[string]string{}
	for i, pair := range test {
		topic := pairs.Topic(pair.Anchor)
		spelling[topic] = cmp.Or(spelling[topic], pair.Anchor)
		test[i].Anchor = spelling[topic]
	}
	before, after := h.Baseline.Places().Examples(h.Baseline.place(test)), h.Candidate.Places().Examples(h.Candidate.place(test))
	tuning.Excuse(before, h.Baseline.Places().Examples(h.Baseline.place(h.pairs)))
	tuning.Excuse(after, h.Candidate.Places().Examples(h.Candidate.place(h.pairs)))
	for i := range before {
		b, a := &before[i], &after[i]
		for j := len(b.Labels) - 1; j >= 0; j-- {
			if len(b.Labels[j].Regions)+len(a.Labels[j].Regions) == 0 {
				b.Labels, a.Labels = slices.Delete(b.Labels, j, j+1), slices.Delete(a.Labels, j, j+1)
			}
		}
		relevant := slices.Concat(h.Baseline.documents(*b), h.Candidate.documents(*a))
		if len(relevant) == 0 {
			h.skipped++
			continue
		}
		h.questions = append(h.questions, question{
			row: models.EvaluationQuery{PairID: b.ID}, request: pipeline.Request{Query: b.Query}, relevant: relevant,
			score: verdict.Sides[func(pipeline.Result) verdict.Scores]{Baseline: b.Score, Candidate: a.Score},
		})
	}
	// By hash, so that the sample stays as the data grows.
	slices.SortFunc(h.questions, func(a, b question) int {
		return cmp.Compare(pairs.QueryKey(a.request.Query), pairs.QueryKey(b.request.Query))
	})
	h.questions = h.questions[:min(len(h.questions), maxTestQueries)]
}

// askUploaded makes a question of each uploaded query, judging documents. It returns what tells a query of their topics.
func (h *hearing) askUploaded(db *gorm.DB, evaluationID string) (heldOut func(query string) bool, err error) {
	var rows []models.EvaluationQuery
	err = db.Order("number").Find(&rows, "evaluation_id = ?", evaluationID).Error
	topics := map[string]bool{}
	for _, row := range rows {
		topics[pairs.Topic(row.Query)] = true
		score := func(found pipeline.Result) verdict.Scores {
			return verdict.Score(rank.Judgments[string](row.Grades), models.Pluck(found.Hits, func(hit *pipeline.Hit) string { return hit.Document.ID }))
		}
		h.questions = append(h.questions, question{
			row: row, request: pipeline.Request{Query: row.Query, OnePerDocument: true},
			relevant: slices.DeleteFunc(slices.Collect(maps.Keys(row.Grades)), func(id string) bool { return row.Grades[id] <= 0 }),
			score:    verdict.Sides[func(pipeline.Result) verdict.Scores]{Baseline: score, Candidate: score},
		})
	}
	return func(query string) bool { return topics[pairs.Topic(query)] }, err
}
