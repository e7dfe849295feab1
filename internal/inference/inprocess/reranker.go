package inprocess

import (
	"context"
	"errors"
	"math"
	"slices"

	"rankloop/internal/inference"
	"rankloop/internal/inference/bert"
	"rankloop/internal/inference/cores"
)

// A Reranker implements inference.Reranker with a cross-encoder.
type Reranker struct{ model *model }

// OpenReranker loads a model, and runs it once to see that it gives one score.
func OpenReranker(ctx context.Context, files Files, options Options) (*Reranker, error) {
	m, vocabulary, err := describe(ctx, files, options)
	if err != nil {
		return nil, err
	}
	if m.length < 2*shortestWindow {
		return nil, unsupported(errors.New("its window has no room for text"))
	}
	if err := m.load(ctx, files, vocabulary, bert.Score); err != nil {
		return nil, err
	}
	r := &Reranker{model: m}
	if _, err := r.Rerank(inference.Patient(ctx), "", []string{""}); err != nil {
		return nil, err
	}
	return r, nil
}

// Languages implements inference.Reranker.
func (r *Reranker) Languages(context.Context) (inference.Languages, error) {
	return r.model.languages, nil
}

// Rerank implements inference.Reranker. The scores are the model's logits.
func (r *Reranker) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	queryIDs := r.model.tokenizer.Encode(query)
	var sequences []sequence
	starts := make([]int, len(passages)+1) // passage i has sequences[starts[i]:starts[i+1]]
	for i, passage := range passages {
		sequences = append(sequences, r.pairs(queryIDs, r.model.tokenizer.Encode(passage))...)
		starts[i+1] = len(sequences)
	}
	logits := make([]float32, len(sequences))
	if err := r.model.runAll(ctx, cores.Rerank, sequences, func(i int, rows []float32, _ int) error {
		if len(rows) != 1 || math.IsNaN(float64(rows[0])) {
			return inference.Fail(inference.ErrBadReply, "the model did not give one score", nil)
		}
		logits[i] = rows[0]
		return nil
	}); err != nil {
		return nil, err
	}
	scores := make([]float32, len(passages))
	for i := range scores {
		scores[i] = slices.Max(logits[starts[i]:starts[i+1]])
	}
	return scores, nil
}

// pairs returns the runs that score one passage: the whole pair if it fits, else pairs of windows.
func (r *Reranker) pairs(query, passage []int32) []sequence {
	tokenizer := r.model.tokenizer
	room := r.model.length - sequence{pair: true}.length()
	var pairs []sequence
	for _, q := range tokenizer.Windows(query, max(room/2, room-len(passage))) {
		for _, p := range tokenizer.Windows(passage, room-len(q)) {
			pairs = append(pairs, sequence{first: q, second: p, pair: true})
		}
	}
	return inference.Likeliest(pairs, func(s sequence) ([]int32, []int32) { return s.first, s.second })
}
