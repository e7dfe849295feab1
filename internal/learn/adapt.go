package learn

import (
	"context"
	"errors"
	"slices"

	"rankloop/internal/inference"
	"rankloop/internal/labels"
	"rankloop/internal/search"
	"rankloop/internal/vec"
	"rankloop/models"
)

// embedBatch bounds one call to the embedder, in queries.
const embedBatch = 256

// adapt brings a stored tuning to an index: it looks again for the passages that the index lacks,
// and embeds the queries if their vectors are another model's. It reports whether anything changed.
func (s *Service) adapt(ctx context.Context, setUp *search.SetUp, t *labels.Tuning) (changed bool, err error) {
	places := setUp.Places()
	lacks := func(p labels.Passage) bool { return len(p.Keys) > 0 && len(places.Regions(p)) == 0 }
	lost := map[int64]*labels.Pair{}
	for i := range t.Pairs {
		if pair := &t.Pairs[i]; lacks(pair.Positive) || lacks(pair.Negative) || !pair.Matched {
			lost[pair.ID] = pair
		}
	}
	if len(lost) > 0 {
		for text, err := range s.parts.Pairs.Stream(ctx, t.DatasetID) {
			if err != nil {
				return false, err
			}
			if pair := lost[text.ID]; pair != nil && places.Place(pair, text) {
				changed = true
			}
		}
	}
	if t.Embedder == search.EmbedderKey(setUp.Pointer.Run.Profile) {
		return changed, nil
	}
	return true, embedQueries(ctx, setUp, t)
}

// embedQueries gives a tuning the vectors of an index's embedder, or none if the index has none.
func embedQueries(ctx context.Context, setUp *search.SetUp, t *labels.Tuning) error {
	profile := setUp.Pointer.Run.Profile
	vectors := map[string][]float32{}
	if profile.Embedder != nil {
		if setUp.Embedder == nil {
			return inference.Fail(inference.ErrNotConfigured, "the index's embedder is not configured", nil)
		}
		queries := slices.Compact(slices.Sorted(slices.Values(models.Pluck(t.Pairs, func(p *labels.Pair) string { return p.Query }))))
		for batch := range slices.Chunk(queries, embedBatch) {
			embeddings, err := setUp.Embedder.Embed(ctx, inference.Query, batch)
			if err != nil {
				return err
			}
			for i, embedding := range embeddings {
				// Rounded as they are stored, so that what is judged is what will serve.
				vectors[batch[i]] = embedding.Windows[0]
				err = errors.Join(err, vec.Decode(embedding.Windows[0], vec.Encode(embedding.Windows[0])))
			}
			if err != nil {
				return err
			}
		}
		live, err := setUp.Embedder.Identity(ctx)
		if err != nil {
			return err
		}
		if !profile.Embedder.Same(live) {
			return inference.Fail(inference.ErrUnavailable, "another model now answers under the embedder's name", nil)
		}
	}
	t.Embedder = search.EmbedderKey(profile)
	for i := range t.Pairs {
		t.Pairs[i].Vector = vectors[t.Pairs[i].Query]
	}
	return nil
}
