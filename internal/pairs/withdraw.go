package pairs

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/tally"
	"rankloop/models"
)

// Cause says why text was withdrawn.
type Cause string

// The causes. Only Erased obliges every copy to go.
const (
	Edited  Cause = "edited"
	Deleted Cause = "deleted"
	Erased  Cause = "erased"
)

// Withdrawal names pairs or events whose text, as it was, is no longer in the dataset.
type Withdrawal struct {
	DatasetID int64
	Cause     Cause
	PairIDs   []int64
	// EventIDs are set only by an erasure.
	EventIDs []string
	// Receipt is an erasure's, and otherwise nil. A hook adds how many things it removed, by store.
	Receipt map[string]int64
}

// Hook runs in the transaction of a withdrawal, which holds the dataset's lock. An erasure calls it for each
// page of its work. Deleting a whole dataset calls no hook: what is built on one must cascade from its row.
type Hook func(tx *gorm.DB, withdrawal Withdrawal) error

// OnWithdrawal registers a hook, before the servers start.
func (s *Service) OnWithdrawal(hook Hook) { s.hooks = append(s.hooks, hook) }

// Announce runs the hooks.
func (s *Service) Announce(tx *gorm.DB, withdrawal Withdrawal) error {
	for _, hook := range s.hooks {
		if err := hook(tx, withdrawal); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes a pair. The review that made it keeps its history.
func (s *Service) Delete(ctx context.Context, dataset catalog.Dataset, id int64) error {
	return catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, _ *models.Dataset) error {
		removed, err := s.Remove(tx, Withdrawal{DatasetID: dataset.ID, Cause: Deleted, PairIDs: []int64{id}})
		if err == nil && removed == 0 {
			return ErrNotFound
		}
		return err
	})
}

// Remove deletes those of a withdrawal's pairs that exist, under the dataset's lock, and returns how many.
func (s *Service) Remove(tx *gorm.DB, withdrawal Withdrawal) (int, error) {
	var rows []struct{ ID, QueryKey int64 }
	err := tx.Raw("DELETE FROM pairs p USING "+byIDs+" WHERE p.ctid = found.ctid RETURNING p.id, p.query_key",
		withdrawal.DatasetID, withdrawal.PairIDs).Scan(&rows).Error
	if err != nil || len(rows) == 0 {
		return 0, err
	}
	change := tally.Change{Step: tally.Step{Pairs: -1}}
	withdrawal.PairIDs = nil
	for _, row := range rows {
		change.QueryKeys, withdrawal.PairIDs = append(change.QueryKeys, row.QueryKey), append(withdrawal.PairIDs, row.ID)
	}
	if err := tally.Record(tx, withdrawal.DatasetID, change); err != nil {
		return 0, err
	}
	return len(rows), s.Announce(tx, withdrawal)
}
