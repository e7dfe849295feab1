package remote

import (
	"cmp"
	"context"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"

	"rankloop/internal/inference"
)

const (
	// batchSize is the most that Hugging Face's text-embeddings-inference takes by default; others take more.
	batchSize       = 32
	batchesInFlight = 4
	// probeText must never change: stored identities hold its vector.
	probeText = "Rankloop asks which model this is: 7 herons wait by the harbour, naïve and quick."
	// probeLife is how long a swapped model can go unnoticed by searches. Patient callers always probe.
	probeLife = 30 * time.Second
)

// An Embedder implements inference.Embedder over an OpenAI-style endpoint.
type Embedder struct {
	endpoint endpoint
	// configured is the identity less what the probe finds.
	configured inference.Identity
	latest     atomic.Pointer[probed]
	probing    singleflight.Group
}

type probed struct {
	identity inference.Identity
	at       time.Time
}

// NewEmbedder makes no request.
func NewEmbedder(options Options) *Embedder {
	return &Embedder{endpoint: newEndpoint(options, "embeddings"), configured: inference.Identity{
		Model: options.Model, Window: cmp.Or(options.Window, DefaultWindow), Languages: options.Languages,
		QueryPrefix: options.QueryPrefix, DocumentPrefix: options.DocumentPrefix,
	}}
}

// Identity implements inference.Embedder, by the vector of a fixed text.
func (e *Embedder) Identity(ctx context.Context) (inference.Identity, error) {
	if inference.IsPatient(ctx) {
		return e.probe(ctx)
	}
	if latest := e.latest.Load(); latest != nil && time.Since(latest.at) < probeLife {
		return latest.identity, nil
	}
	var identity inference.Identity
	select {
	case result := <-e.probing.DoChan("", func() (any, error) {
		shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), probeLife)
		defer cancel()
		return e.probe(shared)
	}):
		identity, _ = result.Val.(inference.Identity)
		return identity, result.Err
	case <-ctx.Done():
		return identity, inference.Interrupted(ctx)
	}
}

func (e *Embedder) probe(ctx context.Context) (inference.Identity, error) {
	vectors, _, err := e.request(ctx, []string{probeText})
	if err != nil {
		return inference.Identity{}, err
	}
	identity := e.configured
	identity.Probe, identity.Dimensions = vectors[0], len(vectors[0])
	if latest := e.latest.Load(); latest != nil && latest.identity.Same(identity) {
		identity = latest.identity // so that noise does not change the key
	}
	e.latest.Store(&probed{identity, time.Now()})
	return identity, nil
}

// Embed implements inference.Embedder.
func (e *Embedder) Embed(ctx context.Context, role inference.Role, texts []string) ([]inference.Embedding, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	if e.latest.Load() == nil {
		if _, err := e.Identity(ctx); err != nil {
			return nil, err
		}
	}
	dimensions, prefix := e.latest.Load().identity.Dimensions, e.configured.Prefix(role)
	var inputs []string
	var owners []int
	for i, text := range texts {
		for _, window := range windows(strings.TrimPrefix(text, prefix), e.configured.Window) {
			inputs, owners = append(inputs, cmp.Or(prefix+window, " ")), append(owners, i) // OpenAI refuses ""
		}
	}
	vectors, tokens := make([][]float32, len(inputs)), make([]int, len(inputs))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(batchesInFlight)
	for start := 0; start < len(inputs); start += batchSize {
		group.Go(func() error {
			batch := inputs[start:min(start+batchSize, len(inputs))]
			got, used, err := e.request(groupCtx, batch)
			copy(vectors[start:], got)
			copy(tokens[start:], apportion(used, batch))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	embeddings := make([]inference.Embedding, len(texts))
	for i, owner := range owners {
		if len(vectors[i]) != dimensions {
			return nil, badReply("has a vector of the wrong length")
		}
		embeddings[owner].Windows = append(embeddings[owner].Windows, vectors[i])
		embeddings[owner].Tokens += tokens[i]
	}
	inference.PoolQueries(role, embeddings)
	return embeddings, nil
}

type embeddingItem struct {
	Index *int `json:"index"`
	// Embedding holds pointers because some servers write NaN as null, which must not pass for zero.
	Embedding []*float32 `json:"embedding"`
}

// request returns a unit vector for each input, and the tokens that the service counted for them all.
func (e *Embedder) request(ctx context.Context, inputs []string) ([][]float32, int, error) {
	var reply struct {
		Data  []embeddingItem `json:"data"`
		Usage struct {
			Tokens int `json:"prompt_tokens"`
		} `json:"usage"`
	}
	if err := e.endpoint.post(ctx, struct {
		Model  string   `json:"model,omitempty"`
		Input  []string `json:"input"`
		Format string   `json:"encoding_format"`
	}{e.configured.Model, inputs, "float"}, &reply); err != nil {
		return nil, 0, err
	}
	items, err := inOrder(reply.Data, len(inputs), func(item embeddingItem) *int { return item.Index })
	if err != nil {
		return nil, 0, err
	}
	vectors := make([][]float32, len(items))
	for i, item := range items {
		vectors[i] = make([]float32, len(item.Embedding))
		for d, x := range item.Embedding {
			if x == nil {
				return nil, 0, badReply("has a vector that is not a number")
			}
			vectors[i][d] = *x
		}
		if !inference.Normalize(vectors[i]) {
			return nil, 0, badReply("has a vector that is zero or not a number")
		}
	}
	return vectors, max(reply.Usage.Tokens, 0), nil
}

// apportion shares a batch's token count among its inputs by their length. The shares sum to the count.
func apportion(tokens int, inputs []string) []int {
	left := 0
	for _, input := range inputs {
		left += len(input)
	}
	shares := make([]int, len(inputs))
	for i, input := range inputs {
		shares[i] = tokens * len(input) / left
		tokens, left = tokens-shares[i], left-len(input)
	}
	return shares
}
