package learn

import (
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/pairs"
	"rankloop/models"
)

// withdraw takes pairs and events out of every tuning and evaluation. The raised revision makes
// each replica's next search drop its overlay. It rises for a tuning that is not active too, as it may be about to be.
func withdraw(tx *gorm.DB, w pairs.Withdrawal) error {
	collections, err := models.QuerySet(tx, models.Column[int64], `DELETE FROM tuning_labels l USING evaluations e
		WHERE e.id = l.tuning_id AND e.dataset_id = $1 AND l.pair_id = ANY($2) RETURNING e.collection_id`, w.DatasetID, w.PairIDs)
	if err != nil {
		return err
	}
	// A withdrawal has pairs or events, and one condition alone can use its index.
	column, ids := "pair_id", any(w.PairIDs)
	if len(w.EventIDs) > 0 {
		column, ids = "event_id", w.EventIDs
	}
	queries, err := models.ExecSet(tx, `DELETE FROM evaluation_queries q USING evaluations e
		WHERE e.id = q.evaluation_id AND e.dataset_id = $1 AND q.`+column+` = ANY($2)`, w.DatasetID, ids)
	if w.Receipt != nil {
		w.Receipt["tuning_labels"] += int64(len(collections))
		w.Receipt["evaluation_queries"] += queries
	}
	if err != nil || len(collections) == 0 {
		return err
	}
	slices.Sort(collections)
	_, err = models.ExecSet(tx, `UPDATE collections SET tuning_revision = tuning_revision + 1 WHERE id = ANY($1)`, slices.Compact(collections))
	return err
}

// EraseDocuments takes documents' ids out of uploaded judgments. A tuning holds nothing of a document, only of pairs.
func EraseDocuments(tx *gorm.DB, c *models.Collection, documentIDs []string, counts map[string]int64) (err error) {
	counts["judgedQueries"], err = models.ExecSet(tx, `UPDATE evaluation_queries q SET grades = grades - $2::text[] FROM evaluations e
		WHERE e.id = q.evaluation_id AND e.collection_id = $1 AND grades ?| $2::text[]`, c.ID, documentIDs)
	return err
}
