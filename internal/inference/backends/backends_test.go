package backends

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/caarlos0/env/v11"

	"rankloop/internal/inference"
	"rankloop/internal/inference/inferencetest"
)

type environment = map[string]string

func fromEnvironment(vars environment) (*Set, error) {
	settings, err := env.ParseAsWithOptions[Settings](env.Options{Environment: vars})
	if err != nil {
		return nil, err
	}
	return New(settings)
}

func open(t *testing.T, vars environment) *Set {
	t.Helper()
	set, err := fromEnvironment(vars)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(set.Close)
	return set
}

func identify(t *testing.T, set *Set, name string) (inference.Identity, error) {
	t.Helper()
	embedder, err := set.Embedder(name)
	if err != nil {
		return inference.Identity{}, err
	}
	return embedder.Identity(inference.Patient(t.Context()))
}

func TestNamedBackends(t *testing.T) {
	server := inferencetest.NewServer()
	defer server.Close()
	set := open(t, environment{
		"RANKLOOP_EMBEDDER": "none", "RANKLOOP_RERANKER": "none",
		"RANKLOOP_BACKEND_0_NAME": "Qwen3-Embedding-0.6B", "RANKLOOP_BACKEND_0_SOURCE": server.URL,
		"RANKLOOP_BACKEND_0_MODEL": "qwen", "RANKLOOP_BACKEND_0_QUERY_PREFIX": "Query: ", "RANKLOOP_BACKEND_0_LANGUAGES": "en, DE",
	})
	id, err := identify(t, set, "Qwen3-Embedding-0.6B")
	if err != nil || id.Model != "qwen" || id.QueryPrefix != "Query: " || !slices.Equal(id.Languages, inference.Languages{"en", "de"}) {
		t.Errorf("got %+v, %v", id, err)
	}
	if _, err := set.Embedder(Default); !errors.Is(err, inference.ErrNotConfigured) || inference.Reason(err) != "no embedder configured" {
		t.Errorf("the default embedder: %v", err)
	}
	if _, err := set.Reranker(); !errors.Is(err, inference.ErrNotConfigured) {
		t.Errorf("the reranker: %v", err)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for setting, vars := range map[string]environment{
		"RANKLOOP_EMBEDDER ":       {"RANKLOOP_EMBEDDER": "localhost:11434"},
		"RANKLOOP_RERANKER ":       {"RANKLOOP_RERANKER": "http://user:secret@[::1"},
		"RANKLOOP_EMBEDDER_WINDOW": {"RANKLOOP_EMBEDDER": "http://localhost", "RANKLOOP_EMBEDDER_WINDOW": "3"},
		"RANKLOOP_PRECISION":       {"RANKLOOP_PRECISION": "int4"},
		"RANKLOOP_BACKEND_0 ":      {"RANKLOOP_BACKEND_0_NAME": "default", "RANKLOOP_BACKEND_0_SOURCE": "a/b"},
	} {
		if _, err := fromEnvironment(vars); err == nil || !strings.Contains(err.Error(), setting) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestNoNetworkAndNoCache(t *testing.T) {
	hub := httptest.NewServer(http.NotFoundHandler())
	hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	_, err := identify(t, open(t, environment{}), Default)
	if !errors.Is(err, inference.ErrUnavailable) || inference.Reason(err) != "no network and no cached model" {
		t.Errorf("got %v", err)
	}
}

func TestFoldersComeChangeAndGo(t *testing.T) {
	root := t.TempDir()
	set := open(t, environment{"RANKLOOP_MODELS_DIR": filepath.Join(root, "models"), "RANKLOOP_ONNXRUNTIME": os.Getenv("RANKLOOP_ONNXRUNTIME")})
	from, err := parseSource("", DefaultEmbedder, Options{})
	dir := filepath.Join(root, "models", "tuned")
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		t.Fatal(err)
	}
	arrive := func(name string) {
		path, err := from.files.Path(t.Context(), name)
		if err := errors.Join(err, os.Symlink(path, filepath.Join(dir, name))); err != nil {
			t.Fatal(err)
		}
	}
	arrive("config.json")
	if _, err := identify(t, set, "tuned"); !errors.Is(err, inference.ErrUnavailable) || strings.Contains(inference.Reason(err), root) {
		t.Errorf("a half-copied folder: %v", err)
	}
	arrive("tokenizer.json")
	arrive("model.safetensors")
	if id, err := identify(t, set, "tuned"); err != nil || id.Model != "tuned" || !slices.Equal(set.Names(), []string{Default, "tuned"}) {
		t.Errorf("got %+v among %v: %v", id, set.Names(), err)
	}
	for _, name := range []string{"", ".", "..", "../models/tuned", "tuned/", dir, DefaultEmbedder} {
		if _, err := set.Embedder(name); !errors.Is(err, inference.ErrNotConfigured) {
			t.Errorf("%q names a backend", name)
		}
	}
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if _, err := set.Embedder("tuned"); !errors.Is(err, inference.ErrNotConfigured) {
		t.Errorf("a deleted folder: %v", err)
	}
}

func TestOnlyPatientCallersWaitForADownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tries := 0
		l := &lazy[int]{open: func() (int, error) {
			time.Sleep(time.Minute)
			if tries++; tries == 1 {
				return 0, os.ErrPermission
			}
			return 7, nil
		}}
		live := func(want error, wait time.Duration) {
			t.Helper()
			began := time.Now()
			if _, err := l.get(t.Context()); !errors.Is(err, want) || time.Since(began) != wait {
				t.Errorf("after %v: %v; want %v after %v", time.Since(began), err, want, wait)
			}
		}
		live(inference.ErrLoading, grace)
		live(inference.ErrLoading, 0)
		time.Sleep(time.Minute)
		live(inference.ErrUnavailable, 0) // starts the second try
		if model, err := l.get(inference.Patient(t.Context())); model != 7 || err != nil {
			t.Errorf("got %v, %v", model, err)
		}
		live(nil, 0)
	})
}
