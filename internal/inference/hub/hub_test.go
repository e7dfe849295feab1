package hub_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"rankloop/internal/inference/hub"
)

const commit = "0123456789abcdef0123456789abcdef01234567"

var weights = bytes.Repeat([]byte("weights "), 700_000)

// fakeHub answers as the hub does: small files itself, and large ones by a redirect to storage.
type fakeHub struct {
	*httptest.Server
	downloads atomic.Int32
	corrupt   atomic.Bool
}

func startHub(t *testing.T) *fakeHub {
	t.Helper()
	h := &fakeHub{}
	mux := http.NewServeMux()
	mux.HandleFunc("/owner/model/resolve/{revision}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Repo-Commit", commit)
		switch file := r.PathValue("file"); {
		case r.Header.Get("Authorization") != "Bearer token":
			w.WriteHeader(http.StatusUnauthorized)
		case file == "pooling/config.json":
			w.Header().Set("ETag", `"9e26dfeeb6e641a33dae4961196235bdb965b21b"`) // Git's id for "{}"
			_, _ = w.Write([]byte("{}"))
		case file == "weights":
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(weights)))
			http.Redirect(w, r, "/storage", http.StatusFound)
		default:
			http.NotFound(w, r)
		}
	})
	mux.HandleFunc("/storage", func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			h.downloads.Add(1)
		}
		w.Header().Set("ETag", `"storage's own"`)
		w.Header().Set("Content-Length", strconv.Itoa(len(weights)))
		if h.corrupt.Load() {
			_, _ = w.Write(bytes.ToUpper(weights))
			return
		}
		_, _ = w.Write(weights)
	})
	h.Server = httptest.NewServer(mux)
	t.Cleanup(h.Close)
	t.Setenv("HF_ENDPOINT", h.URL)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_TOKEN", "token")
	return h
}

func fetch(t *testing.T, file string) (content []byte, progress string, err error) {
	t.Helper()
	var lines strings.Builder
	repository := hub.Open("owner/model")
	repository.Progress = &lines
	path, err := repository.Path(t.Context(), file)
	if err != nil {
		return nil, "", err
	}
	content, err = os.ReadFile(path)
	return content, lines.String(), err
}

func TestDownloadsOnceThenWorksOffline(t *testing.T) {
	h := startHub(t)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if content, _, err := fetch(t, "weights"); err != nil || !bytes.Equal(content, weights) {
				t.Errorf("%d bytes: %v", len(content), err)
			}
		})
	}
	group.Wait()
	if n := h.downloads.Load(); n != 1 {
		t.Errorf("%d downloads", n)
	}
	for range 2 {
		if content, _, err := fetch(t, "pooling/config.json"); err != nil || string(content) != "{}" {
			t.Errorf("got %q, %v", content, err)
		}
		if _, _, err := fetch(t, "absent"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("an absent file: %v", err)
		}
		h.Close()
	}
	if _, _, err := fetch(t, "unasked"); !errors.Is(err, hub.ErrUnreachable) {
		t.Errorf("an uncached file: %v", err)
	}
}

func TestACorruptDownloadIsNotKept(t *testing.T) {
	h := startHub(t)
	h.corrupt.Store(true)
	if _, _, err := fetch(t, "weights"); err == nil || !strings.Contains(err.Error(), "digest") {
		t.Fatalf("got %v", err)
	}
	h.corrupt.Store(false)
	content, progress, err := fetch(t, "weights")
	if err != nil || !bytes.Equal(content, weights) || !strings.HasSuffix(progress, "Downloading owner/model: 5 of 5 MB\n") {
		t.Errorf("%d bytes, progress %q: %v", len(content), progress, err)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	startHub(t)
	if _, _, err := fetch(t, "../outside"); err == nil || !strings.Contains(err.Error(), "outside the repository") {
		t.Errorf("got %v", err)
	}
	t.Setenv("HF_TOKEN", "")
	if _, _, err := fetch(t, "weights"); err == nil || !strings.Contains(err.Error(), "HF_TOKEN") {
		t.Errorf("got %v", err)
	}
}
