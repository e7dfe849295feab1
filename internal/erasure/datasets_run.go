package erasure

import (
	"context"
	"errors"
	"slices"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/feedback"
	"rankloop/internal/jobs"
	"rankloop/internal/pairs"
	"rankloop/models"
)

// run goes through the events and then the pairs, a page a transaction, so
// that reporting and review go on meanwhile and another attempt can resume.
func (d *Datasets) run(ctx context.Context, attempt *jobs.Attempt) error {
	var row models.DatasetErasure
	if err := d.db.WithContext(ctx).Take(&row, "id = ?", attempt.Job.ID).Error; err != nil {
		return models.OrMissing(err, nil) // it went with its dataset
	}
	var selection feedback.Selection
	if err := json.Unmarshal(row.Selection, &selection); err != nil {
		return err
	}
	for _, page := range []func(*gorm.DB, *models.DatasetErasure, feedback.Selection) (bool, error){d.eventsPage, d.pairsPage} {
		for more := true; more; {
			err := attempt.Write(ctx, func(tx *gorm.DB) (err error) {
				if _, err := catalog.LockDataset(tx, row.DatasetID); err != nil {
					return err
				}
				if more, err = page(tx, &row, selection); err != nil {
					return err
				}
				return tx.Select("after_event", "after_pair", "events", "pairs", "derived").Updates(&row).Error
			})
			if errors.Is(err, catalog.ErrDatasetNotFound) {
				return nil
			}
			if err != nil {
				return err
			}
		}
	}
	return attempt.Complete(ctx, nil, func(tx *gorm.DB) error { return forget(tx, row.ID) })
}

func (d *Datasets) eventsPage(tx *gorm.DB, row *models.DatasetErasure, selection feedback.Selection) (more bool, err error) {
	events, next, err := selection.Select(tx, row.DatasetID, row.AfterEvent)
	if err != nil || next == "" {
		return false, err
	}
	row.AfterEvent, row.Events = next, row.Events+int64(len(events))
	var promoted []int64
	for _, event := range events {
		if event.Promotion != nil {
			promoted = append(promoted, event.Promotion.PairIDs...)
		}
	}
	_, err = models.ExecSet(tx, "INSERT INTO dataset_erasure_pairs SELECT $1, unnest($2::bigint[]) ON CONFLICT DO NOTHING", row.ID, promoted)
	if err != nil || row.DryRun {
		return true, err
	}
	return true, d.feedback.Erase(tx, row.DatasetID, events, row.Derived)
}

func (d *Datasets) pairsPage(tx *gorm.DB, row *models.DatasetErasure, selection feedback.Selection) (more bool, err error) {
	page, err := pairs.After(tx, row.DatasetID, row.AfterPair)
	if err != nil || len(page) == 0 {
		return false, err
	}
	first := row.AfterPair
	row.AfterPair = page[len(page)-1].ID
	chosen, err := models.QuerySet(tx, models.Column[int64],
		"SELECT pair_id FROM dataset_erasure_pairs WHERE erasure_id = $1 AND pair_id > $2 AND pair_id <= $3", row.ID, first, row.AfterPair)
	if err != nil {
		return false, err
	}
	phrase := pairs.NewPhrase(selection.Containing)
	var ids []int64
	for _, pair := range page {
		texts := append([]string{pair.Anchor, pair.Positive, pair.NegativeText(), pair.PositiveExternalID, pair.NegativeExternalID, pair.Source.EventID}, pair.Tags...)
		if slices.Contains(chosen, pair.ID) || (selection.Containing != "" && phrase.In(texts...)) {
			ids = append(ids, pair.ID)
		}
	}
	if row.Pairs += int64(len(ids)); row.DryRun || !row.IncludePairs {
		return true, nil
	}
	_, err = d.pairs.Remove(tx, pairs.Withdrawal{DatasetID: row.DatasetID, Cause: pairs.Erased, PairIDs: ids, Receipt: row.Derived})
	return true, err
}

// forget drops an ended erasure's own search string, and its working rows.
func forget(tx *gorm.DB, id string) error {
	if err := tx.Exec("UPDATE dataset_erasures SET selection = NULL, after_event = '' WHERE id = ?", id).Error; err != nil {
		return err
	}
	return tx.Exec("DELETE FROM dataset_erasure_pairs WHERE erasure_id = ?", id).Error
}
