package search

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
	"github.com/google/renameio/v2"
	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/internal/index"
	"rankloop/models"
)

// errChanged says that a cached file is no longer what was verified.
var errChanged = errors.New("the cached index file has changed on disk")

// file is one index, verified and mapped for as long as it has holders.
type file struct {
	path    string
	holders atomic.Int64
	cancel  context.CancelFunc
	// loaded closes once err, or all that follows it, is set.
	loaded chan struct{}
	err    error

	origin   origin
	index    *index.Index
	handle   *os.File
	verified os.FileInfo
	mapping  mmap.MMap

	learned learned
}

// origin is what an index was compiled from, by its run's own row and not by any pointer.
type origin struct {
	WorkspaceID, CollectionID int64
	Version                   int
}

func (f *file) load(ctx context.Context, db *gorm.DB, stored blob.File) error {
	err := models.Touched(db.WithContext(ctx).Raw(`
		SELECT c.workspace_id, r.collection_id, r.version
		FROM blobs b JOIN runs r ON r.id = b.run_id JOIN collections c ON c.id = r.collection_id
		WHERE b.id = ?`, stored.ID).Scan(&f.origin), blob.ErrGone)
	if err == nil && f.open(stored) != nil {
		if err = f.download(ctx, db, stored); err == nil {
			err = f.open(stored)
		}
	}
	if ctx.Err() != nil || errors.Is(err, os.ErrNotExist) {
		return blob.ErrGone // purged meanwhile
	}
	if err != nil {
		return err
	}
	if f.mapping, err = mmap.Map(f.handle, mmap.RDONLY, 0); err != nil {
		return err
	}
	return f.read(func() (err error) {
		f.index, err = index.Open(f.mapping)
		return err
	})
}

// read runs what reads the mapping, and fails with errChanged if the file was written to meanwhile.
// Reading past the end of a file that has been cut short would otherwise end the process.
func (f *file) read(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if !f.intact() {
			_, err = recover(), errChanged
		}
	}()
	return use()
}

// open takes the copy on disk, if it has the stored file's digest. It reads
// rather than maps, so that checking a large index does not make it resident.
func (f *file) open(stored blob.File) error {
	handle, err := os.Open(f.path)
	if err != nil {
		return err
	}
	sum := sha256.New()
	if f.verified, err = handle.Stat(); err == nil {
		_, err = io.Copy(sum, handle)
	}
	if err == nil && !bytes.Equal(sum.Sum(nil), stored.SHA256) {
		err = errChanged
	}
	if err != nil {
		return errors.Join(err, handle.Close())
	}
	f.handle = handle
	return nil
}

func (f *file) download(ctx context.Context, db *gorm.DB, stored blob.File) error {
	dir := filepath.Dir(f.path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(f.path, renameio.WithTempDir(dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	if err := blob.Copy(ctx, db, pending, stored); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}

// intact reports whether nothing has written to the file since it was verified.
func (f *file) intact() bool {
	now, err := f.handle.Stat()
	return err == nil && now.Size() == f.verified.Size() && now.ModTime().Equal(f.verified.ModTime())
}

func (f *file) release() {
	if f.holders.Add(-1) > 0 {
		return
	}
	if f.mapping != nil {
		_ = f.mapping.Unmap()
	}
	if f.handle != nil {
		_ = f.handle.Close()
	}
}
