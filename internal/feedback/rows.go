package feedback

import (
	"time"

	"gorm.io/gorm"

	"rankloop/internal/tally"
	"rankloop/models"
)

// findKnown reads the events and the erased marks that have these ids, and
// the time. That is Postgres's, so that replicas and erasures agree on it.
func findKnown(tx *gorm.DB, datasetID int64, ids []string) (known map[string]*models.Event, now time.Time, err error) {
	var rows []*models.Event
	// OFFSET 0 keeps these a lookup for each id, whatever size the planner takes the dataset to be.
	err = tx.Raw(`
		SELECT sent.event_id, found.* FROM unnest($2::text[]) AS sent(event_id), LATERAL (
			SELECT state, revision, received_at, model, model_revision, search_target, occurred_at, query, results
			FROM events WHERE dataset_id = $1 AND event_id = sent.event_id COLLATE "C"
			UNION ALL
			SELECT 'erased', revision, received_at, '', 0, '', NULL, '', ''
			FROM erased_events WHERE dataset_id = $1 AND id_digest = sha256(sent.event_id::bytea) OFFSET 0
		) found
		UNION ALL SELECT '', '', 0, clock_timestamp(), '', 0, '', NULL, '', ''`, datasetID, ids).Scan(&rows).Error
	known = make(map[string]*models.Event, len(ids))
	for _, row := range rows {
		if row.EventID == "" {
			now = row.ReceivedAt
		} else {
			known[row.EventID] = row
		}
	}
	return known, now, err
}

func column[F any](rows []*models.Event, field func(*models.Event) F) []F {
	return models.Pluck(rows, func(row **models.Event) F { return field(*row) })
}

func insert(tx *gorm.DB, datasetID int64, received time.Time, rows []*models.Event) error {
	if len(rows) == 0 {
		return nil
	}
	change := tally.Change{Step: step(Unreviewed, 1), ReceivedEvents: int64(len(rows))}
	for _, row := range rows {
		change.QueryKeys, change.TextBytes = append(change.QueryKeys, row.QueryKey), change.TextBytes+row.TextBytes
	}
	_, err := tx.Statement.ConnPool.ExecContext(tx.Statement.Context, `
		INSERT INTO events (dataset_id, received_at, query_key, seq, model_revision, model_revision_id, text_bytes,
		                    occurred_at, event_id, model, search_target, query, results)
		SELECT $1, $2, unnest($3::bigint[]), unnest($4::bigint[]), unnest($5::bigint[]), unnest($6::bigint[]), unnest($7::bigint[]),
		       unnest($8::timestamptz[]), unnest($9::text[]), unnest($10::text[]), unnest($11::text[]), unnest($12::text[]), unnest($13::text[])`,
		datasetID, received, change.QueryKeys,
		column(rows, func(e *models.Event) int64 { return e.Seq }),
		column(rows, func(e *models.Event) int64 { return e.ModelRevision }),
		column(rows, func(e *models.Event) int64 { return e.ModelRevisionID }),
		column(rows, func(e *models.Event) int64 { return e.TextBytes }),
		column(rows, func(e *models.Event) *time.Time { return e.OccurredAt }),
		column(rows, func(e *models.Event) string { return e.EventID }),
		column(rows, func(e *models.Event) string { return e.Model }),
		column(rows, func(e *models.Event) string { return e.SearchTarget }),
		column(rows, func(e *models.Event) string { return e.Query }),
		column(rows, func(e *models.Event) string { return e.Results }))
	if err != nil {
		return err
	}
	return tally.Record(tx, datasetID, change)
}

// step is what n events in a state add to their query's counts.
func step(state string, n int) tally.Step {
	switch state {
	case Skipped:
		return tally.Step{Skipped: n}
	case Promoted:
		return tally.Step{Promoted: n}
	}
	return tally.Step{Waiting: n}
}

// moved is the change of events, one for each key, that went from one state to another.
func moved(from, to string, queryKeys ...int64) tally.Change {
	left, entered := step(from, -1), step(to, 1)
	return tally.Change{QueryKeys: queryKeys, Step: tally.Step{
		Waiting: left.Waiting + entered.Waiting, Skipped: left.Skipped + entered.Skipped, Promoted: left.Promoted + entered.Promoted,
	}}
}

func find(db *gorm.DB, datasetID int64, eventID string) (row models.Event, err error) {
	err = db.Take(&row, "dataset_id = ? AND event_id = ?", datasetID, eventID).Error
	return row, models.OrMissing(err, ErrEventNotFound)
}
