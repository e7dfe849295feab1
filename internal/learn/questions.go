package learn

import (
	"cmp"
	"maps"
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/pairs"
	"rankloop/internal/pipeline"
	"rankloop/internal/rank"
	"rankloop/internal/tuning"
	"rankloop/internal/verdict"
	"rankloop/models"
)

// maxTestQueries bounds the time that judging takes. With this many, an interval is about 0.01 to either side.
const maxTestQueries = 1000

// A question is one query of a test set.
type question struct {
	row models.EvaluationQuery
	// request has the query, and says whether documents or passages are judged.
	request pipeline.Request
	// relevant has the ids of the relevant documents.
	relevant []string
	// score measures what one side found.
	score verdict.Sides[func(pipeline.Result) verdict.Scores]
}

func inTest(query string) bool { return pairs.SplitOf(query) == pairs.Test }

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
