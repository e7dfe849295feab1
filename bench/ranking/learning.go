package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"rankloop/internal/inference"
	"rankloop/internal/pairs"
	"rankloop/internal/pipeline"
	"rankloop/internal/tuning"
	"rankloop/internal/verdict"
)

// folds is how many ways the training queries are dealt when they are also the ones scored.
const folds = 10

// A round reviews some queries and scores others.
type round struct {
	reviews []tuning.Example
	scored  []query
}

// printLearning reviews a collection's training queries, tunes as a server does, and scores queries that were not reviewed.
func printLearning(ctx context.Context, folder string, m models) error {
	c, err := load(folder, "train", 0)
	if err != nil {
		return err
	}
	p, err := c.compile(ctx, m)
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	random.Shuffle(len(c.queries), func(i, j int) { c.queries[i], c.queries[j] = c.queries[j], c.queries[i] })
	reviews := make([]tuning.Example, len(c.queries))
	for i, q := range c.queries {
		if reviews[i], err = review(ctx, p, q); err != nil {
			return err
		}
	}
	rounds := crossValidation(reviews, c.queries)
	if *split != "train" {
		test, err := load(folder, *split, *most)
		if err != nil {
			return err
		}
		rounds = []round{{reviews, test.queries}}
	}

	fmt.Printf("| %s | before | after | interval of the gain | untouched queries | their gain | gain as new topics | settings |\n|---|---|---|---|---|---|---|---|\n", c.name)
	for _, row := range []struct {
		name     string
		reviews  int
		shuffled bool
	}{{"100 reviewed", 100, false}, {"300 reviewed", 300, false}, {"all reviewed", len(reviews), false}, {"all, labels shuffled", len(reviews), true}} {
		if !rows.MatchString(row.name) {
			continue
		}
		var g gains
		for _, r := range rounds {
			r.reviews = slices.Clone(r.reviews[:min(row.reviews, len(r.reviews))])
			if row.shuffled {
				random.Shuffle(len(r.reviews), func(i, j int) { r.reviews[i].Labels, r.reviews[j].Labels = r.reviews[j].Labels, r.reviews[i].Labels })
			}
			if err := g.add(ctx, p, r); err != nil {
				return err
			}
		}
		outcome := verdict.Compare(g.all, 1)
		fmt.Printf("| %s | %.4f | %.4f | %+.3f | %d | %+.3f | %+.3f | %v |\n", row.name, outcome.Baseline, outcome.Candidate, outcome.Interval,
			len(g.untouched), meanGain(g.untouched), meanGain(g.asNew), slices.Compact(g.settings))
	}
	return nil
}

func crossValidation(reviews []tuning.Example, queries []query) []round {
	rounds := make([]round, folds)
	for k := range rounds {
		from, to := k*len(queries)/folds, (k+1)*len(queries)/folds
		rounds[k] = round{slices.Concat(reviews[:from], reviews[to:]), queries[from:to]}
	}
	return rounds
}

// review keeps the relevant ones among a search's results, and takes the first of the rest as the negative.
// It has no labels if it keeps nothing.
func review(ctx context.Context, p pipeline.Pipeline, q query) (tuning.Example, error) {
	example := tuning.Example{Query: q.text, Topic: pairs.Topic(q.text)}
	found, err := pipeline.Whole(p.Search(ctx, q.request(), nil))
	var rejected []tuning.Label
	for i, region := range tuning.Regions(found, verdict.Depth) {
		if q.judgments[found.Hits[i].Document.ID] > 0 {
			example.Labels = append(example.Labels, tuning.Label{Regions: []int{region}, Relevant: true})
		} else if rejected == nil {
			rejected = []tuning.Label{{Regions: []int{region}}}
		}
	}
	if example.Labels != nil {
		example.Labels = append(example.Labels, rejected...)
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

// gains are the scores of queries before and after tuning.
type gains struct {
	all []verdict.Sides[verdict.Scores]
	// untouched has the queries whose documents no review chose, and asNew every query with the reviews that did taken away.
	untouched, asNew []verdict.Sides[verdict.Scores]
	settings         []tuning.Settings
}

func (g *gains) add(ctx context.Context, p pipeline.Pipeline, r round) error {
	reviews := slices.DeleteFunc(r.reviews, func(e tuning.Example) bool { return e.Labels == nil })
	settings, err := tuning.Fit(ctx, p, slices.DeleteFunc(slices.Clone(reviews), func(e tuning.Example) bool { return pairs.SplitOf(e.Query) == pairs.Test }))
	if err != nil {
		return err
	}
	g.settings = append(g.settings, settings)
	documents := map[int]string{}
	for _, e := range reviews {
		for _, region := range e.Relevant() {
			documents[region] = p.Index.Document(p.Index.DocumentOf(region)).ID
		}
	}
	overlay, err := tuning.NewOverlay(p.Index, reviews)
	if err != nil {
		return err
	}
	for _, q := range r.scored {
		others := slices.DeleteFunc(slices.Clone(reviews), func(e tuning.Example) bool {
			return slices.ContainsFunc(e.Relevant(), func(region int) bool { return q.judgments[documents[region]] > 0 })
		})
		without, err := tuning.NewOverlay(p.Index, others)
		if err != nil {
			return err
		}
		var scores [3]verdict.Scores
		for i, setUp := range []pipeline.Pipeline{p, overlay.Tune(p, settings), without.Tune(p, settings)} {
			if scores[i], err = q.score(ctx, setUp, q.request()); err != nil {
				return err
			}
		}
		g.all = append(g.all, verdict.Sides[verdict.Scores]{Baseline: scores[0], Candidate: scores[1]})
		g.asNew = append(g.asNew, verdict.Sides[verdict.Scores]{Baseline: scores[0], Candidate: scores[2]})
		if len(others) == len(reviews) {
			g.untouched = append(g.untouched, g.all[len(g.all)-1])
		}
	}
	return nil
}

func meanGain(scores []verdict.Sides[verdict.Scores]) float64 {
	mean := verdict.Mean(scores)
	return mean.Candidate.NDCG - mean.Baseline.NDCG
}
