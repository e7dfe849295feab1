package main

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"rankloop/internal/index"
	"rankloop/internal/inference"
	"rankloop/internal/pipeline"
	"rankloop/internal/rank"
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
	found, err := pipeline.Whole(p.Search(ctx, request, nil))
	var documents []string
	for _, hit := range found.Hits {
		documents = append(documents, hit.Document.ID)
	}
	return verdict.Score(q.judgments, documents), err
}

// exactVectors trades the dense source's ranks for those of the vectors as the model gave them, before the index made int8 copies.
type exactVectors struct{ *collection }

func (e exactVectors) Lifts(found pipeline.Retrieved) (lifts []index.Match) {
	if found.Vector == nil {
		return nil
	}
	type ranked struct {
		region, int8Rank int
		cosine           float64
	}
	var documents []ranked
	var region int
	for _, d := range e.documents {
		best, first := ranked{cosine: -1}, region
		for _, r := range d.Regions {
			for _, window := range r.Vectors {
				if cosine := inference.Dot(found.Vector, window); cosine > best.cosine {
					best.region, best.cosine = region, cosine
				}
			}
			region++
		}
		best.int8Rank = 1 + slices.IndexFunc(found.Dense, func(m index.Match) bool { return first <= m.Region && m.Region < region })
		documents = append(documents, best)
	}
	slices.SortFunc(documents, func(a, b ranked) int { return cmp.Compare(b.cosine, a.cosine) })
	w := pipeline.DefaultWeights()
	for i, d := range documents[:min(len(documents), len(found.Dense))] {
		lifts = append(lifts, index.Match{Region: d.region, Score: rank.Reciprocal(w.Dense, w.K, i+1) - rank.Reciprocal(w.Dense, w.K, d.int8Rank)})
	}
	return lifts
}
