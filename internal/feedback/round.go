package feedback

import (
	"bytes"
	"cmp"
	"maps"
	"time"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/ratelimit"
	"rankloop/models"
)

// modelName is a model as a report names it; revision 0 is the current one.
type modelName struct {
	slug     string
	revision int64
}

// round is the requests that waited for one dataset's lock. They are judged one
// after another, as if each had the lock to itself, and commit together.
type round struct {
	dataset  *models.Dataset
	received time.Time
	models   map[modelName]catalog.Revision
	// known holds the stored, erased and admitted events of the ids that were sent.
	known     map[string]*models.Event
	counter   ratelimit.Counter
	allowance int64 // events that the minute has left for this round
	admitted  []*models.Event
}

// admit takes all of a request's new events, or refuses it and changes nothing.
func (r *round) admit(sent submission) ([]Receipt, *fault.Error) {
	var (
		receipts          = make([]Receipt, len(sent.events))
		fresh             = map[string]*models.Event{}
		inOrder           []*models.Event
		textBytes         int64
		conflict, noModel *fault.Error
	)
	for i := range sent.events {
		row := &sent.events[i]
		stored := cmp.Or(r.known[row.EventID], fresh[row.EventID])
		if stored != nil {
			if stored.State != Erased && !replays(row, stored) && conflict == nil {
				conflict = sent.blame(ErrConflict, i)
			}
			receipts[i] = receipt(stored, false)
			continue
		}
		if outOfWindow(row, r.received) {
			return nil, sent.blame(ErrInvalid.Saying("occurred_at must be at most 24 hours ahead and 365 days behind."), i)
		}
		if revision := r.models[modelName{row.Model, row.ModelRevision}]; revision.Revision != 0 {
			row.ModelRevision, row.ModelRevisionID = int64(revision.Revision), revision.ID
		} else if noModel == nil {
			noModel = sent.blame(ErrModelNotFound, i)
		}
		row.State, row.Revision, row.ReceivedAt = Unreviewed, 1, r.received
		fresh[row.EventID], inOrder, textBytes, receipts[i] = row, append(inOrder, row), textBytes+row.TextBytes, receipt(row, true)
	}
	n, d := int64(len(fresh)), r.dataset
	switch {
	case conflict != nil || noModel != nil:
		return nil, cmp.Or(conflict, noModel)
	case n == 0:
		return receipts, nil
	case d.RetainedEvents+n > d.MaxRetainedEvents:
		return nil, ErrQuota.With("limit", d.MaxRetainedEvents)
	case d.RetainedTextBytes+textBytes > d.MaxRetainedTextBytes:
		return nil, ErrQuota.With("limit", d.MaxRetainedTextBytes)
	case n > r.allowance:
		return nil, rateLimited(r.counter)
	}
	for _, row := range inOrder {
		d.ReceivedEvents++
		row.Seq = d.ReceivedEvents
	}
	d.RetainedEvents, d.RetainedTextBytes, r.allowance = d.RetainedEvents+n, d.RetainedTextBytes+textBytes, r.allowance-n
	maps.Copy(r.known, fresh)
	r.admitted = append(r.admitted, inOrder...)
	return receipts, nil
}

func receipt(row *models.Event, created bool) Receipt {
	return Receipt{Object: "retrieval_event", EventID: row.EventID, State: row.State, Revision: row.Revision, ReceivedAt: row.ReceivedAt, Created: created}
}

// How far occurred_at may be from the time of receipt.
const (
	mostAhead  = 24 * time.Hour
	mostBehind = 365 * 24 * time.Hour
)

func outOfWindow(row *models.Event, received time.Time) bool {
	return row.OccurredAt != nil && (row.OccurredAt.After(received.Add(mostAhead)) || row.OccurredAt.Before(received.Add(-mostBehind)))
}

// replays reports whether sent has the content of stored.
func replays(sent, stored *models.Event) bool {
	sameTime := sent.OccurredAt == stored.OccurredAt ||
		(sent.OccurredAt != nil && stored.OccurredAt != nil && sent.OccurredAt.Equal(*stored.OccurredAt))
	return sameTime && sent.Query == stored.Query && bytes.Equal(sent.Results, stored.Results) && sent.SearchTarget == stored.SearchTarget &&
		sent.Model == stored.Model && (sent.ModelRevision == 0 || sent.ModelRevision == stored.ModelRevision)
}
