package learn

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/compile"
	"rankloop/internal/fault"
	"rankloop/internal/index"
	"rankloop/internal/search"
	"rankloop/internal/wire"
	"rankloop/models"
)

const defaultInboxLimit, maxInboxLimit = 25, 100

// ErrResultsGone refuses to send what can no longer be read.
var ErrResultsGone = fault.New(http.StatusConflict, "results_gone",
	"There are no results to send: the evaluation has not completed, or the candidate's index is no longer kept.")

// InboxRequest says where to send a candidate's searches, and how many.
type InboxRequest struct {
	DatasetID int64           `json:"datasetId"`
	Limit     wire.Field[int] `json:"limit"`
}

// Sent counts the events that were made, and those that an earlier call had made.
type Sent struct {
	Created  int `json:"created"`
	Existing int `json:"existing"`
}

// SendToInbox reports, as events to review, the candidate's searches that have unjudged results. id is a tuning's or
// an evaluation's. The largest changes go first, gains and losses alike, so that their review favours neither side.
func (s *Service) SendToInbox(ctx context.Context, caller access.Caller, slug, id string, request InboxRequest) (sent Sent, err error) {
	active, err := s.pointer(ctx, caller, slug)
	if err != nil {
		return sent, err
	}
	if !request.Limit.Set {
		request.Limit.Value = defaultInboxLimit
	}
	var problems fault.Problems
	if problems.Range(fault.Body("limit"), int64(request.Limit.Value), 1, maxInboxLimit); problems != nil {
		return sent, problems.Err()
	}
	dataset, err := s.dataset(ctx, caller, request.DatasetID, access.FeedbackReport)
	if err != nil {
		return sent, err
	}
	if err := dataset.RequireFeedback(); err != nil {
		return sent, err
	}
	found, err := s.shelf(ctx, tuneKind, active.CollectionID).get(id)
	if errors.Is(err, ErrTuningNotFound) {
		found, err = s.shelf(ctx, evaluateKind, active.CollectionID).get(id)
	}
	if err != nil {
		return sent, err
	}
	setUp, err := s.reopen(ctx, active, found)
	if err != nil {
		return sent, err
	}
	defer setUp.Close()
	var queries []models.EvaluationQuery
	if err := found.queries(s.db.WithContext(ctx)).Select("*").Where("unjudged > 0").Order("abs(candidate - baseline) DESC, number").Find(&queries).Error; err != nil {
		return sent, err
	}
	return s.report(ctx, dataset, found.Evaluation, setUp.Index, queries, request.Limit.Value)
}

// reopen opens the very index that a candidate's results came from, unless something has been erased from it since.
func (s *Service) reopen(ctx context.Context, active compile.Pointer, e stored) (*search.SetUp, error) {
	var args arguments
	if err := json.Unmarshal(e.job.Args, &args); err != nil {
		return nil, err
	}
	kept := s.db.WithContext(ctx).Take(&models.Run{}, "id = ? AND status = ? AND epoch = ?", e.RunID, models.RunCompiled, active.Epoch)
	if kept.Error != nil {
		return nil, models.OrMissing(kept.Error, ErrResultsGone)
	}
	setUp, err := s.openIndex(ctx, active.WorkspaceID, active.CollectionID, e.Candidate.WorldVersion, args.Candidate)
	if err == nil && setUp.Pointer.Run.ID != e.RunID {
		setUp.Close()
		return nil, ErrResultsGone
	}
	return setUp, err
}

func (s *Service) report(ctx context.Context, dataset catalog.Dataset, e models.Evaluation, ix *index.Index, queries []models.EvaluationQuery, limit int) (sent Sent, err error) {
	for _, q := range queries {
		results := make([]search.Result, len(q.Regions))
		for i, region := range q.Regions {
			document := ix.Document(ix.DocumentOf(region))
			results[i] = search.Result{DocumentID: document.ID, Title: document.Title, Text: ix.Region(region).Text, Evidence: search.Evidence{URL: &document.URI}}
		}
		model := search.Model{Slug: e.Candidate.Model, Revision: e.Candidate.ModelRevision}
		receipt, err := s.parts.Feedback.Report(ctx, dataset, search.Event(fmt.Sprintf("candidate-%s-%d", e.ID, q.Number), "candidate:"+e.ID, q.Query, model, results))
		switch {
		case err != nil:
			return sent, err
		case !receipt.Created:
			sent.Existing++
		default:
			if sent.Created++; sent.Created == limit {
				return sent, nil
			}
		}
	}
	return sent, nil
}
