package tally

import (
	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/models"
)

// fold moves the backlog into the snapshot. It locks the snapshot and not the
// dataset, so writers go on meanwhile.
func fold(tx *gorm.DB, datasetID int64) (snapshot models.CountSnapshot, err error) {
	// KEY SHARE keeps to the order in which deleting a dataset locks. A fold that
	// a crash loses is simply done again, so it need not wait for the disk.
	err = models.Touched(tx.Raw(`
		INSERT INTO count_snapshots (dataset_id)
		SELECT id FROM datasets d, `+models.PreferIndexes+`, set_config('synchronous_commit', 'off', true) AS no_wait
		WHERE id = ? FOR KEY SHARE OF d
		ON CONFLICT (dataset_id) DO UPDATE SET dataset_id = excluded.dataset_id RETURNING *`,
		datasetID).Scan(&snapshot), catalog.ErrDatasetNotFound)
	if err != nil {
		return snapshot, err
	}
	var folded struct {
		models.CountSnapshot
		Emptied []int64 `gorm:"serializer:json"`
	}
	if err := tx.Raw(foldBacklog, datasetID, snapshot.Changes).Scan(&folded).Error; err != nil || len(folded.Emptied) == 0 {
		return folded.CountSnapshot, err
	}
	// A query's key is a hash of its text, so it goes with the last event or pair.
	return folded.CountSnapshot, tx.Exec(`DELETE FROM query_counts c USING unnest($2::bigint[]) AS emptied(key), `+
		models.Found("query_counts", "query_key = emptied.key")+` WHERE c.ctid = found.ctid`, datasetID, folded.Emptied).Error
}

// foldBacklog is one statement, so that the dataset's row and its backlog are of one
// moment. Each touched query's old counts leave the totals, and its new ones enter.
const foldBacklog = `
	WITH taken AS (
		DELETE FROM count_backlog WHERE dataset_id = $1 AND change > $2 RETURNING *
	), delta AS (
		SELECT query_key, sum(waiting) AS waiting, sum(skipped + promoted) AS decided, sum(pairs) AS pairs,
		       max(CASE WHEN waiting > 0 THEN change ELSE 0 END) AS latest
		FROM taken, unnest(query_keys) AS query_key GROUP BY query_key
	), counted AS (
		INSERT INTO query_counts AS c (dataset_id, query_key, waiting, decided, pairs, latest)
		SELECT $1, query_key, waiting, decided, pairs, latest FROM delta ORDER BY query_key
		ON CONFLICT (dataset_id, query_key) DO UPDATE SET waiting = c.waiting + excluded.waiting,
			decided = c.decided + excluded.decided, pairs = c.pairs + excluded.pairs, latest = greatest(c.latest, excluded.latest)
		RETURNING query_key, waiting, decided, pairs
	), sides AS (
		SELECT 1 AS sign, waiting, decided, pairs FROM counted
		UNION ALL
		SELECT -1, sum(waiting)::bigint, sum(decided)::bigint, sum(pairs)::bigint
		FROM (SELECT * FROM counted UNION ALL SELECT query_key, -waiting, -decided, -pairs FROM delta) AS undone GROUP BY query_key
	), queries AS (
		SELECT coalesce(sum(sign) FILTER (WHERE waiting > 0), 0) AS waiting,
		       coalesce(sum(sign) FILTER (WHERE decided > 0), 0) AS decided,
		       coalesce(sum(sign * waiting) FILTER (WHERE pairs = 0), 0) AS unlabelled_waiting_events,
		       coalesce(sum(sign * decided) FILTER (WHERE pairs = 0), 0) AS unlabelled_decided_events,
		       coalesce(sum(sign) FILTER (WHERE pairs = 0 AND waiting > 0), 0) AS unlabelled_waiting,
		       coalesce(sum(sign) FILTER (WHERE pairs = 0 AND decided > 0), 0) AS unlabelled_decided
		FROM sides
	), states AS (
		SELECT coalesce(sum(waiting * cardinality(query_keys)), 0) AS waiting,
		       coalesce(sum(skipped * cardinality(query_keys)), 0) AS skipped,
		       coalesce(sum(promoted * cardinality(query_keys)), 0) AS promoted
		FROM taken
	)
	UPDATE count_snapshots s SET changes = d.changes,
		retained_text_bytes = d.retained_text_bytes, live_pairs = d.live_pairs, promoted_pairs = d.promoted_pairs,
		waiting = s.waiting + e.waiting, skipped = s.skipped + e.skipped, promoted = s.promoted + e.promoted,
		waiting_queries = s.waiting_queries + q.waiting, decided_queries = s.decided_queries + q.decided,
		unlabelled_waiting = s.unlabelled_waiting + q.unlabelled_waiting_events,
		unlabelled_decided = s.unlabelled_decided + q.unlabelled_decided_events,
		unlabelled_waiting_queries = s.unlabelled_waiting_queries + q.unlabelled_waiting,
		unlabelled_decided_queries = s.unlabelled_decided_queries + q.unlabelled_decided
	FROM datasets d, states e, queries q WHERE s.dataset_id = $1 AND d.id = $1
	RETURNING s.*, (SELECT json_agg(query_key) FROM counted WHERE waiting = 0 AND decided = 0 AND pairs = 0) AS emptied`
