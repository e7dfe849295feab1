package feedback

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/pairs"
	"rankloop/internal/wire"
	"rankloop/models"
)

// The ways to choose a review's one negative.
const (
	NegativeAuto   = "auto" // the best-ranked result that was not kept
	NegativeRank   = "rank"
	NegativeCustom = "custom"
	NegativeNone   = "none"
)

// Review is the owner's judgment of an event.
type Review struct {
	ExpectedRevision wire.Field[int64]  `json:"expected_revision"`
	KeptRanks        wire.Field[[]int]  `json:"kept_ranks"`
	PositiveText     wire.Field[string] `json:"positive_text"`
	NegativeMode     wire.Field[string] `json:"negative_mode"`
	NegativeRank     wire.Field[int]    `json:"negative_rank"`
	NegativeText     wire.Field[string] `json:"negative_text"`
}

// Promotion is what a review made of an event.
type Promotion struct {
	// ExampleIDs follow the kept ranks, then the written positive.
	ExampleIDs       []int64 `json:"example_ids"`
	PositiveRanks    []int   `json:"positive_ranks"`
	HardNegativeRank *int    `json:"hard_negative_rank"`
	PositiveCount    int     `json:"positive_count"`
	HasNegative      bool    `json:"has_negative"`
}

// PromotionReceipt answers a promotion, and its exact replay.
type PromotionReceipt struct {
	Object   string `json:"object"`
	EventID  string `json:"event_id"`
	State    string `json:"state"`
	Revision int64  `json:"revision"`
	Promotion
}

func promotion(link *models.Promotion) *Promotion {
	return &Promotion{
		ExampleIDs: link.PairIDs, PositiveRanks: link.PositiveRanks, HardNegativeRank: link.HardNegativeRank,
		PositiveCount: len(link.PairIDs), HasNegative: link.HasNegative,
	}
}

// clean checks the review's fields, and brings them to the one form by which a replay is known.
func (r *Review) clean() error {
	var problems fault.Problems
	r.ExpectedRevision.Required(&problems, fault.Body("expected_revision"))
	if loc := fault.Body("kept_ranks"); r.KeptRanks.Optional(&problems, loc) && len(r.KeptRanks.Value) > MaxResults {
		problems.Add(loc, "list_length", "Must have at most 20 items.")
	}
	if loc := fault.Body("negative_mode"); r.NegativeMode.Required(&problems, loc) {
		fault.OneOf(&problems, loc, r.NegativeMode.Value, NegativeAuto, NegativeRank, NegativeCustom, NegativeNone)
	}
	r.NegativeRank.Optional(&problems, fault.Body("negative_rank"))
	if loc := fault.Body("positive_text"); r.PositiveText.Optional(&problems, loc) {
		r.PositiveText.Value = pairs.CleanText(&problems, loc, r.PositiveText.Value, pairs.MaxPassageBytes)
	}
	if loc := fault.Body("negative_text"); r.NegativeText.Optional(&problems, loc) {
		r.NegativeText.Value = pairs.CleanText(&problems, loc, r.NegativeText.Value, pairs.MaxPassageBytes)
	}
	kept := slices.Sorted(slices.Values(r.KeptRanks.Value))
	r.KeptRanks = wire.Some(kept)
	switch {
	case len(problems) > 0:
		return problems.Err()
	case len(kept) == 0 && !r.PositiveText.Set:
		return ErrInvalid.Saying("Keep at least one rank, or send positive_text.")
	case len(slices.Compact(slices.Clone(kept))) < len(kept):
		return ErrInvalid.Saying("kept_ranks names a rank twice.")
	case r.NegativeRank.Set != (r.NegativeMode.Value == NegativeRank):
		return ErrInvalid.Saying("Send negative_rank with negative_mode rank, and only with that.")
	case r.NegativeText.Set != (r.NegativeMode.Value == NegativeCustom):
		return ErrInvalid.Saying("Send negative_text with negative_mode custom, and only with that.")
	case r.NegativeRank.Set && slices.Contains(kept, r.NegativeRank.Value):
		return ErrInvalid.Saying("negative_rank is one of the kept ranks.")
	}
	return nil
}

// digest is stored, so its form may not change.
func (r *Review) digest() []byte {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %q %q %d %q", r.ExpectedRevision.Value, r.KeptRanks.Value,
		r.PositiveText.Value, r.NegativeMode.Value, r.NegativeRank.Value, r.NegativeText.Value))
	return sum[:]
}

// passages picks the review's positives and its negative, which may be none, from the event's results.
func (r *Review) passages(results []Result) (positives []pairs.Passage, negative pairs.Passage, err error) {
	for _, result := range results {
		passage := pairs.Passage{Text: result.Text, Rank: result.Rank}
		if id := result.Metadata.ExternalID; id != nil {
			passage.ExternalID = *id
		}
		switch {
		case slices.Contains(r.KeptRanks.Value, result.Rank):
			positives = append(positives, passage)
		case result.Rank == r.NegativeRank.Value, r.NegativeMode.Value == NegativeAuto && negative.Rank == 0:
			negative = passage
		}
	}
	if len(positives) < len(r.KeptRanks.Value) || (r.NegativeRank.Set && negative.Rank == 0) {
		return nil, negative, ErrInvalid.Saying("The event has no result of a rank that the review names.")
	}
	if r.PositiveText.Set {
		positives = append(positives, pairs.Passage{Text: r.PositiveText.Value})
	}
	if r.NegativeText.Set {
		negative.Text = r.NegativeText.Value
	}
	return positives, negative, nil
}

// Promote turns an event into one pair for each positive, all with the review's one negative. It does all of that or nothing.
func (s *Service) Promote(ctx context.Context, dataset catalog.Dataset, eventID string, review Review) (PromotionReceipt, error) {
	if err := review.clean(); err != nil {
		return PromotionReceipt{}, err
	}
	var row models.Event
	err := catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, locked *models.Dataset) (err error) {
		if row, err = find(tx, dataset.ID, eventID); err != nil {
			return err
		}
		if row.Promotion != nil && bytes.Equal(row.Promotion.Digest, review.digest()) {
			return nil
		}
		if err := pairs.CheckRevision(review.ExpectedRevision.Value, row.Revision); err != nil {
			return err
		}
		if row.State != Unreviewed {
			return ErrNotPromotable
		}
		if row.Promotion, err = makePairs(tx, locked, row, &review); err != nil {
			return err
		}
		return decide(tx, &row, Promoted)
	})
	if err != nil {
		return PromotionReceipt{}, err
	}
	return PromotionReceipt{Object: "retrieval_event_promotion", EventID: row.EventID, State: row.State, Revision: row.Revision, Promotion: *promotion(row.Promotion)}, nil
}

func makePairs(tx *gorm.DB, dataset *models.Dataset, row models.Event, review *Review) (*models.Promotion, error) {
	ranked, err := results(row)
	if err != nil {
		return nil, err
	}
	positives, negative, err := review.passages(ranked)
	if err != nil {
		return nil, err
	}
	drafts := make([]pairs.Draft, len(positives))
	for i, positive := range positives {
		drafts[i] = pairs.Draft{
			Anchor: row.Query, Positive: positive, Negative: negative,
			Tags: []string{pairs.FeedbackTag}, SourceKind: pairs.FromFeedback, EventID: row.EventID,
		}
	}
	link := &models.Promotion{Digest: review.digest(), PositiveRanks: review.KeptRanks.Value, HasNegative: negative.Text != ""}
	if negative.Rank != 0 {
		link.HardNegativeRank = &negative.Rank
	}
	link.PairIDs, err = pairs.Add(tx, dataset, drafts...)
	return link, err
}
