package main

import (
	"bytes"
	"context"
	"slices"

	"rankloop/internal/index"
	"rankloop/internal/inference"
	"rankloop/internal/pipeline"
	"rankloop/internal/verdict"
)

// A variant is one row of the table.
type variant struct {
	name    string
	sources []pipeline.Source
	rerank  bool
	weights pipeline.Weights
}

func variants() []variant {
	defaults := pipeline.DefaultWeights()
	rerankerAlone := defaults
	rerankerAlone.Reranker = 1e6
	two := []pipeline.Source{pipeline.Lexical, pipeline.Dense}
	return []variant{
		{"lexical alone", two[:1], false, defaults},
		{"lexical and structure", []pipeline.Source{pipeline.Lexical, pipeline.Structure}, false, defaults},
		{"structure alone", []pipeline.Source{pipeline.Structure}, false, defaults},
		{"dense alone", two[1:], false, defaults},
		{"plain RRF of lexical and dense", two, false, pipeline.Weights{Lexical: 1, Dense: 1, K: 60}},
		{"without structure and reranking", two, false, defaults},
		{"without reranking", nil, false, defaults},
		{"without structure", two, true, defaults},
		{"reranker's order alone", nil, true, rerankerAlone},
		{"default", nil, true, defaults},
	}
}

// compile embeds the collection, if the embedder covers its language, and builds its index.
func (c *collection) compile(ctx context.Context, m models) (pipeline.Pipeline, error) {
	p := pipeline.Pipeline{Embedder: m.embedder, Reranker: m.reranker, Weights: pipeline.DefaultWeights()}
	if m.embedder != nil && m.languages.Covers(c.language) {
		var passages []string
		for _, d := range c.documents {
			for _, r := range d.Regions {
				passages = append(passages, r.Passage(d.Title))
			}
		}
		embeddings, err := m.embedder.Embed(ctx, inference.Document, passages)
		if err != nil {
			return p, err
		}
		for _, d := range c.documents {
			for i := range d.Regions {
				d.Regions[i].Vectors, embeddings = embeddings[0].Windows, embeddings[1:]
			}
		}
	}
	var file bytes.Buffer
	_, err := index.Build(ctx, &file, c.language, func(yield func(index.Document, error) bool) {
		for _, d := range c.documents {
			if !yield(d, nil) {
				return
			}
		}
	})
	if err != nil {
		return p, err
	}
	p.Index, err = index.Open(file.Bytes())
	return p, err
}

// score returns the mean nDCG@10 over the collection's queries, by document.
func (c *collection) score(ctx context.Context, p pipeline.Pipeline, v variant) (float64, error) {
	p.Weights = v.weights
	var sum float64
	for _, q := range c.queries {
		request := q.request()
		request.Sources, request.Rerank = v.sources, v.rerank
		scores, err := q.score(ctx, p, request)
		if err != nil {
			return 0, err
		}
		sum += scores.NDCG
	}
	return sum / float64(len(c.queries)), nil
}

// request is a default search that shows each document once.
func (q query) request() pipeline.Request {
	return pipeline.Request{Query: q.text, Limit: verdict.Depth, OnePerDocument: true, Rerank: true}
}

func (q query) score(ctx context.Context, p pipeline.Pipeline, request pipeline.Request) (verdict.Scores, error) {
	found, err := p.SearchWhole(ctx, request)
	var documents []string
	for _, hit := range found.Hits {
		documents = append(documents, hit.Document.ID)
	}
	return verdict.Score(q.judgments, documents), err
}

// exactVectors scores every region with its vectors as the model gave them, in place of the index's int8 copies.
type exactVectors struct{ *collection }

func (exactVectors) Boosts(*index.Query) []index.Match { return nil }
func (exactVectors) Lifts() []index.Match              { return nil }

func (e exactVectors) Similarities(query []float32) (matches []index.Match) {
	for _, d := range e.documents {
		for _, r := range d.Regions {
			var cosines []float64
			for _, window := range r.Vectors {
				cosines = append(cosines, inference.Dot(query, window))
			}
			matches = append(matches, index.Match{Region: len(matches), Score: slices.Max(cosines)})
		}
	}
	return matches
}
