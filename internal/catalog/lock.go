package catalog

import (
	"gorm.io/gorm"

	"rankloop/models"
)

// LockDataset takes the lock that every write to a dataset's events or pairs starts with, and reads the row.
func LockDataset(tx *gorm.DB, id int64) (row models.Dataset, err error) {
	err = models.Touched(tx.Raw("SELECT d.* FROM datasets d, "+models.PreferIndexes+" WHERE id = ? FOR NO KEY UPDATE OF d", id).Scan(&row), ErrDatasetNotFound)
	return row, err
}

// WriteDataset runs a transaction that starts with LockDataset.
func WriteDataset(db *gorm.DB, id int64, write func(tx *gorm.DB, locked *models.Dataset) error) error {
	return db.Transaction(func(tx *gorm.DB) error {
		locked, err := LockDataset(tx, id)
		if err != nil {
			return err
		}
		return write(tx, &locked)
	})
}
