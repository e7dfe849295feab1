package wire

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"net/http"
	"slices"

	"rankloop/internal/fault"
)

const checkBytes = 8

// ErrCursor refuses a cursor that this list did not issue.
var ErrCursor = fault.New(http.StatusBadRequest, "invalid_cursor", "The cursor was not issued for this list with these filters. Start again without it.")

// Paging is the size of a page and where it starts.
type Paging struct {
	Limit  int
	Cursor string
}

// Paging reads limit and cursor. Cursors judges the latter.
func (q *Query) Paging() Paging {
	return Paging{Limit: q.Int("limit", 25, 1, 100), Cursor: q.values.Get("cursor")}
}

// Cursors issues and reads the cursors of one list, which is in descending order of some integers.
type Cursors struct{ list string }

// CursorsFor binds cursors to a list's name and filters.
func CursorsFor(filters ...any) Cursors { return Cursors{fmt.Sprintf("%#v", filters)} }

// The check catches mix-ups. It is no secret, since a position grants nothing.
func (c Cursors) check(position []byte) []byte {
	sum := sha256.Sum256(append([]byte(c.list), position...))
	return sum[:checkBytes]
}

// At is the cursor of the page that follows a position.
func (c Cursors) At(position ...int64) *string {
	raw, _ := binary.Append(nil, binary.BigEndian, position)
	return new(base64.RawURLEncoding.EncodeToString(append(raw, c.check(raw)...)))
}

// Read gives a cursor's position of that many integers. No cursor is the position before all rows.
func (c Cursors) Read(cursor string, integers int) ([]int64, error) {
	position := slices.Repeat([]int64{math.MaxInt64}, integers)
	if cursor == "" {
		return position, nil
	}
	raw, err := base64.RawURLEncoding.DecodeString(cursor)
	if size := binary.Size(position); err != nil || len(raw) != size+checkBytes || !bytes.Equal(raw[size:], c.check(raw[:size])) {
		return nil, ErrCursor
	}
	_, err = binary.Decode(raw, binary.BigEndian, position)
	return position, err
}
