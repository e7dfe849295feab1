package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"rankloop/internal/inference"
	"rankloop/internal/pipeline"
	"rankloop/internal/tuning"
	"rankloop/internal/verdict"
)

// printLearning reviews some of a collection's training queries, fits a tuning on them, and scores the test queries.
func printLearning(ctx context.Context, folder string, m models) error {
	train, err := load(folder, "train", 0)
	if err != nil {
		return err
	}
	test, err := load(folder, "test", *most)
	if err != nil {
		return err
	}
	p, err := test.compile(ctx, m)
	if err != nil {
		return err
	}
	if p.Weights = pipeline.DefaultWeights(); p.Reranker != nil {
		p.Reranker = &oneAtATime{Reranker: p.Reranker}
	}
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(train.queries), func(i, j int) { train.queries[i], train.queries[j] = train.queries[j], train.queries[i] })
	reviews := make([]tuning.Example, len(train.queries))
	for i, q := range train.queries {
		if reviews[i], err = review(ctx, p, q); err != nil {
			return err
		}
	}
	shuffled := slices.Clone(reviews)
	random.Shuffle(len(shuffled), func(i, j int) { shuffled[i].Labels, shuffled[j].Labels = shuffled[j].Labels, shuffled[i].Labels })

	fmt.Printf("| %s | before | after | interval of the gain | untouched queries | their gain | attach, move, lift, weights | fit |\n|---|---|---|---|---|---|---|---|\n", test.name)
	for _, row := range []struct {
		name    string
		reviews []tuning.Example
	}{
		{"100 reviewed", reviews[:min(100, len(reviews))]}, {"300 reviewed", reviews[:min(300, len(reviews))]},
		{fmt.Sprint("all ", len(reviews)), reviews}, {"all, labels shuffled", shuffled},
	} {
		cells, err := learnAndScore(ctx, p, row.reviews, test.queries)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s |\n", row.name, cells)
	}
	return nil
}

// review keeps the relevant ones among ten results. They are in the fused order, which spares the reranker most of a run's work.
func review(ctx context.Context, p pipeline.Pipeline, q query) (tuning.Example, error) {
	example := tuning.Example{Query: q.text, Topic: q.text}
	found, err := p.Search(ctx, pipeline.Request{Query: q.text, Limit: verdict.Depth, OnePerDocument: true}, nil)
	for i, region := range tuning.Regions(found, verdict.Depth) {
		if q.judgments[found.Hits[i].Document.ID] > 0 {
			example.Labels = append(example.Labels, tuning.Label{Regions: []int{region}, Relevant: true})
		}
	}
	if err != nil || p.Index.Info().Vectors == 0 {
		return example, err
	}
	embeddings, err := p.Embedder.Embed(ctx, inference.Query, []string{q.text})
	if err == nil {
		example.Vector = embeddings[0].Windows[0]
	}
	return example, err
}

func learnAndScore(ctx context.Context, p pipeline.Pipeline, reviews []tuning.Example, test []query) (string, error) {
	// A review that keeps nothing makes no pair.
	reviews = slices.DeleteFunc(slices.Clone(reviews), func(e tuning.Example) bool { return e.Labels == nil })
	started := time.Now()
	settings, err := tuning.Fit(ctx, p, reviews)
	if err != nil {
		return "", err
	}
	took := time.Since(started)
	overlay, err := tuning.NewOverlay(p.Index, reviews)
	if err != nil {
		return "", err
	}
	touched := map[string]bool{}
	for _, example := range reviews {
		for _, region := range example.Relevant() {
			touched[p.Index.Document(p.Index.DocumentOf(region)).ID] = true
		}
	}
	var all, untouched []verdict.Sides[verdict.Scores]
	for _, q := range test {
		before, err := searchAndScore(ctx, p, q)
		if err != nil {
			return "", err
		}
		after, err := searchAndScore(ctx, overlay.Tune(p, settings), q)
		if err != nil {
			return "", err
		}
		all = append(all, verdict.Sides[verdict.Scores]{Baseline: before, Candidate: after})
		apart := true
		for document := range q.judgments {
			apart = apart && !touched[document]
		}
		if apart {
			untouched = append(untouched, all[len(all)-1])
		}
	}
	outcome, mean := verdict.Compare(all, 1), verdict.Mean(untouched)
	return fmt.Sprintf("%.3f | %.3f | %+.3f | %d | %+.3f | %v | %.1f s", outcome.Baseline, outcome.Candidate, outcome.Interval,
		len(untouched), mean.Candidate.NDCG-mean.Baseline.NDCG, settings, took.Seconds()), nil
}

func searchAndScore(ctx context.Context, p pipeline.Pipeline, q query) (verdict.Scores, error) {
	found, err := p.Search(ctx, pipeline.Request{Query: q.text, Limit: verdict.Depth, OnePerDocument: true, Rerank: true}, nil)
	var documents []string
	for _, hit := range found.Hits {
		documents = append(documents, hit.Document.ID)
	}
	return verdict.Score(q.judgments, documents), errors.Join(append(found.Failures, err)...)
}

// oneAtATime guards the reranker's cache from a fit's parallel searches.
type oneAtATime struct {
	inference.Reranker
	sync.Mutex
}

func (r *oneAtATime) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	r.Lock()
	defer r.Unlock()
	return r.Reranker.Rerank(ctx, query, passages)
}
