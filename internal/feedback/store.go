package feedback

import (
	"context"
	"errors"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/ratelimit"
	"rankloop/models"
)

// store runs one round, in one transaction.
func (s *Service) store(ctx context.Context, datasetID int64, submissions []submission) ([]outcome, error) {
	r, outcomes := &round{}, make([]outcome, len(submissions))
	ids, err := s.findModels(ctx, r, submissions)
	if err != nil {
		return nil, err
	}
	var grant ratelimit.Grant
	err = s.db.WithContext(ctx).Connection(func(conn *gorm.DB) error {
		return catalog.WriteDataset(conn.Session(&gorm.Session{NewDB: true}), datasetID, func(tx *gorm.DB, locked *models.Dataset) (err error) {
			r.dataset = locked
			if r.known, r.received, err = findKnown(tx, locked, ids); err != nil {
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
			return insert(conn, tx, datasetID, r.admitted)
		})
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
