package compile

import (
	"context"
	"errors"
	"maps"
	"slices"

	"gorm.io/gorm"

	"rankloop/internal/embed"
	"rankloop/internal/inference"
)

// A stage is cut into about embedBatches, so that workers finish together, of a size that
// keeps a job's own cost under a hundredth of the model's.
const (
	embedBatches  = 48
	minEmbedBatch = 32
	maxEmbedBatch = 256
)

var errPassageChanged = errors.New("a passage differs from the one that was extracted, though the versions are the same")

// embeddingBatches holds each passage that has no vector once. It also returns the number of regions.
func embeddingBatches(ctx context.Context, db *gorm.DB, space embed.Space, contents []int64, extracted map[int64]summary) (batches []batch, regions int, err error) {
	var keys []embed.Key
	for _, id := range contents {
		keys = append(keys, extracted[id].keys...)
	}
	missing, err := space.Missing(ctx, db, keys)
	size := min(max(len(missing)/embedBatches, minEmbedBatch), maxEmbedBatch)
	for _, id := range contents {
		for region, key := range extracted[id].keys {
			if len(missing) == 0 || key != missing[0] {
				continue
			}
			if n := len(batches); n == 0 || len(batches[n-1].Contents) == size {
				batches = append(batches, batch{})
			}
			last := &batches[len(batches)-1]
			last.Contents, last.Regions, missing = append(last.Contents, id), append(last.Regions, region), missing[1:]
		}
	}
	return batches, len(keys), err
}

func (s *Service) embedBatch(ctx context.Context, w *work) error {
	db, contents := s.db.WithContext(ctx), slices.Compact(slices.Clone(w.Contents))
	extracted, err := extractions(db, contents)
	if err != nil {
		return err
	}
	planned, err := summaries(db, contents)
	if err != nil {
		return err
	}
	var passages []string
	for i, id := range w.Contents {
		if keys := planned[id].keys; extracted[id] != nil && w.Regions[i] < len(keys) {
			passage := extracted[id].passage(w.Regions[i])
			// The next step would ask for the same vector again, without end.
			if embed.KeyOf(inference.Document, passage) != keys[w.Regions[i]] {
				return errPassageChanged
			}
			passages = append(passages, passage)
		}
	}
	profile, err := decodeProfile(w.run.Profile)
	if err != nil {
		return err
	}
	revision, err := s.revisionOf(ctx, w.run)
	if err != nil {
		return err
	}
	embedder, err := s.catalog.Embedder(revision)
	if err != nil {
		return err
	}
	fence := func(tx *gorm.DB) error { return w.fence(tx, slices.Collect(maps.Keys(extracted))) }
	if _, err := spaceOf(w.run, *profile).Embed(ctx, s.db, embedder, inference.Document, passages, fence); err != nil {
		return err
	}
	return w.attempt.Complete(ctx, nil, func(tx *gorm.DB) error { return s.countBatch(tx, w) })
}
