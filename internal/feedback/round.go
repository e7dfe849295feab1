package feedback

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"gorm.io/gorm"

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

func (s *Service) store(ctx context.Context, datasetID int64, submissions []submission) ([]outcome, error) {
	r, outcomes := &round{}, make([]outcome, len(submissions))
	ids, err := s.findModels(ctx, r, submissions)
	if err != nil {
		return nil, err
	}
	var grant ratelimit.Grant
	err = catalog.WriteDataset(s.db.WithContext(ctx), datasetID, func(tx *gorm.DB, locked *models.Dataset) (err error) {
		r.dataset = locked
		if r.known, r.received, err = findKnown(tx, datasetID, ids); err != nil {
			return err
		}
		r.counter = ratelimit.Counter{Name: "events", Subject: datasetID, Limit: locked.EventsPerMinute, At: s.Now()}
		grant = s.limiter.Take(ctx, r.counter, int64(len(ids)-len(r.known)))
		r.allowance = grant.Count
		for i, sent := range submissions {
			outcomes[i].receipts, outcomes[i].refusal = r.admit(sent)
		}
		// Given back under the lock, no other replica can miss it.
		s.limiter.GiveBack(ctx, grant, r.allowance)
		return insert(tx, datasetID, r.received, r.admitted)
	})
	if err != nil {
		s.limiter.GiveBack(ctx, grant, int64(len(r.admitted)))
	}
	return outcomes, err
}

// findModels looks up each model that the round names, and returns the ids of its events.
func (s *Service) findModels(ctx context.Context, r *round, submissions []submission) (ids []string, err error) {
	r.models = map[modelName]catalog.Revision{}
	for _, sent := range submissions {
		for i := range sent.events {
			ids = append(ids, sent.events[i].EventID)
			name := modelName{sent.events[i].Model, sent.events[i].ModelRevision}
			if _, found := r.models[name]; found {
				continue
			}
			revision, base := catalog.BaseModel(name.slug)
			if !base || name.revision > 1 {
				revision, err = s.catalog.Revision(ctx, sent.projectID, name.slug, int(name.revision))
			}
			if err != nil && !errors.Is(err, catalog.ErrModelNotFound) {
				return nil, err
			}
			r.models[name], err = revision, nil
		}
	}
	return ids, nil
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
