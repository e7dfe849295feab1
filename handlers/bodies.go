package handlers

import (
	"bytes"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"rankloop/internal/access"
	"rankloop/internal/admission"
	"rankloop/internal/fault"
)

const (
	// bodyMemory is the bytes that all bodies may take at once, read and decoded. Uploads stream, and have a cap of their own.
	bodyMemory = 512 << 20
	// valueBytes is about the most that one value of a list decodes into, however short its JSON.
	valueBytes = 384
	// maxValues is well above what the longest manifest needs.
	maxValues = 4 << 20

	holdingKey = "holding"
)

// holding is one request's part of bodyMemory. Callers without credentials share workspace 0.
type holding struct {
	capacity           *admission.Capacity
	workspaceID, bytes int64
}

// limitBodies bounds the memory and the time that bodies take.
func limitBodies() gin.HandlerFunc {
	capacity := admission.New(bodyMemory)
	return func(c *gin.Context) {
		if c.Request.ContentLength != 0 {
			// net/http waits for a body that no handler has read before it sends the answer.
			_ = http.NewResponseController(c.Writer).SetReadDeadline(time.Now().Add(bodySilence))
		}
		held := &holding{capacity: capacity}
		defer func() { capacity.Return(held.workspaceID, held.bytes) }()
		c.Set(holdingKey, held)
		c.Next()
	}
}

func holdingOf(c *gin.Context) *holding { return c.MustGet(holdingKey).(*holding) }

// ownBody counts a request's body toward its caller's workspace.
func ownBody(handle handler) handler {
	return func(c *gin.Context, caller access.Caller) error {
		holdingOf(c).workspaceID = caller.WorkspaceID
		return handle(c, caller)
	}
}

func (h *holding) take(n int64) error {
	if !h.capacity.Take(h.workspaceID, n) {
		return fault.ErrOverloaded
	}
	h.bytes += n
	return nil
}

// readWhole reads a body of at most limit bytes, and holds room for it until the request ends.
func readWhole(c *gin.Context, limit int64) ([]byte, error) {
	length := c.Request.ContentLength
	if length > limit {
		return nil, tooLarge(limit)
	}
	room := length
	if length < 0 {
		room = limit
	}
	if err := holdingOf(c).take(room); err != nil {
		return nil, err
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(length, 0)+bytes.MinRead))
	_, err := buffer.ReadFrom(body(c, limit))
	return buffer.Bytes(), err
}

// readJSON is readWhole, with room for what the body will decode into as well.
func readJSON(c *gin.Context, limit int64) ([]byte, error) {
	raw, err := readWhole(c, limit)
	if err != nil {
		return nil, err
	}
	values := bytes.Count(raw, []byte(","))
	if values > maxValues {
		return nil, errTooLarge.Saying("The body has too many values.").With("limit", maxValues)
	}
	// The ceiling lets the largest body that is allowed through.
	return raw, holdingOf(c).take(min(int64(len(raw)+values*valueBytes), bodyMemory/4))
}
