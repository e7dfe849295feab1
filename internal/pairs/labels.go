package pairs

import (
	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/models"
)

// label is a passage as one query sees it.
type label struct{ query, passage int64 }

// known is what the rules need of a pair, without its text.
type known struct {
	id       int64
	negative int64
	tags     []string
}

// Labels is what some queries' pairs say of passages.
type Labels struct {
	positives map[label]*known
	negatives map[label]bool
}

// LoadLabels reads the labels of the queries with those keys.
func LoadLabels(db *gorm.DB, datasetID int64, queryKeys ...int64) (Labels, error) {
	return loadLabels(db, datasetID, queryKeys, 0)
}

func loadLabels(db *gorm.DB, datasetID int64, queryKeys []int64, exceptID int64) (Labels, error) {
	labels := Labels{positives: map[label]*known{}, negatives: map[label]bool{}}
	rows, err := db.Raw(`
		SELECT id, query_key, positive_key, negative_key, tags
		FROM (SELECT DISTINCT unnest($2::bigint[])) AS sent(key), `+models.Found("pairs", "query_key = sent.key")+`
		WHERE id <> $3`, datasetID, queryKeys, exceptID).Rows()
	if err != nil {
		return labels, err
	}
	defer rows.Close()
	for rows.Next() {
		var positive label
		var pair known
		var tags []byte
		if err := rows.Scan(&pair.id, &positive.query, &positive.passage, &pair.negative, &tags); err != nil {
			return labels, err
		}
		if err := json.Unmarshal(tags, &pair.tags); err != nil {
			return labels, err
		}
		labels.put(positive, &pair)
	}
	return labels, rows.Err()
}

func (l Labels) put(positive label, pair *known) {
	l.positives[positive] = pair
	if pair.negative != 0 {
		l.negatives[label{positive.query, pair.negative}] = true
	}
}

// Positive reports whether the passage is a positive of the query, both by key.
func (l Labels) Positive(query, passage int64) bool { return l.positives[label{query, passage}] != nil }

// Negative reports whether the passage is a negative of the query, both by key.
func (l Labels) Negative(query, passage int64) bool { return l.negatives[label{query, passage}] }
