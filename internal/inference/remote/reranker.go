package remote

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"rankloop/internal/inference"
)

// A Reranker implements inference.Reranker over a Cohere-style endpoint.
type Reranker struct {
	endpoint endpoint
	options  Options
}

// NewReranker makes no request.
func NewReranker(options Options) *Reranker {
	return &Reranker{endpoint: newEndpoint(options, "rerank"), options: options}
}

// Languages implements inference.Reranker.
func (r *Reranker) Languages(context.Context) (inference.Languages, error) {
	return r.options.Languages, nil
}

type rerankItem struct {
	Index *int     `json:"index"`
	Score *float32 `json:"relevance_score"`
}

// Rerank implements inference.Reranker, in one request: some services' scores compare only within one.
func (r *Reranker) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	if len(passages) == 0 {
		return nil, nil
	}
	var documents []string
	starts := make([]int, len(passages)+1) // passage i has documents[starts[i]:starts[i+1]]
	for i, passage := range passages {
		for _, window := range inference.Likeliest(windows(passage, cmp.Or(r.options.Window, DefaultWindow)), func(window string) ([]string, []string) {
			return strings.Fields(strings.ToLower(query)), strings.Fields(strings.ToLower(window))
		}) {
			documents = append(documents, cmp.Or(window, " "))
		}
		starts[i+1] = len(documents)
	}
	var reply struct {
		Results []rerankItem `json:"results"`
	}
	if err := r.endpoint.post(ctx, struct {
		Model     string   `json:"model,omitempty"`
		Query     string   `json:"query"`
		Documents []string `json:"documents"`
		TopN      int      `json:"top_n"`
	}{r.options.Model, query, documents, len(documents)}, &reply); err != nil {
		return nil, err
	}
	items, err := inOrder(reply.Results, len(documents), func(item rerankItem) *int { return item.Index })
	if err != nil {
		return nil, err
	}
	scores := make([]float32, len(items))
	for i, item := range items {
		if item.Score == nil {
			return nil, badReply("lacks a score")
		}
		scores[i] = *item.Score
	}
	best := make([]float32, len(passages))
	for i := range best {
		best[i] = slices.Max(scores[starts[i]:starts[i+1]])
	}
	return best, nil
}
