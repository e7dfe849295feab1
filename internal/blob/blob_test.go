package blob_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"gorm.io/gorm"

	"rankloop/internal/blob"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func TestAFileComesBackWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Account().Publish([]testbed.M{{"id": "a", "text": "a run to own the files"}})
	run := c.Get(c.Path).String("retrievalIndex.runId")
	write := func(size int) (blob.File, []byte) {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data)
		file, err := blob.Write(run, func(write func(*gorm.DB) error) error { return bed.DB.Transaction(write) }, func(w io.Writer) error {
			for part := range slices.Chunk(data, 700_001) {
				if _, err := w.Write(part); err != nil {
					return err
				}
			}
			return nil
		})
		stores.Must(t, err)
		return file, data
	}
	for _, size := range []int{0, 1, 1 << 20, 2<<20 + 1} {
		file, want := write(size)
		var got bytes.Buffer
		if stores.Must(t, blob.Copy(t.Context(), bed.DB, &got, file)); !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%d bytes came back changed", size)
		}
	}
	for damage, piece := range map[string]int{
		"UPDATE blob_pieces SET data = data || 'x' WHERE number = 1 AND blob_id = ?": 1,
		"DELETE FROM blob_pieces WHERE number = 0 AND blob_id = ?":                   0,
		"UPDATE blob_pieces SET data = '', checksum = 0 WHERE blob_id = ?":           -1,
	} {
		file, _ := write(1<<20 + 1)
		stores.Must(t, bed.DB.Exec(damage, file.ID).Error)
		err := blob.Copy(t.Context(), bed.DB, io.Discard, file)
		if corrupt, ok := errors.AsType[*blob.CorruptError](err); !ok || corrupt.Piece != piece {
			t.Errorf("after %s: %v", damage, err)
		}
	}
	file, _ := write(1)
	_, err := blob.DeleteOf(bed.DB, run)
	stores.Must(t, err)
	if err := blob.Copy(t.Context(), bed.DB, io.Discard, file); !errors.Is(err, blob.ErrGone) {
		t.Errorf("a deleted file gave %v", err)
	}
}
