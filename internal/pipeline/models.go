package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"rankloop/internal/index"
	"rankloop/internal/inference"
)

// How long a live search waits for each model before it goes on without.
const (
	embedTimeout  = 2 * time.Second
	rerankTimeout = 5 * time.Second
)

// A skip is a reason to leave a stage out that is no failure of a model.
type skip string

func (s skip) Error() string { return string(s) }

func (s *search) degrade(stage string, err error) {
	if err == nil {
		return
	}
	reason := err.Error()
	if !errors.As(err, new(skip)) {
		reason = inference.Reason(err)
		if !errors.Is(err, inference.ErrNotConfigured) {
			s.Failures = append(s.Failures, err)
		}
	}
	s.Degradations = append(s.Degradations, stage+" skipped: "+reason)
}

func withTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if inference.IsPatient(ctx) {
		return ctx, func() {}
	}
	return context.WithTimeout(ctx, timeout)
}

// covers takes what a model said of its languages.
func (s *search) covers(model string, languages inference.Languages, err error) error {
	if language := s.Index.Info().Language; err == nil && !languages.Covers(language) {
		return skip("the " + model + " does not cover the collection's language (" + language + ")")
	}
	return err
}

func (s *search) dense(ctx context.Context) ([]index.Match, error) {
	vector, err := s.embed(ctx)
	if err != nil {
		return nil, err
	}
	defer timed(&s.Timings.Dense)()
	matches, err := s.Index.Dense(s.scope, vector)
	if err != nil {
		return nil, inference.Fail(inference.ErrBadReply, "the embedder's vector does not fit the index", err)
	}
	s.vector = vector
	return matches, nil
}

func (s *search) embed(ctx context.Context) ([]float32, error) {
	if s.Embedder == nil {
		return nil, skip("no embedder configured")
	}
	ctx, cancel := withTimeout(ctx, embedTimeout)
	defer cancel()
	identity, err := s.Embedder.Identity(ctx)
	if err := s.covers("embedder", identity.Languages, err); err != nil {
		return nil, err
	}
	if s.Index.Info().Vectors == 0 {
		return nil, skip("the index was compiled without an embedder")
	}
	defer timed(&s.Timings.Embed)()
	embeddings, err := s.Embedder.Embed(ctx, inference.Query, []string{s.Query})
	if err != nil {
		return nil, err
	}
	return embeddings[0].Windows[0], nil
}

// rerank leaves the fused order as it is if it fails.
func (s *search) rerank(ctx context.Context) error {
	if s.Reranker == nil {
		return skip("no reranker configured")
	}
	ctx, cancel := withTimeout(ctx, rerankTimeout)
	defer cancel()
	languages, err := s.Reranker.Languages(ctx)
	if err := s.covers("reranker", languages, err); err != nil || len(s.Candidates) == 0 {
		return err
	}
	defer timed(&s.Timings.Rerank)()
	passages := make([]string, min(len(s.Candidates), RerankDepth))
	places := make([]int, len(passages))
	for i := range passages {
		hit := s.hit(s.Candidates[i])
		passages[i], places[i] = hit.Region.Passage(hit.Document.Title), i
	}
	scores, err := s.Reranker.Rerank(ctx, s.Query, passages)
	if err != nil {
		return err
	}
	slices.SortStableFunc(places, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	for i, place := range places {
		s.Candidates[place].Ranks.Reranker = i + 1
	}
	s.Weights.Blend(s.Candidates)
	return nil
}
