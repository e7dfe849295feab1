package feedback

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/pairs"
	"rankloop/models"
)

// streamPage is how many events a stream holds at a time: at most 25 MiB of text.
const streamPage = 200

// Detail is all that is known of an event.
type Detail struct {
	Object  string `json:"object"`
	EventID string `json:"event_id"`
	Model   string `json:"model"`
	// ModelBuild is the recorded revision's weights and settings, or null.
	ModelBuild jsontext.Value `json:"model_build"`
	Query      string         `json:"query"`
	Metadata   Metadata       `json:"metadata"`
	Results    []Result       `json:"results"`
	State      string         `json:"state"`
	Revision   int64          `json:"revision"`
	ReceivedAt time.Time      `json:"received_at"`
	// Decision is nil while the event is unreviewed.
	Decision    *Decision   `json:"decision"`
	KnownLabels KnownLabels `json:"known_labels"`

	seq int64
}

// Metadata is what was recorded about a search.
type Metadata struct {
	OccurredAt    *time.Time `json:"occurred_at,omitzero"`
	ModelRevision int64      `json:"model_revision"`
	SearchTarget  string     `json:"search_target,omitzero"`
}

// Decision is a review's outcome. Promotion is nil after a skip.
type Decision struct {
	State     string    `json:"state"`
	DecidedAt time.Time `json:"decided_at"`
	*Promotion
	// AvailableExampleIDs are the promotion's pairs that have not been deleted.
	AvailableExampleIDs []int64 `json:"available_example_ids,omitzero"`
}

// KnownLabels are the ranks whose text is already labelled for the same query.
type KnownLabels struct {
	PositiveRanks []int `json:"positive_ranks"`
	NegativeRanks []int `json:"negative_ranks"`
}

// Get reads one event.
func (s *Service) Get(ctx context.Context, dataset catalog.Dataset, eventID string) (Detail, error) {
	db := s.db.WithContext(ctx)
	row, err := find(db, dataset.ID, eventID)
	if err != nil {
		return Detail{}, err
	}
	return detail(db, row)
}

// Stream yields a dataset's events, oldest first, and holds no connection meanwhile. A state, if given, keeps only those in it.
func (s *Service) Stream(ctx context.Context, datasetID int64, state string) iter.Seq2[Detail, error] {
	return models.Pages(func(last Detail) (page []Detail, err error) {
		err = models.ByIndex(s.db.WithContext(ctx), func(tx *gorm.DB) error {
			var rows []models.Event
			if err := eventsAfter(tx, datasetID, last.seq, state).Scan(&rows).Error; err != nil {
				return err
			}
			page, err = details(tx, datasetID, rows)
			return err
		})
		return page, err
	})
}

// eventsAfter is a page of a stream. Inbox and history each have an index of their own.
func eventsAfter(db *gorm.DB, datasetID, seq int64, state string) *gorm.DB {
	of := func(view string) *gorm.DB {
		return db.Table("events e").Where("dataset_id = ? AND seq > ?", datasetID, seq).Where(inView(view)).Order("seq").Limit(streamPage)
	}
	switch state {
	case "":
		return db.Raw("(?) UNION ALL (?) ORDER BY seq LIMIT ?", of(Inbox), of(History), streamPage)
	case Unreviewed:
		return of(Inbox)
	}
	return of(History).Where("state = ?", state)
}

func detail(db *gorm.DB, row models.Event) (Detail, error) {
	all, err := details(db, row.DatasetID, []models.Event{row})
	if err != nil {
		return Detail{}, err
	}
	return all[0], nil
}

func details(db *gorm.DB, datasetID int64, rows []models.Event) ([]Detail, error) {
	var pairIDs []int64
	for _, row := range rows {
		if row.Promotion != nil {
			pairIDs = append(pairIDs, row.Promotion.PairIDs...)
		}
	}
	live, err := pairs.Existing(db, datasetID, pairIDs)
	if err != nil {
		return nil, err
	}
	labels, err := pairs.LoadLabels(db, datasetID, models.Pluck(rows, func(e *models.Event) int64 { return e.QueryKey })...)
	if err != nil {
		return nil, err
	}
	builds, err := catalog.Builds(db, models.Pluck(rows, func(e *models.Event) int64 { return e.ModelRevisionID }))
	if err != nil {
		return nil, err
	}
	all := make([]Detail, len(rows))
	for i, row := range rows {
		d := Detail{
			Object: "retrieval_event", EventID: row.EventID, Model: row.Model, ModelBuild: builds[row.ModelRevisionID], Query: row.Query,
			Metadata: Metadata{OccurredAt: row.OccurredAt, ModelRevision: row.ModelRevision, SearchTarget: row.SearchTarget},
			State:    row.State, Revision: row.Revision, ReceivedAt: row.ReceivedAt, Decision: decision(row, live), seq: row.Seq,
		}
		if base, ok := catalog.BaseModel(row.Model); ok {
			d.ModelBuild = base.Build
		}
		if d.Results, err = results(row); err != nil {
			return nil, err
		}
		d.KnownLabels = knownLabels(labels, row.QueryKey, d.Results)
		all[i] = d
	}
	return all, nil
}

func results(row models.Event) (all []Result, err error) {
	err = json.Unmarshal(row.Results, &all)
	return all, err
}

func decision(row models.Event, livePairs []int64) *Decision {
	if row.DecidedAt == nil {
		return nil
	}
	d := &Decision{State: row.State, DecidedAt: *row.DecidedAt}
	if row.Promotion != nil {
		d.Promotion = promotion(row.Promotion)
		d.AvailableExampleIDs = slices.DeleteFunc(slices.Clone(d.ExampleIDs), func(id int64) bool { return !slices.Contains(livePairs, id) })
	}
	return d
}

func knownLabels(labels pairs.Labels, query int64, results []Result) (known KnownLabels) {
	for _, result := range results {
		passage := pairs.PassageKey(result.Text)
		if labels.Positive(query, passage) {
			known.PositiveRanks = append(known.PositiveRanks, result.Rank)
		}
		if labels.Negative(query, passage) {
			known.NegativeRanks = append(known.NegativeRanks, result.Rank)
		}
	}
	return known
}
