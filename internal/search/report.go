package search

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/feedback"
	"rankloop/internal/wire"
)

// Report says what became of a search's report: its event, or the code that refused it.
type Report struct {
	EventID string `json:"eventId,omitzero"`
	Created *bool  `json:"created,omitzero"`
	Code    string `json:"code,omitzero"`
}

// report never fails the search that it is about.
func (s *Service) report(ctx context.Context, caller access.Caller, collection string, request Request, answer *Answer) *Report {
	var receipt feedback.Receipt
	dataset, err := s.catalog.FeedbackDataset(ctx, caller, catalog.DatasetRef{ID: request.Report.DatasetID}, access.FeedbackReport)
	if err == nil {
		id := cmp.Or(request.Report.EventID, "search-"+strings.ToLower(rand.Text()))
		receipt, err = s.feedback.Report(ctx, dataset, Event(id, collection, request.Query, answer.Model, answer.Results))
	}
	refusal, refused := fault.As(err)
	switch {
	case err == nil:
		return &Report{EventID: receipt.EventID, Created: &receipt.Created}
	case errors.Is(err, fault.ErrInvalid): // an id off its pattern, or no results
		refusal = feedback.ErrInvalid
	case !refused:
		slog.WarnContext(ctx, "a search could not be reported", "error", err)
		refusal = fault.ErrUnavailable
	}
	return &Report{Code: refusal.Code}
}

// Event is a search as a report, with as many of its first results as an event can hold.
func Event(id, collection, query string, model Model, results []Result) feedback.NewEvent {
	reported := make([]feedback.NewResult, min(len(results), feedback.MaxResults))
	for i, result := range results[:len(reported)] {
		uri := ""
		if result.Evidence.URL != nil {
			uri = *result.Evidence.URL
		}
		reported[i] = feedback.NewResult{
			Rank: wire.Some(i + 1), Text: wire.Some(result.Text), Metadata: wire.Some(feedback.Describing(result.DocumentID, result.Title, uri)),
		}
	}
	return feedback.NewEvent{
		EventID: wire.Some(id), Model: wire.Some(model.Slug), Query: wire.Some(query), Results: wire.Some(reported),
		Metadata: wire.Some(feedback.NewMetadata{ModelRevision: wire.Some(int64(model.Revision)), SearchTarget: wire.Some(collection)}),
	}
}
