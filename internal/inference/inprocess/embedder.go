package inprocess

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"rankloop/internal/inference"
	"rankloop/internal/inference/bert"
	"rankloop/internal/inference/cores"
)

// An Embedder implements inference.Embedder.
type Embedder struct {
	model     *model
	identity  inference.Identity
	lowercase bool
}

// OpenEmbedder loads a model, and runs it once to learn its dimensions.
func OpenEmbedder(ctx context.Context, files Files, options Options) (*Embedder, error) {
	m, vocabulary, err := describe(ctx, files, options)
	if err != nil {
		return nil, err
	}
	r, err := readRecipe(ctx, files)
	if err != nil {
		return nil, err
	}
	if r.length > 0 {
		m.length = min(r.length, m.config.Positions)
	}
	e := &Embedder{model: m, lowercase: r.lowercase, identity: inference.Identity{
		Model: options.Name, Pooling: r.pooling, Window: m.length, Languages: m.languages,
		QueryPrefix:    cmp.Or(options.QueryPrefix, r.queryPrefix),
		DocumentPrefix: cmp.Or(options.DocumentPrefix, r.documentPrefix),
	}}
	for _, prefix := range []string{e.identity.QueryPrefix, e.identity.DocumentPrefix} {
		if m.length-len(e.encode(prefix)) < shortestWindow {
			return nil, unsupported(errors.New("its window has no room for text"))
		}
	}
	result := bert.Mean
	if r.pooling == poolCLS {
		result = bert.First
	}
	if err := m.load(ctx, files, vocabulary, result); err != nil {
		return nil, err
	}
	trial, err := e.Embed(ctx, inference.Query, []string{""})
	if err != nil {
		return nil, err
	}
	e.identity.Digest, e.identity.Precision, e.identity.Dimensions = m.digest, m.precision, len(trial[0].Windows[0])
	return e, nil
}

// Identity implements inference.Embedder.
func (e *Embedder) Identity(context.Context) (inference.Identity, error) { return e.identity, nil }

// Embed implements inference.Embedder. No vector depends on the other texts.
func (e *Embedder) Embed(ctx context.Context, role inference.Role, texts []string) ([]inference.Embedding, error) {
	tokenizer, prefix := e.model.tokenizer, e.identity.Prefix(role)
	prefixIDs := e.encode(prefix)
	room := e.model.length - sequence{first: prefixIDs}.length()

	embeddings := make([]inference.Embedding, len(texts))
	var sequences []sequence
	var vectors []*[]float32 // where each sequence's vector goes
	for i, text := range texts {
		windows := tokenizer.Windows(e.encode(strings.TrimPrefix(text, prefix)), room)
		embeddings[i].Windows = make([][]float32, len(windows))
		for w, window := range windows {
			s := sequence{first: prefixIDs, second: window}
			embeddings[i].Tokens += s.length()
			sequences, vectors = append(sequences, s), append(vectors, &embeddings[i].Windows[w])
		}
	}
	class := cores.Bulk
	if role == inference.Query && len(texts) == 1 && len(sequences) <= longestLiveQuery {
		class = cores.Query
	}
	if err := e.model.runAll(ctx, class, sequences, func(i int, rows []float32, width int) (err error) {
		*vectors[i], err = e.pool(rows, width)
		return err
	}); err != nil {
		return nil, err
	}
	inference.PoolQueries(role, embeddings)
	return embeddings, nil
}

// longestLiveQuery, in windows, keeps a book sent as a query from going ahead of searches.
const longestLiveQuery = 4

func (e *Embedder) encode(text string) []int32 {
	if e.lowercase {
		text = strings.ToLower(text)
	}
	return e.model.tokenizer.Encode(text)
}

func (e *Embedder) pool(rows []float32, width int) ([]float32, error) {
	vector := slices.Clone(rows[:width])
	if e.identity.Pooling == poolMean {
		for row := range slices.Chunk(rows[width:], width) {
			for i, x := range row {
				vector[i] += x
			}
		}
	}
	if !inference.Normalize(vector) {
		return nil, inference.Fail(inference.ErrBadReply, "the model gave a vector that is zero or not a number", nil)
	}
	return vector, nil
}
