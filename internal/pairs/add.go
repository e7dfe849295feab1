package pairs

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/internal/tally"
	"rankloop/models"
)

// Add writes the drafts of one review, and returns each one's pair. A pair that
// exists is reused, and gains the draft's tags and, if it had none, its negative.
// dataset is from catalog.LockDataset in the same transaction.
func Add(tx *gorm.DB, dataset *models.Dataset, drafts ...Draft) (ids []int64, err error) {
	a, all, err := begin(tx, dataset, drafts)
	if err != nil {
		return nil, err
	}
	if refusal := a.admit(all); refusal != nil {
		return nil, refusal
	}
	if err := a.write(tx); err != nil {
		return nil, err
	}
	for _, d := range all {
		ids = append(ids, a.labels.positives[label{d.query, d.positive}].id)
	}
	return ids, nil
}

// addition applies drafts to the labels in memory, and then writes the outcome in few statements.
type addition struct {
	dataset *models.Dataset
	labels  Labels
	// written has, for each pair to make or to amend, all that the drafts gave it.
	written map[*known]*keyed
	// created and amended are in the order of the drafts.
	created, amended []*known
	gainsNegative    bool
}

func begin(tx *gorm.DB, dataset *models.Dataset, drafts []Draft) (*addition, []keyed, error) {
	all, queries := make([]keyed, len(drafts)), make([]int64, len(drafts))
	for i, draft := range drafts {
		all[i] = draft.keyed()
		queries[i] = all[i].query
	}
	labels, err := LoadLabels(tx, dataset.ID, queries...)
	return &addition{dataset: dataset, labels: labels, written: map[*known]*keyed{}}, all, err
}

func (a *addition) admit(drafts []keyed) *fault.Error {
	if refusal := contradiction(a.labels, drafts); refusal != nil {
		return refusal
	}
	before := len(a.created)
	for i := range drafts {
		if refusal := a.merge(&drafts[i]); refusal != nil {
			return refusal
		}
	}
	if len(a.created) > before && a.dataset.LivePairs+int64(len(a.created)) > a.dataset.MaxTrainingExamples {
		return ErrCapacity.With("limit", a.dataset.MaxTrainingExamples)
	}
	return nil
}

func (a *addition) merge(d *keyed) *fault.Error {
	positive := label{d.query, d.positive}
	pair := a.labels.positives[positive]
	if pair == nil {
		pair = &known{}
		a.created, a.written[pair] = append(a.created, pair), d
	}
	tags, gainsNegative := withTags(pair.tags, d.Tags...), pair.negative == 0 && d.negative != 0
	var refusal *fault.Error
	switch {
	case pair.negative != 0 && d.negative != 0 && pair.negative != d.negative:
		refusal = ErrPairConflict
	case len(tags) > MaxTags:
		refusal = ErrTagLimit
	}
	if refusal != nil {
		if pair.id != 0 {
			return refusal.With("example_id", pair.id)
		}
		return refusal
	}
	if a.written[pair] == nil && (gainsNegative || len(tags) > len(pair.tags)) {
		a.amended, a.written[pair] = append(a.amended, pair), d
	}
	if gainsNegative {
		a.written[pair].Negative, a.gainsNegative = d.Negative, true
	}
	pair.tags, pair.negative = tags, cmp.Or(pair.negative, d.negative)
	a.labels.put(positive, pair)
	return nil
}

// columns holds pairs as one array a column, for unnest.
type columns struct {
	ids, queries, positiveKeys, negativeKeys, ranks       []int64
	anchors, positives, negatives                         []string
	positiveIDs, negativeIDs, tags, sourceKinds, eventIDs []string
}

func (a *addition) columns(pairs []*known) (c columns) {
	for _, pair := range pairs {
		d := a.written[pair]
		tags, _ := json.Marshal(pair.tags) // they are valid UTF-8
		c.ids, c.queries = append(c.ids, pair.id), append(c.queries, d.query)
		c.positiveKeys, c.negativeKeys = append(c.positiveKeys, d.positive), append(c.negativeKeys, pair.negative)
		c.anchors, c.tags = append(c.anchors, d.Anchor), append(c.tags, string(tags))
		c.positives, c.positiveIDs = append(c.positives, d.Positive.Text), append(c.positiveIDs, d.Positive.ExternalID)
		c.negatives, c.negativeIDs = append(c.negatives, d.Negative.Text), append(c.negativeIDs, d.Negative.ExternalID)
		c.sourceKinds, c.eventIDs = append(c.sourceKinds, d.SourceKind), append(c.eventIDs, d.EventID)
		c.ranks = append(c.ranks, int64(d.Positive.Rank))
	}
	return c
}

func (a *addition) write(tx *gorm.DB) error {
	if err := a.amend(tx); err != nil || len(a.created) == 0 {
		return err
	}
	c := a.columns(a.created)
	var made []struct{ ID, QueryKey, PositiveKey int64 }
	err := tx.Raw(`
		INSERT INTO pairs (dataset_id, query_key, positive_key, negative_key, source_rank, anchor, positive, negative,
		                   positive_external_id, negative_external_id, source_kind, source_event_id, tags)
		SELECT $1, * FROM unnest($2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::text[],
		                         $9::text[], $10::text[], $11::text[], $12::text[], $13::text[]::jsonb[])
		RETURNING id, query_key, positive_key`,
		a.dataset.ID, c.queries, c.positiveKeys, c.negativeKeys, c.ranks, c.anchors, c.positives, c.negatives,
		c.positiveIDs, c.negativeIDs, c.sourceKinds, c.eventIDs, c.tags).Scan(&made).Error
	if err != nil {
		return err
	}
	for _, row := range made {
		a.labels.positives[label{row.QueryKey, row.PositiveKey}].id = row.ID
	}
	a.dataset.LivePairs += int64(len(made))
	change := tally.Change{Step: tally.Step{Pairs: 1}, QueryKeys: c.queries}
	if c.sourceKinds[0] == FromFeedback {
		change.PromotedPairs = int64(len(made))
	}
	return tally.Record(tx, a.dataset.ID, change)
}

func (a *addition) amend(tx *gorm.DB) error {
	if len(a.amended) == 0 {
		return nil
	}
	c := a.columns(a.amended)
	err := tx.Exec(`
		UPDATE pairs p SET revision = p.revision + 1, tags = n.tags::jsonb, negative_key = n.negative_key,
			negative = CASE WHEN p.negative_key = 0 THEN n.negative ELSE p.negative END,
			negative_external_id = CASE WHEN p.negative_key = 0 THEN n.negative_id ELSE p.negative_external_id END,
			positive_external_id = coalesce(nullif(p.positive_external_id, ''), n.positive_id)
		FROM unnest($2::bigint[], $3::text[], $4::bigint[], $5::text[], $6::text[], $7::text[])
			AS n(id, tags, negative_key, negative, negative_id, positive_id), `+models.Found("pairs", "id = n.id")+`
		WHERE p.ctid = found.ctid`,
		a.dataset.ID, c.ids, c.tags, c.negativeKeys, c.negatives, c.negativeIDs, c.positiveIDs).Error
	if err != nil || !a.gainsNegative {
		return err
	}
	return tx.Exec("UPDATE datasets SET pair_changes = pair_changes + 1 WHERE id = ?", a.dataset.ID).Error
}
