// Package hub fetches a model's files from the Hugging Face hub into the cache that its own clients use.
package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// ErrUnreachable means that a file is not cached, and that the hub could not be reached for it.
var ErrUnreachable = errors.New("no network and no cached model")

var (
	repositoryName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	commitName     = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// IsRepository reports whether name has the form owner/model.
func IsRepository(name string) bool { return repositoryName.MatchString(name) }

// A Repository is one model's files, all from one commit: the one that main named when the first was cached.
type Repository struct {
	// Progress receives a line now and then while a large file downloads.
	Progress io.Writer

	name, endpoint, token string
	dir, lockPath         string
}

// Open names a repository, under HF_ENDPOINT, HF_TOKEN, and HF_HUB_CACHE or HF_HOME. It touches nothing.
func Open(name string) *Repository {
	home, _ := os.UserHomeDir() // with no home, the cache lies in the working directory
	caches := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	cache := cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(cmp.Or(os.Getenv("HF_HOME"), filepath.Join(caches, "huggingface")), "hub"))
	folder := "models--" + strings.ReplaceAll(name, "/", "--")
	return &Repository{
		Progress: os.Stderr,
		name:     name,
		endpoint: strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:    os.Getenv("HF_TOKEN"),
		dir:      filepath.Join(cache, folder),
		lockPath: filepath.Join(cache, ".locks", folder, "rankloop.lock"),
	}
}

// Path returns where a file lies on disk, downloading it if need be. The error is fs.ErrNotExist if the
// repository has no such file. Both answers are cached, so asking again makes no network call.
func (r *Repository) Path(ctx context.Context, file string) (string, error) {
	if !filepath.IsLocal(file) {
		return "", fmt.Errorf("%s lies outside the repository", file)
	}
	if path, err := r.cached(file); !errors.Is(err, errNotCached) {
		return path, err
	}
	lock, err := r.lock(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if path, err := r.cached(file); !errors.Is(err, errNotCached) {
		return path, err // another process fetched it meanwhile
	}
	if err := r.download(ctx, file); err != nil {
		return "", fmt.Errorf("%s of %s: %w", file, r.name, err)
	}
	return r.cached(file)
}

var errNotCached = errors.New("not cached")

func (r *Repository) cached(file string) (string, error) {
	commit := r.commit()
	if commit == "" {
		return "", errNotCached
	}
	path := filepath.Join(r.dir, "snapshots", commit, file)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if _, err := os.Stat(filepath.Join(r.dir, ".no_exist", commit, file)); err == nil {
		return "", fmt.Errorf("%s of %s: %w", file, r.name, fs.ErrNotExist)
	}
	return "", errNotCached
}

// commit is the cached commit of main, or "".
func (r *Repository) commit() string {
	ref, _ := os.ReadFile(filepath.Join(r.dir, "refs", "main"))
	return commitName.FindString(string(ref))
}

// lock keeps other downloads of the repository out until the file is closed, or its process dies.
func (r *Repository) lock(ctx context.Context) (*os.File, error) {
	file, err := create(r.lockPath)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) || ctx.Err() != nil {
			return nil, errors.Join(cmp.Or(ctx.Err(), err), file.Close())
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// create makes an empty file, and the folders above it.
func create(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	return os.Create(path)
}
