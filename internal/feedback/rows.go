package feedback

import (
	"time"

	"gorm.io/gorm"

	"rankloop/internal/tally"
	"rankloop/models"
)

// findKnown reads the events and the erased marks that have these ids, and
// the time. That is Postgres's, so that replicas and erasures agree on it.
func findKnown(tx *gorm.DB, dataset *models.Dataset, ids []string) (known map[string]*models.Event, now time.Time, err error) {
	var rows []*models.Event
	anyErased := dataset.ReceivedEvents > dataset.RetainedEvents
	// OFFSET 0 keeps these a lookup for each id, whatever size the planner takes the dataset to be.
	err = tx.Raw(`
		SELECT sent.event_id, found.* FROM unnest($2::text[]) AS sent(event_id), LATERAL (
			SELECT state, revision, received_at, model, model_revision, search_target, occurred_at, query, results
			FROM events WHERE dataset_id = $1 AND event_id = sent.event_id COLLATE "C"
			UNION ALL
			SELECT 'erased', revision, received_at, '', 0, '', NULL, '', ''
			FROM erased_events WHERE $3 AND dataset_id = $1 AND id_digest = sha256(sent.event_id::bytea) OFFSET 0
		) found
		UNION ALL SELECT '', '', 0, clock_timestamp(), '', 0, '', NULL, '', ''`, dataset.ID, ids, anyErased).Scan(&rows).Error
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

var insertedColumns = []string{
	"dataset_id", "seq", "query_key", "model_revision", "model_revision_id", "text_bytes",
	"received_at", "occurred_at", "event_id", "model", "search_target", "query", "results",
}

// insert stores new events. conn is the connection that tx was begun on.
func insert(conn, tx *gorm.DB, datasetID int64, rows []*models.Event) error {
	if len(rows) == 0 {
		return nil
	}
	change := tally.Change{Step: step(Unreviewed, 1), ReceivedEvents: int64(len(rows))}
	for _, row := range rows {
		change.QueryKeys, change.TextBytes = append(change.QueryKeys, row.QueryKey), change.TextBytes+row.TextBytes
	}
	err := models.Copy(conn, "events", insertedColumns, rows, func(values []any, e *models.Event) []any {
		return append(values, datasetID, e.Seq, e.QueryKey, e.ModelRevision, e.ModelRevisionID, e.TextBytes,
			e.ReceivedAt, e.OccurredAt, e.EventID, e.Model, e.SearchTarget, e.Query, e.Results)
	})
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
