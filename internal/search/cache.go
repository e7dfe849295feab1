package search

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/blob"
)

// abandoned is how long a partial download may go unwritten before it counts as a dead process's.
const abandoned = 10 * time.Second

// cache keeps index files on this machine's disk, mapped. Any of them may be lost at any time.
type cache struct {
	db  *gorm.DB
	dir string

	mu    sync.Mutex
	files map[string]*file // by name
}

// fileName holds the digest too, as ids start again in a new database.
func fileName(stored blob.File) string { return fmt.Sprintf("%d-%x.index", stored.ID, stored.SHA256) }

// acquire returns a file, to be released. All who ask for it meanwhile share one download.
func (c *cache) acquire(ctx context.Context, stored blob.File) (*file, error) {
	f := c.hold(stored)
	select {
	case <-f.loaded:
	case <-ctx.Done():
		f.release()
		return nil, ctx.Err()
	}
	if f.err != nil {
		f.release()
		return nil, f.err
	}
	return f, nil
}

func (c *cache) hold(stored blob.File) *file {
	name := fileName(stored)
	c.mu.Lock()
	defer c.mu.Unlock()
	f, ok := c.files[name]
	if !ok {
		// The download outlives the request that began it, and ends if the file is dropped.
		ctx, cancel := context.WithCancel(context.Background())
		f = &file{path: filepath.Join(c.dir, name), loaded: make(chan struct{}), cancel: cancel}
		f.holders.Add(2) // the cache and the download
		c.files[name] = f
		go func() {
			defer f.release()
			defer close(f.loaded)
			if f.err = f.load(ctx, c.db, stored); f.err != nil {
				c.drop(f)
			}
		}()
	}
	f.holders.Add(1)
	return f
}

// drop forgets a file. Searches that hold it keep their mapping.
func (c *cache) drop(f *file) {
	name := filepath.Base(f.path)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.files[name] == f {
		delete(c.files, name)
		f.cancel()
		f.release()
	}
}

// held lists the files in memory.
func (c *cache) held() (all []*file) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range c.files {
		all = append(all, f)
	}
	return all
}

// purge removes every file but those that alive names, and returns how many left the disk.
func (c *cache) purge(alive func() (map[string]bool, error)) (int, error) {
	// Looking before asking keeps a file that is built in between from seeming dead.
	held := c.held()
	entries, err := os.ReadDir(c.dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return 0, err
	}
	keep, err := alive()
	if err != nil {
		return 0, err
	}
	for _, f := range held {
		if !keep[filepath.Base(f.path)] {
			c.drop(f)
		}
	}
	purged := 0
	for _, entry := range entries {
		info, err := entry.Info()
		partial := strings.HasPrefix(entry.Name(), ".")
		if err != nil || keep[entry.Name()] || (partial && time.Since(info.ModTime()) < abandoned) {
			continue
		}
		if err := os.Remove(filepath.Join(c.dir, entry.Name())); err == nil {
			purged++
		} else if !errors.Is(err, os.ErrNotExist) {
			slog.Error("a dead index file cannot be removed", "error", err)
		}
	}
	return purged, nil
}
