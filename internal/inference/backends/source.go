package backends

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"rankloop/internal/inference"
	"rankloop/internal/inference/hub"
	"rankloop/internal/inference/inprocess"
	"rankloop/internal/inference/remote"
)

// source is where a model comes from: an endpoint, or files that run in process.
type source struct {
	Options
	endpoint *url.URL
	files    inprocess.Files
	name     string // of the files' model, safe to show
}

func parseSource(setting, text string, options Options) (source, error) {
	switch {
	case strings.HasPrefix(text, "http://"), strings.HasPrefix(text, "https://"):
		endpoint, err := url.Parse(text)
		if err != nil || endpoint.Host == "" {
			return source{}, fmt.Errorf("%s is not a valid address", setting) // err would quote any key in it
		}
		if options.Window != 0 && options.Window < remote.ShortestWindow {
			return source{}, fmt.Errorf("%s_WINDOW must be at least %d bytes", setting, remote.ShortestWindow)
		}
		return source{Options: options, endpoint: endpoint}, nil
	case strings.HasPrefix(text, "/"), strings.HasPrefix(text, "."):
		return folderSource(text, options), nil
	case hub.IsRepository(text):
		return source{Options: options, files: hub.Open(text), name: text}, nil
	}
	return source{}, fmt.Errorf("%s must be none, a hub repository (owner/name), a folder (starting with / or .) or an http(s) address", setting)
}

func folderSource(path string, options Options) source {
	return source{Options: options, files: inprocess.Folder(path), name: filepath.Base(path)}
}

func (s *Set) newEmbedder(from source) inference.Embedder {
	if from.endpoint != nil {
		return remote.NewEmbedder(from.remote())
	}
	return lazyEmbedder{newLazy(s, from, inprocess.OpenEmbedder)}
}

func (s *Set) newReranker(from source) inference.Reranker {
	if from.endpoint != nil {
		return remote.NewReranker(from.remote())
	}
	return lazyReranker{newLazy(s, from, inprocess.OpenReranker)}
}

func newLazy[M any](s *Set, from source, open func(context.Context, inprocess.Files, inprocess.Options) (M, error)) *lazy[M] {
	return &lazy[M]{name: from.name, open: func() (M, error) {
		return open(s.life, from.files, inprocess.Options{
			Name: from.name, Runtime: s.settings.Runtime, Precision: s.settings.Precision,
			QueryPrefix: from.QueryPrefix, DocumentPrefix: from.DocumentPrefix, Languages: from.Languages,
		})
	}}
}

func (from source) remote() remote.Options {
	return remote.Options{
		URL: from.endpoint, Model: from.Model, Key: from.Key, Window: from.Window,
		QueryPrefix: from.QueryPrefix, DocumentPrefix: from.DocumentPrefix, Languages: inference.ParseLanguages(from.Languages),
	}
}
