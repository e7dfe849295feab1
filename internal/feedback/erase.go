package feedback

import (
	"time"

	"gorm.io/gorm"

	"rankloop/internal/pairs"
	"rankloop/internal/tally"
	"rankloop/models"
)

// Selection chooses the events that meet all the conditions which are set.
type Selection struct {
	EventIDs []string `json:"event_ids,omitzero"`
	// Containing is looked for in the id, the query, the results and their metadata, in any case.
	Containing     string    `json:"containing,omitzero"`
	State          string    `json:"state,omitzero"`
	ReceivedBefore time.Time `json:"received_before"`
}

// Select looks at the next page of events after an id, under the dataset's lock. It returns
// those that the selection chooses, and the id to go on from, which is empty at the end.
func (s Selection) Select(db *gorm.DB, datasetID int64, after string) (chosen []models.Event, next string, err error) {
	page := db.Where("dataset_id = ? AND event_id > ? AND received_at < ? AND ? IN ('', state)", datasetID, after, s.ReceivedBefore, s.State)
	if s.EventIDs != nil {
		page = page.Where("event_id IN ?", s.EventIDs)
	}
	if s.Containing == "" {
		page = page.Omit("results")
	}
	var rows []models.Event
	if err := page.Order("event_id").Limit(streamPage).Find(&rows).Error; err != nil || len(rows) == 0 {
		return nil, "", err
	}
	next = rows[len(rows)-1].EventID
	if s.Containing == "" {
		return rows, next, nil
	}
	phrase := pairs.NewPhrase(s.Containing)
	for _, row := range rows {
		all, err := texts(row)
		if err != nil {
			return nil, "", err
		}
		if phrase.In(all...) {
			chosen = append(chosen, row)
		}
	}
	return chosen, next, nil
}

// texts is all that an event's reporter wrote freely.
func texts(row models.Event) ([]string, error) {
	ranked, err := results(row)
	all := []string{row.EventID, row.Query, row.SearchTarget}
	for _, result := range ranked {
		all = append(all, result.Text)
		for _, text := range []*string{result.Metadata.ExternalID, result.Metadata.Title, result.Metadata.SourceURI} {
			if text != nil {
				all = append(all, *text)
			}
		}
	}
	return all, err
}

// Erase deletes events that were read under the dataset's lock, and leaves a content-free mark of each id.
func (s *Service) Erase(tx *gorm.DB, datasetID int64, events []models.Event, receipt map[string]int64) error {
	if len(events) == 0 {
		return nil
	}
	ids := models.Pluck(events, func(e *models.Event) string { return e.EventID })
	_, err := models.ExecSet(tx, `
		WITH gone AS (
			DELETE FROM events e USING unnest($2::text[]) AS sent(id), `+models.Found("events", "event_id = sent.id")+`
			WHERE e.ctid = found.ctid RETURNING e.event_id, e.revision, e.received_at)
		INSERT INTO erased_events SELECT $1, sha256(event_id::bytea), revision, received_at FROM gone`, datasetID, ids)
	if err != nil {
		return err
	}
	for _, state := range []string{Unreviewed, Skipped, Promoted} {
		change := tally.Change{Step: step(state, -1)}
		for _, row := range events {
			if row.State == state {
				change.QueryKeys, change.TextBytes = append(change.QueryKeys, row.QueryKey), change.TextBytes-row.TextBytes
			}
		}
		if err := tally.Record(tx, datasetID, change); err != nil {
			return err
		}
	}
	return s.pairs.Announce(tx, pairs.Withdrawal{DatasetID: datasetID, Cause: pairs.Erased, EventIDs: ids, Receipt: receipt})
}
