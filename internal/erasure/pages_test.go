package erasure_test

import (
	"testing"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/feedback"
	"rankloop/internal/pairs"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
	"rankloop/models"
)

func TestAPageReadsOnlyItsOwnRowsOfADatasetThatStatisticsHaveNotSeen(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	bed.StopWorker()
	const rows = 12_000
	id := bed.Account().DatasetID
	stores.Must(t, bed.DB.Exec(`
		WITH e AS (
			INSERT INTO events (dataset_id, seq, query_key, model_revision, model_revision_id, text_bytes, received_at, event_id, model, search_target, query, results)
			SELECT $1, n, n, 1, 0, 1, now(), 'e' || n, '', '', repeat('q', 100), '[]' FROM generate_series(1, $2::int) n RETURNING seq)
		INSERT INTO pairs (dataset_id, query_key, positive_key, negative_key, source_rank, source_kind, source_event_id, tags,
		                   anchor, positive, negative, positive_external_id, negative_external_id)
		SELECT $1, seq, 1, 0, 0, '', '', '[]', 'q', 'p', '', '', '' FROM e`, id, rows).Error)

	stores.Must(t, catalog.WriteDataset(bed.DB, id, func(tx *gorm.DB, _ *models.Dataset) error {
		read := func() (n int) {
			stores.Must(t, tx.Raw(`SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables
				WHERE relid IN ('events'::regclass, 'pairs'::regclass)`).Scan(&n).Error)
			return n
		}
		// A long erasure comes to use the plans that Postgres keeps for any parameters.
		stores.Must(t, tx.Exec("SET LOCAL plan_cache_mode = force_generic_plan").Error)
		before, erased, after := read(), 0, ""
		for range 2 {
			events, next, err := feedback.Selection{Containing: "q", ReceivedBefore: time.Now().Add(time.Hour)}.Select(tx, id, after)
			stores.Must(t, err)
			stores.Must(t, bed.Feedback.Erase(tx, id, events, map[string]int64{}))
			page, err := pairs.After(tx, id, 0)
			stores.Must(t, err)
			removed, err := bed.Pairs.Remove(tx, pairs.Withdrawal{DatasetID: id, PairIDs: models.Pluck(page, func(p *pairs.Pair) int64 { return p.ID })})
			stores.Must(t, err)
			erased, after = erased+len(events)+removed, next
		}
		if n := read() - before; erased < 1000 || n > 4*erased {
			t.Errorf("erasing %d rows read %d", erased, n)
		}
		return nil
	}))
}
