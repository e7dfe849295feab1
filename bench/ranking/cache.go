package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"rankloop/internal/inference"
)

type cacheKey = [sha256.Size]byte

// A cache keeps one model's outputs by input text, in a file of records: key, count, float32 values.
type cache struct {
	mu     sync.Mutex // a fit searches in parallel
	file   *os.File
	values map[cacheKey][]float32
}

func openCache(path string) (*cache, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	c := &cache{values: make(map[cacheKey][]float32)}
	for len(data) > sha256.Size+4 {
		values := make([]float32, binary.LittleEndian.Uint32(data[sha256.Size:]))
		n, err := binary.Decode(data[sha256.Size+4:], binary.LittleEndian, values)
		if err != nil {
			return nil, errors.Join(errors.New(path+" is damaged; delete it"), err)
		}
		c.values[cacheKey(data)], data = values, data[sha256.Size+4+n:]
	}
	c.file, err = os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	return c, err
}

// get returns the values of each text under a prefix, and computes those that it lacks.
func (c *cache) get(prefix string, texts []string, compute func([]string) ([][]float32, error)) ([][]float32, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	keyOf := func(text string) cacheKey { return sha256.Sum256([]byte(prefix + "\x00" + text)) }
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return c.values[keyOf(text)] != nil })
	for chunk := range slices.Chunk(missing, 64) {
		computed, err := compute(chunk)
		if err != nil {
			return nil, err
		}
		var records []byte
		for i, values := range computed {
			key := keyOf(chunk[i])
			c.values[key] = values
			records = binary.LittleEndian.AppendUint32(append(records, key[:]...), uint32(len(values)))
			if records, err = binary.Append(records, binary.LittleEndian, values); err != nil {
				return nil, err
			}
		}
		if _, err := c.file.Write(records); err != nil {
			return nil, err
		}
	}
	all := make([][]float32, len(texts))
	for i, text := range texts {
		all[i] = c.values[keyOf(text)]
	}
	return all, nil
}

type cachedEmbedder struct {
	inference.Embedder
	*cache
	dimensions int
}

func (e cachedEmbedder) Embed(ctx context.Context, role inference.Role, texts []string) ([]inference.Embedding, error) {
	prefix := map[inference.Role]string{inference.Query: "query", inference.Document: "document"}[role]
	all, err := e.get(prefix, texts, func(missing []string) (joined [][]float32, err error) {
		embeddings, err := e.Embedder.Embed(ctx, role, missing)
		for _, embedding := range embeddings {
			joined = append(joined, slices.Concat(embedding.Windows...))
		}
		return joined, err
	})
	embeddings := make([]inference.Embedding, len(all))
	for i, joined := range all {
		embeddings[i].Windows = slices.Collect(slices.Chunk(joined, e.dimensions))
	}
	return embeddings, err
}

type cachedReranker struct {
	inference.Reranker
	*cache
}

func (r cachedReranker) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	all, err := r.get(query, passages, func(missing []string) ([][]float32, error) {
		scores, err := r.Reranker.Rerank(ctx, query, missing)
		return slices.Collect(slices.Chunk(scores, 1)), err
	})
	return slices.Concat(all...), err
}
