package rankloop

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxErrorBytes leaves room for a refusal that lists every document to upload.
const maxErrorBytes = 64 << 20

// Error is a refusal by the server, in any of its envelopes, or by a proxy.
type Error struct {
	Status int
	// Code is the server's, "validation_error" for a list of Fields, and empty
	// if something else answered.
	Code    string
	Message string
	Fields  []FieldError
	// Indexes are the positions of the events at fault in a batch.
	Indexes []int
	// RetryAfter is zero unless the server named a wait.
	RetryAfter time.Duration
	// Body is the whole reply, which may say more.
	Body []byte

	limit int // a minute's allowance, in a 429
}

// FieldError is one fault in a request that was refused with 422.
type FieldError struct {
	Type string `json:"type"`
	// Loc leads to the field by names and positions: "body", "results", 0, "text".
	Loc []any  `json:"loc"`
	Msg string `json:"msg"`
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s (%s)", e.Message, strings.TrimSpace(strconv.Itoa(e.Status)+" "+e.Code))
}

func readError(response *http.Response) *Error {
	e := &Error{Status: response.StatusCode}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	}
	// A body that is cut short or is not JSON leaves the status to speak alone.
	e.Body, _ = io.ReadAll(io.LimitReader(response.Body, maxErrorBytes))
	var envelope struct{ Detail, Error json.RawMessage }
	_ = json.Unmarshal(e.Body, &envelope)
	if json.Unmarshal(envelope.Detail, &e.Fields) == nil {
		e.describeFields()
		return e
	}
	var detail struct {
		Code, Message string
		Index         *int
		Limit         int
	}
	for _, place := range [][]byte{e.Body, envelope.Detail, envelope.Error} {
		_ = json.Unmarshal(place, &detail)
	}
	e.Code, e.Message, e.limit = detail.Code, cmp.Or(detail.Message, http.StatusText(e.Status)), detail.Limit
	if detail.Index != nil {
		e.Indexes = []int{*detail.Index}
	}
	return e
}

func (e *Error) describeFields() {
	faults := make([]string, len(e.Fields))
	for i, field := range e.Fields {
		steps := make([]string, len(field.Loc))
		for j, step := range field.Loc {
			steps[j] = fmt.Sprint(step)
		}
		faults[i] = strings.Join(steps, ".") + ": " + field.Msg
		if len(steps) > 2 && steps[1] == "events" {
			if index, err := strconv.Atoi(steps[2]); err == nil && !slices.Contains(e.Indexes, index) {
				e.Indexes = append(e.Indexes, index)
			}
		}
	}
	e.Code, e.Message = "validation_error", strings.Join(faults, "; ")
}
