package feedback

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/pairs"
	"rankloop/internal/tally"
	"rankloop/internal/wire"
	"rankloop/models"
)

// MaxNamedEvents is how many ids one skip or erasure may name.
const MaxNamedEvents = 1000

// StateChange skips an event, or undoes a skip.
type StateChange struct {
	ExpectedRevision wire.Field[int64]  `json:"expected_revision"`
	State            wire.Field[string] `json:"state"`
}

// SetState applies a StateChange. Asking for the state that the event is in changes nothing.
func (s *Service) SetState(ctx context.Context, dataset catalog.Dataset, eventID string, change StateChange) (d Detail, err error) {
	var problems fault.Problems
	change.ExpectedRevision.Required(&problems, fault.Body("expected_revision"))
	if loc := fault.Body("state"); change.State.Required(&problems, loc) {
		fault.OneOf(&problems, loc, change.State.Value, Skipped, Unreviewed)
	}
	if err := problems.Err(); err != nil {
		return d, err
	}
	err = catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, _ *models.Dataset) error {
		row, err := find(tx, dataset.ID, eventID)
		if err != nil {
			return err
		}
		if err := pairs.CheckRevision(change.ExpectedRevision.Value, row.Revision); err != nil {
			return err
		}
		if row.State == Promoted {
			return ErrNotPromotable
		}
		if row.State != change.State.Value {
			if err := decide(tx, &row, change.State.Value); err != nil {
				return err
			}
		}
		d, err = detail(tx, row)
		return err
	})
	return d, err
}

// decide moves an event to another state, under the dataset's lock.
func decide(tx *gorm.DB, row *models.Event, state string) error {
	change := moved(row.State, state, row.QueryKey)
	row.State, row.DecidedAt = state, new(tx.NowFunc())
	if row.Revision++; state == Unreviewed {
		row.DecidedAt = nil
	}
	if err := tx.Select("state", "revision", "decided_at", "promotion").Updates(row).Error; err != nil {
		return err
	}
	return tally.Record(tx, row.DatasetID, change)
}

// Skips chooses waiting events: those that meet all the conditions which are set.
type Skips struct {
	EventIDs wire.Field[[]string] `json:"event_ids"`
	// Query chooses the events with the same query.
	Query wire.Field[string] `json:"query"`
	// Labelled chooses the events whose query has a pair.
	Labelled bool `json:"labelled"`
}

// SkipMany skips the chosen events, and returns how many they were.
func (s *Service) SkipMany(ctx context.Context, dataset catalog.Dataset, skips Skips) (int, error) {
	var problems fault.Problems
	conditions, args := "dataset_id = $1 AND $2::text[] IS NULL", []any{dataset.ID, skips.EventIDs.Value, int64(0)}
	if loc := fault.Body("event_ids"); skips.EventIDs.Optional(&problems, loc) {
		CheckEventIDs(&problems, loc, skips.EventIDs.Value)
		conditions = `ctid = ANY(ARRAY(SELECT found.ctid FROM unnest($2::text[]) AS sent(id), ` + models.Found("events", "event_id = sent.id") + `))`
	}
	if loc := fault.Body("query"); skips.Query.Optional(&problems, loc) {
		args[2] = pairs.QueryKey(pairs.CleanText(&problems, loc, skips.Query.Value, pairs.MaxQueryBytes))
	}
	if skips.Labelled {
		conditions += " AND " + labelled
	}
	if !skips.EventIDs.Set && !skips.Query.Set && !skips.Labelled {
		problems.Add(fault.Body(), "missing", "Must have event_ids, query or labelled.")
	}
	if err := problems.Err(); err != nil {
		return 0, err
	}
	var keys []int64
	err := catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, _ *models.Dataset) (err error) {
		keys, err = models.QuerySet(tx, models.Column[int64], `
			UPDATE events e SET state = 'skipped', revision = revision + 1, decided_at = now()
			WHERE decided_at IS NULL AND ($3::bigint = 0 OR query_key = $3) AND `+conditions+` RETURNING query_key`, args...)
		if err != nil {
			return err
		}
		return tally.Record(tx, dataset.ID, moved(Unreviewed, Skipped, keys...))
	})
	return len(keys), err
}

// CheckEventIDs requires a list of ids that events can have.
func CheckEventIDs(problems *fault.Problems, loc fault.Loc, ids []string) {
	if len(ids) == 0 || len(ids) > MaxNamedEvents {
		problems.Add(loc, "list_length", "Must have 1 to 1,000 items.")
	}
	for i, id := range ids {
		CheckEventID(problems, loc.At(i), id)
	}
}
