package feedback

import (
	"context"
	"time"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/ratelimit"
	"rankloop/internal/wire"
	"rankloop/models"
)

// Receipt says that an event is stored, or was once.
type Receipt struct {
	Object     string    `json:"object"`
	EventID    string    `json:"event_id"`
	State      string    `json:"state"`
	Revision   int64     `json:"revision"`
	ReceivedAt time.Time `json:"received_at"`
	Created    bool      `json:"created"`
}

// Batch is several events, stored all or not at all.
type Batch struct {
	Events wire.Field[[]NewEvent] `json:"events"`
}

// submission is one request's events, checked and waiting for the dataset's lock.
type submission struct {
	projectID int64
	events    []models.Event
	batch     bool
}

type outcome struct {
	receipts []Receipt
	refusal  *fault.Error
}

// blame says which item of a batch a refusal is about.
func (s submission) blame(refusal *fault.Error, index int) *fault.Error {
	if s.batch {
		return refusal.With("index", index)
	}
	return refusal
}

// CountRequest counts a request to one of the two reporting routes toward its minute.
func (s *Service) CountRequest(ctx context.Context, dataset catalog.Dataset) error {
	refusal, err := s.requests.Do(ctx, dataset.ID, dataset.RequestsPerMinute)
	if err != nil {
		return err
	}
	return refusal
}

func (s *Service) countRequests(ctx context.Context, datasetID int64, limits []int64) ([]error, error) {
	counter := ratelimit.Counter{Name: "requests", Subject: datasetID, Limit: limits[len(limits)-1], At: s.Now()}
	refusals := make([]error, len(limits))
	for i := s.limiter.Take(ctx, counter, int64(len(limits))).Count; i < int64(len(limits)); i++ {
		refusals[i] = rateLimited(counter)
	}
	return refusals, nil
}

func rateLimited(counter ratelimit.Counter) *fault.Error {
	wait := counter.Remaining()
	return ErrRateLimited.Saying("The dataset has had all the "+counter.Name+" that it may have this minute.").After(wait).
		With("limit", counter.Limit).With("window_seconds", int(ratelimit.Window.Seconds())).With("retry_after_seconds", int(wait.Seconds()))
}

// Report stores an event, or knows it for a replay. When it returns, the event is committed.
func (s *Service) Report(ctx context.Context, dataset catalog.Dataset, event NewEvent) (Receipt, error) {
	receipts, err := s.submit(ctx, dataset, []NewEvent{event}, false)
	if err != nil {
		return Receipt{}, err
	}
	return receipts[0], nil
}

// ReportBatch is Report for several events. The receipts are in their order.
func (s *Service) ReportBatch(ctx context.Context, dataset catalog.Dataset, batch Batch) ([]Receipt, error) {
	var problems fault.Problems
	if loc, n := fault.Body("events"), len(batch.Events.Value); batch.Events.Required(&problems, loc) && (n == 0 || n > MaxBatch) {
		problems.Add(loc, "list_length", "Must have 1 to 50 items.")
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	return s.submit(ctx, dataset, batch.Events.Value, true)
}

func (s *Service) submit(ctx context.Context, dataset catalog.Dataset, events []NewEvent, batch bool) ([]Receipt, error) {
	sent := submission{projectID: dataset.ProjectID, events: make([]models.Event, len(events)), batch: batch}
	var problems fault.Problems
	var invalid *fault.Error
	for i := range events {
		loc := fault.Body()
		if batch {
			loc = fault.Body("events", i)
		}
		var own fault.Problems
		var refusal *fault.Error
		sent.events[i], refusal = events[i].check(&own, loc)
		if batch {
			own = own[:min(len(own), 2)] // every bad item is named, so that one resend can leave them all out
		}
		problems = append(problems, own...)
		if refusal != nil && refusal.Is(ErrTooLarge) && len(own) == 0 {
			return nil, sent.blame(refusal, i)
		}
		if refusal != nil && invalid == nil {
			invalid = sent.blame(refusal, i)
		}
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}
	if invalid != nil {
		return nil, invalid
	}
	stored, err := s.reports.Do(ctx, dataset.ID, sent)
	if err == nil && stored.refusal != nil {
		err = stored.refusal
	}
	return stored.receipts, err
}
