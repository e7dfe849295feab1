package rankloop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// Dataset takes reported searches, and their reviews.
type Dataset struct {
	// Path is where its routes begin, for [Client.Do].
	Path   string
	client *Client
}

// Dataset names a dataset, without calling the server.
func (c *Client) Dataset(owner, project string, id int64) *Dataset {
	path := fmt.Sprintf("/api/v1/projects/%s/%s/datasets/%d", url.PathEscape(owner), url.PathEscape(project), id)
	return &Dataset{Path: path, client: c}
}

// Report stores up to [MaxBatchEvents] events, all or none, and waits for
// their receipts. In the path of a request, use a [Reporter] instead.
func (d *Dataset) Report(ctx context.Context, events ...Event) ([]Receipt, error) {
	encoded := make([]json.RawMessage, len(events))
	for i, event := range events {
		var err error
		if encoded[i], err = event.encode(); err != nil {
			return nil, err
		}
	}
	return d.ReportJSON(ctx, encoded)
}

// ReportJSON is Report for events that are encoded already, in at most [MaxBatchBytes].
func (d *Dataset) ReportJSON(ctx context.Context, events []json.RawMessage) ([]Receipt, error) {
	reply, err := call[page[Receipt]](ctx, d.client, http.MethodPost, d.Path+"/retrieval-events/batch", map[string]any{"events": events})
	if err != nil {
		return nil, err
	}
	if len(reply.Data) != len(events) {
		return nil, errors.New("the reply lacks a receipt for each event")
	}
	return reply.Data, nil
}

type page[T any] struct {
	Data       []T    `json:"data"`
	NextCursor string `json:"next_cursor"`
}

// EventFilter narrows a list of events. Its zero value lists the inbox.
type EventFilter struct {
	// View is "inbox" or "history".
	View string
	// Q is a part of the query, in any case.
	Q                             string
	Model                         string
	ReceivedAfter, ReceivedBefore time.Time
}

// EventSummary is an event's row in a list.
type EventSummary struct {
	EventID    string    `json:"event_id"`
	Query      string    `json:"query"`
	Model      string    `json:"model"`
	State      string    `json:"state"`
	Revision   int       `json:"revision"`
	ReceivedAt time.Time `json:"received_at"`
}

// Events lists events, newest first, fetching pages as it goes. An error ends the sequence.
func (d *Dataset) Events(ctx context.Context, filter EventFilter) iter.Seq2[EventSummary, error] {
	return func(yield func(EventSummary, error) bool) {
		query := filter.values()
		for {
			rows, err := call[page[EventSummary]](ctx, d.client, http.MethodGet, d.Path+"/retrieval-events?"+query.Encode(), nil)
			if err != nil {
				yield(EventSummary{}, err)
				return
			}
			for _, row := range rows.Data {
				if !yield(row, nil) {
					return
				}
			}
			if rows.NextCursor == "" {
				return
			}
			query.Set("cursor", rows.NextCursor)
		}
	}
}

func (f EventFilter) values() url.Values {
	const pageSize = 100
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	for name, value := range map[string]string{"view": f.View, "q": f.Q, "model": f.Model} {
		if value != "" {
			query.Set(name, value)
		}
	}
	for name, value := range map[string]time.Time{"received_after": f.ReceivedAfter, "received_before": f.ReceivedBefore} {
		if !value.IsZero() {
			query.Set(name, value.Format(time.RFC3339Nano))
		}
	}
	return query
}

// EventDetail is an event with its review.
type EventDetail struct {
	EventSummary
	Results  []Result      `json:"results"`
	Metadata EventMetadata `json:"metadata"`
	// Decision is nil while the event is unreviewed.
	Decision *Decision `json:"decision"`
}

// Decision is how an event was reviewed. A skip has only State and DecidedAt.
type Decision struct {
	Labels
	State     string    `json:"state"`
	DecidedAt time.Time `json:"decided_at"`
	// AvailableExampleIDs leaves out the pairs that were deleted since.
	AvailableExampleIDs []int64 `json:"available_example_ids"`
}

// Labels are what a promotion made.
type Labels struct {
	ExampleIDs    []int64 `json:"example_ids"`
	PositiveRanks []int   `json:"positive_ranks"`
	// HardNegativeRank is zero unless the negative was a ranked result.
	HardNegativeRank int  `json:"hard_negative_rank"`
	PositiveCount    int  `json:"positive_count"`
	HasNegative      bool `json:"has_negative"`
}

// Review chooses an event's positives and its one optional negative.
type Review struct {
	ExpectedRevision int    `json:"expected_revision"`
	KeptRanks        []int  `json:"kept_ranks,omitempty"`
	PositiveText     string `json:"positive_text,omitzero"`
	// NegativeMode is "auto", "rank", "custom" or "none".
	NegativeMode string `json:"negative_mode"`
	NegativeRank int    `json:"negative_rank,omitzero"`
	NegativeText string `json:"negative_text,omitzero"`
}

// Promotion is the outcome of a review.
type Promotion struct {
	Labels
	EventID  string `json:"event_id"`
	State    string `json:"state"`
	Revision int    `json:"revision"`
}

// Event reads one event.
func (d *Dataset) Event(ctx context.Context, id string) (*EventDetail, error) {
	return call[EventDetail](ctx, d.client, http.MethodGet, d.eventPath(id), nil)
}

// Promote turns an event into Training pairs. Repeating it changes nothing.
func (d *Dataset) Promote(ctx context.Context, id string, review Review) (*Promotion, error) {
	return call[Promotion](ctx, d.client, http.MethodPost, d.eventPath(id)+"/promote", review)
}

// Skip takes an event out of the inbox, and labels nothing.
func (d *Dataset) Skip(ctx context.Context, id string, expectedRevision int) (*EventDetail, error) {
	return d.setState(ctx, id, expectedRevision, "skipped")
}

// Unskip puts a skipped event back in the inbox.
func (d *Dataset) Unskip(ctx context.Context, id string, expectedRevision int) (*EventDetail, error) {
	return d.setState(ctx, id, expectedRevision, "unreviewed")
}

func (d *Dataset) setState(ctx context.Context, id string, expectedRevision int, state string) (*EventDetail, error) {
	return call[EventDetail](ctx, d.client, http.MethodPatch, d.eventPath(id), map[string]any{"expected_revision": expectedRevision, "state": state})
}

func (d *Dataset) eventPath(id string) string {
	return d.Path + "/retrieval-events/" + url.PathEscape(id)
}
