// Package pairs keeps a dataset's Training pairs, and sees to it that no
// passage is both a positive and a negative of one query.
package pairs

import (
	"context"
	"iter"
	"net/http"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/models"
)

// Limits on one pair. Texts count UTF-8 bytes after NFC.
const (
	MaxQueryBytes   = 8 << 10
	MaxPassageBytes = 32 << 10
	MaxTags         = 20
	maxTagBytes     = 64
)

// FeedbackTag marks the pairs that came from a review or the Playground.
const FeedbackTag = "retrieval_feedback"

// The kinds of source.
const (
	FromFeedback   = "search_feedback"
	FromPlayground = "playground"
	FromManual     = "manual"
	FromImport     = "import"
)

// streamPage is how many pairs a stream holds at a time.
const streamPage = 500

// Refusals.
var (
	ErrNotFound      = fault.New(http.StatusNotFound, "embedding_example_not_found", "The dataset has no such Training pair.")
	ErrLabelConflict = fault.New(http.StatusConflict, "retrieval_feedback_label_conflict",
		"The negative is a positive of the same query. Choose another negative, or none.")
	ErrPositiveConflict = fault.New(http.StatusConflict, "retrieval_feedback_positive_conflict",
		"A positive is already a negative of the same query. Correct that Training pair first.")
	ErrPairConflict = fault.New(http.StatusConflict, "embedding_example_conflict",
		"A Training pair with this anchor and positive has another negative. Edit that pair, or choose no negative.")
	ErrTagLimit = fault.New(http.StatusConflict, "tag_limit_reached", "A Training pair would have too many tags. Remove one first.").
			With("limit", MaxTags)
	ErrCapacity = fault.New(http.StatusConflict, "embedding_dataset_capacity_exceeded",
		"The dataset would have too many Training pairs. Remove some first.")
	ErrRevisionConflict = fault.New(http.StatusConflict, "revision_conflict", "It has changed since you read it. Read it again.")
)

// CheckRevision refuses a write that was prepared against another revision.
func CheckRevision(expected, actual int64) error {
	if expected == actual {
		return nil
	}
	return ErrRevisionConflict.With("expected_revision", expected).With("actual_revision", actual)
}

// Service manages Training pairs.
type Service struct {
	db    *gorm.DB
	hooks []Hook
}

// New makes the service.
func New(db *gorm.DB) *Service { return &Service{db: db} }

// Pair is a Training pair.
type Pair struct {
	ID       int64   `json:"id"`
	Anchor   string  `json:"anchor"`
	Positive string  `json:"positive"`
	Negative *string `json:"negative"`
	// The external ids are those that were reported with these very texts.
	PositiveExternalID string    `json:"positive_external_id,omitzero"`
	NegativeExternalID string    `json:"negative_external_id,omitzero"`
	Tags               []string  `json:"tags"`
	Revision           int64     `json:"revision"`
	Source             Source    `json:"source"`
	Split              Split     `json:"split"`
	CreatedAt          time.Time `json:"created_at"`
}

// Source is where a pair first came from. No edit changes it.
type Source struct {
	Kind    string `json:"kind"`
	EventID string `json:"event_id,omitzero"`
	// Rank is zero for a written positive.
	Rank int `json:"rank,omitzero"`
}

func present(row models.Pair) Pair {
	pair := Pair{
		ID: row.ID, Anchor: row.Anchor, Positive: row.Positive, Tags: row.Tags, Revision: row.Revision,
		PositiveExternalID: row.PositiveExternalID, NegativeExternalID: row.NegativeExternalID,
		Source: Source{Kind: row.SourceKind, EventID: row.SourceEventID, Rank: row.SourceRank},
		Split:  SplitOf(row.Anchor), CreatedAt: row.CreatedAt,
	}
	if row.Negative != "" {
		pair.Negative = new(row.Negative)
	}
	return pair
}

func presentAll(rows []models.Pair) []Pair {
	all := make([]Pair, len(rows))
	for i, row := range rows {
		all[i] = present(row)
	}
	return all
}

// byIDs finds the pairs of dataset $1 that have the ids $2.
var byIDs = "unnest($2::bigint[]) AS sent(pair_id), " + models.Found("pairs", "id = sent.pair_id")

func find(db *gorm.DB, datasetID, id int64) (row models.Pair, err error) {
	err = db.Take(&row, "dataset_id = ? AND id = ?", datasetID, id).Error
	return row, models.OrMissing(err, ErrNotFound)
}

// Get reads one pair.
func (s *Service) Get(ctx context.Context, dataset catalog.Dataset, id int64) (Pair, error) {
	row, err := find(s.db.WithContext(ctx), dataset.ID, id)
	return present(row), err
}

// After is the next few pairs, oldest first, for a reader that keeps its own place. tx is under models.PreferIndexes.
func After(tx *gorm.DB, datasetID, id int64) ([]Pair, error) {
	var rows []models.Pair
	err := tx.Order("id").Limit(streamPage).Find(&rows, "dataset_id = ? AND id > ?", datasetID, id).Error
	return presentAll(rows), err
}

// Stream yields every pair, oldest first, and holds no connection meanwhile.
// If Changes is the same before and after, they were all of one moment.
func (s *Service) Stream(ctx context.Context, datasetID int64) iter.Seq2[Pair, error] {
	return models.Pages(func(last Pair) (page []Pair, err error) {
		err = models.ByIndex(s.db.WithContext(ctx), func(tx *gorm.DB) error {
			page, err = After(tx, datasetID, last.ID)
			return err
		})
		return page, err
	})
}

// Existing is those of the ids whose pairs have not been deleted.
func Existing(db *gorm.DB, datasetID int64, ids []int64) (existing []int64, err error) {
	if len(ids) > 0 {
		err = db.Raw("SELECT found.id FROM "+byIDs, datasetID, ids).Scan(&existing).Error
	}
	return existing, err
}
