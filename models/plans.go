package models

import "gorm.io/gorm"

// A dataset can grow by 100,000 rows before Postgres's statistics have heard of it. The planner then takes it for a
// handful, and reads all of it for each page or list of keys. What is here leaves it no such choice.

// PreferIndexes is a FROM item. For the rest of the transaction, rows are read through an index and in its order.
const PreferIndexes = "set_config('enable_seqscan', 'off', true) AS no_seqscan, set_config('enable_bitmapscan', 'off', true) AS no_bitmapscan"

// ByIndex reads under PreferIndexes.
func ByIndex(db *gorm.DB, read func(tx *gorm.DB) error) error {
	return db.Transaction(func(tx *gorm.DB) error {
		if err := tx.Exec("SELECT FROM " + PreferIndexes).Error; err != nil {
			return err
		}
		return read(tx)
	})
}

// Found is a FROM item, named found: the rows of dataset $1 that meet a condition, looked up anew for each row of the
// items before it. A statement that holds the rows' lock can change them by found.ctid.
func Found(table, condition string) string {
	return "LATERAL (SELECT ctid, * FROM " + table + " WHERE dataset_id = $1 AND " + condition + " OFFSET 0) found"
}
