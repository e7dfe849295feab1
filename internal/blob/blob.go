// Package blob keeps a run's index file in Postgres, in checksummed pieces.
package blob

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"

	"gorm.io/gorm"

	"rankloop/models"
)

const pieceBytes = 1 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// ErrGone says that a blob was deleted, as happens when the pointer has moved on.
var ErrGone = errors.New("the stored file no longer exists")

// CorruptError says that a stored file is not what was written.
type CorruptError struct {
	Blob int64
	// Piece is the one that is missing or damaged, or -1 if only the whole is wrong.
	Piece int
}

func (e *CorruptError) Error() string {
	return fmt.Sprintf("stored file %d is damaged at piece %d", e.Blob, e.Piece)
}

// File names a whole blob. An id is never used again.
type File struct {
	ID     int64
	Size   int64
	SHA256 []byte
}

// Find gives the zero File if there is no whole one with that id.
func Find(db *gorm.DB, id int64) (file File, err error) {
	err = db.Raw(`SELECT id, size, sha256 FROM blobs WHERE id = ? AND sha256 IS NOT NULL`, id).Scan(&file).Error
	return file, err
}

// Copy streams a file to w and checks each piece and the whole. It fails with
// a *CorruptError or ErrGone, and holds a connection for one piece at a time.
func Copy(ctx context.Context, db *gorm.DB, w io.Writer, file File) error {
	db = db.WithContext(ctx)
	whole := sha256.New()
	var data []byte
	for number := 0; int64(number)*pieceBytes < file.Size; number++ {
		exists, checksum := false, int64(0)
		err := models.EachOfSet(db, func(rows *sql.Rows) error {
			var raw sql.RawBytes
			err := rows.Scan(&checksum, &raw)
			exists, data = true, append(data[:0], raw...)
			return err
		}, `SELECT coalesce(p.checksum, -1), p.data FROM blobs b
			LEFT JOIN blob_pieces p ON p.blob_id = b.id AND p.number = $2 WHERE b.id = $1`, file.ID, number)
		switch {
		case err != nil:
			return err
		case !exists:
			return ErrGone
		case checksum != int64(crc32.Checksum(data, castagnoli)):
			return &CorruptError{Blob: file.ID, Piece: number}
		}
		whole.Write(data)
		if _, err := w.Write(data); err != nil {
			return err
		}
	}
	if !bytes.Equal(whole.Sum(nil), file.SHA256) {
		return &CorruptError{Blob: file.ID, Piece: -1}
	}
	return nil
}

// Transact runs a write in a transaction, and may refuse it.
type Transact func(write func(tx *gorm.DB) error) error

// Write stores what produce writes as a file of the run, one transaction a piece.
// If it fails, the pieces stay until DeleteOf.
func Write(runID string, transact Transact, produce func(io.Writer) error) (File, error) {
	w := &writer{transact: transact, whole: sha256.New(), piece: make([]byte, 0, pieceBytes)}
	err := transact(func(tx *gorm.DB) error {
		return tx.Raw(`INSERT INTO blobs (run_id) VALUES (?) RETURNING id`, runID).Scan(&w.file.ID).Error
	})
	if err != nil {
		return File{}, err
	}
	if err := produce(w); err != nil {
		return File{}, err
	}
	if err := w.flush(); err != nil {
		return File{}, err
	}
	w.file.SHA256 = w.whole.Sum(nil)
	return w.file, transact(func(tx *gorm.DB) error {
		return models.Touched(tx.Exec(`UPDATE blobs SET size = ?, sha256 = ? WHERE id = ?`, w.file.Size, w.file.SHA256, w.file.ID), ErrGone)
	})
}

// DeleteOf deletes a run's files, whole or not, and returns their number.
func DeleteOf(tx *gorm.DB, runID string) (int64, error) {
	deleted := tx.Exec(`DELETE FROM blobs WHERE run_id = ?`, runID)
	return deleted.RowsAffected, deleted.Error
}

type writer struct {
	transact Transact
	file     File
	whole    hash.Hash
	piece    []byte
}

func (w *writer) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		n := min(len(rest), pieceBytes-len(w.piece))
		w.piece, rest = append(w.piece, rest[:n]...), rest[n:]
		if len(w.piece) == pieceBytes {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (w *writer) flush() error {
	if len(w.piece) == 0 {
		return nil
	}
	err := w.transact(func(tx *gorm.DB) error {
		// The commit that marks the file whole waits for the disk, and with it for every piece.
		if err := tx.Exec(`SET LOCAL synchronous_commit = off`).Error; err != nil {
			return err
		}
		_, err := models.ExecSet(tx, `INSERT INTO blob_pieces VALUES ($1, $2, $3, $4)`,
			w.file.ID, w.file.Size/pieceBytes, int64(crc32.Checksum(w.piece, castagnoli)), w.piece)
		return err
	})
	w.whole.Write(w.piece)
	w.file.Size += int64(len(w.piece))
	w.piece = w.piece[:0]
	return err
}
