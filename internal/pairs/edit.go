package pairs

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/tally"
	"rankloop/internal/wire"
	"rankloop/models"
)

// NewPair asks for a pair. A null Negative is none.
type NewPair struct {
	Anchor   wire.Field[string]    `json:"anchor"`
	Positive wire.Field[string]    `json:"positive"`
	Negative wire.Field[string]    `json:"negative"`
	Tags     wire.Field[[]string]  `json:"tags"`
	Source   wire.Field[NewSource] `json:"source"`
}

// NewSource is FromManual or FromPlayground.
type NewSource struct {
	Kind string `json:"kind"`
}

func (n NewPair) draft() (Draft, error) {
	var problems fault.Problems
	draft := Draft{SourceKind: FromManual}
	if loc := fault.Body("anchor"); n.Anchor.Required(&problems, loc) {
		draft.Anchor = CleanText(&problems, loc, n.Anchor.Value, MaxQueryBytes)
	}
	if loc := fault.Body("positive"); n.Positive.Required(&problems, loc) {
		draft.Positive.Text = CleanText(&problems, loc, n.Positive.Value, MaxPassageBytes)
	}
	if n.Negative.Set {
		draft.Negative.Text = CleanText(&problems, fault.Body("negative"), n.Negative.Value, MaxPassageBytes)
	}
	if loc := fault.Body("tags"); n.Tags.Optional(&problems, loc) {
		draft.Tags = cleanTags(&problems, loc, n.Tags.Value)
	}
	if n.Source.Optional(&problems, fault.Body("source")) {
		draft.SourceKind = n.Source.Value.Kind
		fault.OneOf(&problems, fault.Body("source", "kind"), draft.SourceKind, FromManual, FromPlayground)
	}
	if draft.SourceKind == FromPlayground {
		draft.Tags = withTags(draft.Tags, FeedbackTag)
	}
	return draft, problems.Err()
}

// Create makes a pair, or reuses the one with that anchor and positive.
func (s *Service) Create(ctx context.Context, dataset catalog.Dataset, request NewPair) (pair Pair, created bool, err error) {
	draft, err := request.draft()
	if err != nil {
		return pair, false, err
	}
	err = catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, locked *models.Dataset) error {
		before := locked.LivePairs
		ids, err := Add(tx, locked, draft)
		if err != nil {
			return err
		}
		row, err := find(tx, dataset.ID, ids[0])
		pair, created = present(row), locked.LivePairs > before
		return err
	})
	return pair, created, err
}

// Edit changes the fields that it sets. A null Negative removes the negative.
type Edit struct {
	ExpectedRevision wire.Field[int64]    `json:"expected_revision"`
	Anchor           wire.Field[string]   `json:"anchor"`
	Positive         wire.Field[string]   `json:"positive"`
	Negative         wire.Field[string]   `json:"negative"`
	Tags             wire.Field[[]string] `json:"tags"`
}

func (e Edit) apply(row models.Pair) (models.Pair, error) {
	var problems fault.Problems
	e.ExpectedRevision.Required(&problems, fault.Body("expected_revision"))
	if loc := fault.Body("anchor"); e.Anchor.Optional(&problems, loc) {
		row.Anchor = CleanText(&problems, loc, e.Anchor.Value, MaxQueryBytes)
	}
	if loc := fault.Body("positive"); e.Positive.Optional(&problems, loc) {
		row.Positive = CleanText(&problems, loc, e.Positive.Value, MaxPassageBytes)
	}
	if e.Negative.Set {
		row.Negative = CleanText(&problems, fault.Body("negative"), e.Negative.Value, MaxPassageBytes)
	} else if e.Negative.Null {
		row.Negative = ""
	}
	if loc := fault.Body("tags"); e.Tags.Optional(&problems, loc) {
		row.Tags = cleanTags(&problems, loc, e.Tags.Value)
	}
	row.QueryKey = QueryKey(row.Anchor)
	// Another passage is no longer the one that was reported under that id.
	if key := PassageKey(row.Positive); key != row.PositiveKey {
		row.PositiveKey, row.PositiveExternalID = key, ""
	}
	if key := PassageKey(row.Negative); key != row.NegativeKey {
		row.NegativeKey, row.NegativeExternalID = key, ""
	}
	return row, problems.Err()
}

// Update corrects a pair and keeps its source. An edit that changes nothing keeps the revision too.
func (s *Service) Update(ctx context.Context, dataset catalog.Dataset, id int64, edit Edit) (Pair, error) {
	var row models.Pair
	err := catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, _ *models.Dataset) error {
		old, err := find(tx, dataset.ID, id)
		if err != nil {
			return err
		}
		if row, err = edit.apply(old); err != nil {
			return err
		}
		if err := CheckRevision(edit.ExpectedRevision.Value, old.Revision); err != nil {
			return err
		}
		if row.Anchor != old.Anchor || row.Positive != old.Positive || row.Negative != old.Negative {
			if err := s.reword(tx, old, row); err != nil {
				return err
			}
		} else if slices.Equal(row.Tags, old.Tags) {
			return nil
		}
		row.Revision++
		return tx.Select("*").Omit("id", "dataset_id").Updates(&row).Error
	})
	return present(row), err
}

// reword checks a pair's new texts against all other pairs, and tells those that count on the old ones.
func (s *Service) reword(tx *gorm.DB, old, row models.Pair) error {
	labels, err := loadLabels(tx, row.DatasetID, []int64{row.QueryKey}, row.ID)
	if err != nil {
		return err
	}
	if refusal := contradiction(labels, []keyed{{query: row.QueryKey, positive: row.PositiveKey, negative: row.NegativeKey}}); refusal != nil {
		return refusal
	}
	if twin := labels.positives[label{row.QueryKey, row.PositiveKey}]; twin != nil {
		return ErrPairConflict.Saying("Another Training pair has this anchor and positive.").With("example_id", twin.id)
	}
	for _, moved := range []tally.Change{
		{Step: tally.Step{Pairs: -1}, QueryKeys: []int64{old.QueryKey}},
		{Step: tally.Step{Pairs: 1}, QueryKeys: []int64{row.QueryKey}},
	} {
		if err := tally.Record(tx, row.DatasetID, moved); err != nil {
			return err
		}
	}
	return s.Announce(tx, Withdrawal{DatasetID: row.DatasetID, Cause: Edited, PairIDs: []int64{row.ID}})
}
