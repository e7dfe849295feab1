package handlers

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"rankloop/internal/fault"
	"rankloop/internal/table"
	"rankloop/internal/wire"
)

const (
	jsonType      = "application/json"
	jsonLinesType = "application/x-ndjson"
	csvType       = "text/csv"
	formType      = "multipart/form-data"

	// smallBody is the limit of a request that carries no more than settings.
	smallBody = 64 << 10
	// bodySilence is how long a client may send nothing in the middle of a body.
	bodySilence = 10 * time.Second
	// bodyRate, in bytes a second, is the slowest that a body may arrive after that much grace.
	bodyRate = 16 << 10
)

var (
	errTooLarge  = fault.New(http.StatusRequestEntityTooLarge, "payload_too_large", "")
	errMediaType = fault.New(http.StatusUnsupportedMediaType, "unsupported_media_type", "")
	errBodyCut   = fault.New(http.StatusBadRequest, "invalid_request", "The body ended early or arrived too slowly.")
)

// cleanParams replaces what Postgres cannot hold in a path, so that it simply matches nothing.
func cleanParams(c *gin.Context) {
	for i, param := range c.Params {
		c.Params[i].Value = strings.ReplaceAll(strings.ToValidUTF8(param.Value, "\uFFFD"), "\x00", "\uFFFD")
	}
}

// pathID is a number in the path, or 0, which no row has.
func pathID(c *gin.Context, name string) int64 {
	id, err := strconv.ParseInt(c.Param(name), 10, 64)
	if err != nil {
		return 0
	}
	return id
}

// readPage reads where a list goes on, and how many of its rows are wanted.
func readPage(c *gin.Context, usual int) (cursor string, limit int, err error) {
	q := wire.ReadQuery(c.Request.URL.RawQuery)
	cursor, limit = q.String("cursor", 64), q.Int("limit", usual, 1, 100)
	return cursor, limit, q.Err()
}

// mediaType returns the request's, if the body is not compressed and it is one of those accepted, or another name of an accepted table format.
func mediaType(c *gin.Context, accepted ...string) (string, error) {
	sent, _, err := mime.ParseMediaType(c.GetHeader("Content-Type"))
	encoding := c.GetHeader("Content-Encoding")
	known := slices.ContainsFunc(accepted, func(name string) bool {
		format, isTable := table.FormatOfMediaType(name)
		sentFormat, _ := table.FormatOfMediaType(sent)
		return name == sent || isTable && format == sentFormat
	})
	if err != nil || !known || (encoding != "" && !strings.EqualFold(encoding, "identity")) {
		return "", errMediaType.Saying("Send Content-Type: " + strings.Join(accepted, " or ") + ", uncompressed.")
	}
	return sent, nil
}

// boundary is what parts the fields of a multipart form.
func boundary(c *gin.Context) string {
	_, parameters, _ := mime.ParseMediaType(c.GetHeader("Content-Type"))
	return parameters["boundary"]
}

// body streams at most limit bytes. Its errors are faults.
func body(c *gin.Context, limit int64) io.Reader {
	return &bodyReader{request: c.Request, control: http.NewResponseController(c.Writer), limit: limit, started: time.Now()}
}

type bodyReader struct {
	request     *http.Request
	control     *http.ResponseController
	limit, read int64
	started     time.Time
}

func (r *bodyReader) Read(p []byte) (int, error) {
	if r.request.ContentLength > r.limit {
		return 0, tooLarge(r.limit)
	}
	earned := time.Duration(r.read/bodyRate) * time.Second
	_ = r.control.SetReadDeadline(time.Now().Add(min(bodySilence, bodySilence+earned-time.Since(r.started))))
	n, err := r.request.Body.Read(p)
	r.read += int64(n)
	switch {
	case r.read > r.limit:
		return 0, tooLarge(r.limit)
	case errors.Is(err, io.EOF):
		// Left in place, the deadline would cancel a request that is still being answered.
		_ = r.control.SetReadDeadline(time.Time{})
		return n, io.EOF
	case err != nil:
		return n, errBodyCut
	}
	return n, nil
}

func tooLarge(limit int64) error {
	return errTooLarge.Saying("The body is over its limit of "+strconv.FormatInt(limit, 10)+" bytes.").With("limit", limit)
}

// decode reads a JSON body of at most limit bytes. No body at all stands for {}.
func decode(c *gin.Context, limit int64, into any) error {
	if c.Request.ContentLength == 0 {
		return nil
	}
	return decodeJSON(c, limit, into)
}

// decodeJSON is decode for a body that must be there.
func decodeJSON(c *gin.Context, limit int64, into any) error {
	if _, err := mediaType(c, jsonType); err != nil {
		return err
	}
	raw, err := readJSON(c, limit)
	if err != nil {
		return err
	}
	return wire.Decode(raw, into)
}
