package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/caarlos0/env/v11"

	"rankloop/internal/inference"
	"rankloop/internal/inference/backends"
)

// models are the configured ones behind their caches. One that is turned off is nil.
type models struct {
	embedder  inference.Embedder
	languages inference.Languages // of the embedder
	reranker  inference.Reranker
}

func openModels(ctx context.Context, dir string) (m models, err error) {
	settings, err := env.ParseAs[backends.Settings]()
	if err != nil {
		return m, err
	}
	set, err := backends.New(settings)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return m, err
	}
	if settings.Embedder != backends.None {
		embedder, err := set.Embedder(backends.Default)
		if err != nil {
			return m, err
		}
		identity, err := embedder.Identity(ctx)
		if err != nil {
			return m, err
		}
		vectors, err := openCache(filepath.Join(dir, "embedder-"+identity.Key()))
		if err != nil {
			return m, err
		}
		m.embedder, m.languages = cachedEmbedder{embedder, vectors, identity.Dimensions}, identity.Languages
	}
	if settings.Reranker != backends.None {
		reranker, err := set.Reranker()
		if err != nil {
			return m, err
		}
		// A reranker has no identity, so its settings name its cache.
		name := sha256.Sum256(fmt.Append(nil, settings.Reranker, settings.RerankerOptions.Model, settings.Precision))
		scores, err := openCache(filepath.Join(dir, fmt.Sprintf("reranker-%x", name[:16])))
		if err != nil {
			return m, err
		}
		m.reranker = cachedReranker{reranker, scores}
	}
	return m, nil
}
