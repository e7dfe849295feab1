package tuning

import (
	"context"
	"crypto/sha256"
	"sync"

	"rankloop/internal/inference"
)

// Remember has a reranker score each query and passage once, for work that searches a query under several set-ups.
// It keeps every score, so it is for one job. A nil reranker stays nil.
func Remember(reranker inference.Reranker) inference.Reranker {
	if reranker == nil {
		return nil
	}
	return &remembering{Reranker: reranker}
}

type remembering struct {
	inference.Reranker
	scores sync.Map
}

func (r *remembering) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	keyOf := func(passage string) any { return sha256.Sum256([]byte(query + "\x00" + passage)) }
	var fresh []string
	for _, passage := range passages {
		if _, known := r.scores.Load(keyOf(passage)); !known {
			fresh = append(fresh, passage)
		}
	}
	if len(fresh) > 0 {
		scores, err := r.Reranker.Rerank(ctx, query, fresh)
		if err != nil {
			return nil, err
		}
		for i, passage := range fresh {
			r.scores.Store(keyOf(passage), scores[i])
		}
	}
	scores := make([]float32, len(passages))
	for i, passage := range passages {
		score, _ := r.scores.Load(keyOf(passage))
		scores[i], _ = score.(float32)
	}
	return scores, nil
}

// embedded stands in for an embedder in the searches of one query, whose vector is known.
type embedded struct {
	inference.Embedder
	vector []float32
}

func (e embedded) Embed(context.Context, inference.Role, []string) ([]inference.Embedding, error) {
	return []inference.Embedding{{Windows: [][]float32{e.vector}}}, nil
}
