package rankloop

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// The server's limits on reporting.
const (
	MaxBatchEvents = 50
	MaxBatchBytes  = 1<<20 - len(`{"events":[]}`) - MaxBatchEvents // of the encoded events alone

	maxResults     = 20
	maxQueryBytes  = 8 << 10
	maxResultBytes = 32 << 10
	maxTextBytes   = 128 << 10
)

// Event is one search, with the results that were shown.
type Event struct {
	// EventID makes sending it again safe. If it is empty, the client draws one,
	// and sets OccurredAt unless that is set.
	EventID  string        `json:"event_id"`
	Model    string        `json:"model"`
	Query    string        `json:"query"`
	Results  []Result      `json:"results"`
	Metadata EventMetadata `json:"metadata,omitzero"`
}

// EventMetadata is optional, as is each field.
type EventMetadata struct {
	OccurredAt    time.Time `json:"occurred_at,omitzero"`
	ModelRevision int       `json:"model_revision,omitzero"`
	SearchTarget  string    `json:"search_target,omitzero"`
}

// Result is one result of an event.
type Result struct {
	// Rank counts from 1. Zero stands for the result's place in the list.
	Rank     int            `json:"rank"`
	Text     string         `json:"text"`
	Metadata ResultMetadata `json:"metadata,omitzero"`
}

// ResultMetadata is optional, as is each field.
type ResultMetadata struct {
	Score      *float64 `json:"score,omitzero"`
	ExternalID string   `json:"external_id,omitzero"`
	Title      string   `json:"title,omitzero"`
	SourceURI  string   `json:"source_uri,omitzero"`
}

// Receipt says that an event is stored. Created is false for a replay.
type Receipt struct {
	EventID    string    `json:"event_id"`
	State      string    `json:"state"`
	Revision   int       `json:"revision"`
	ReceivedAt time.Time `json:"received_at"`
	Created    bool      `json:"created"`
}

var errNotUTF8 = errors.New("the event holds text that is not UTF-8")

// encode fills in the id and the ranks.
func (e Event) encode() ([]byte, error) {
	if e.EventID == "" {
		e.EventID = rand.Text()
		// With the caller's own id, a time of ours would turn a replay into a conflict.
		if e.Metadata.OccurredAt.IsZero() {
			e.Metadata.OccurredAt = time.Now()
		}
	}
	// encoding/json would put U+FFFD in the place of a bad byte.
	valid := utf8.ValidString(e.Query)
	e.Results = slices.Clone(e.Results)
	for i, r := range e.Results {
		if r.Rank == 0 {
			e.Results[i].Rank = i + 1
		}
		for _, text := range [...]string{r.Text, r.Metadata.ExternalID, r.Metadata.Title, r.Metadata.SourceURI} {
			valid = valid && utf8.ValidString(text)
		}
	}
	if !valid {
		return nil, errNotUTF8
	}
	return encode(e)
}

// plausible screens out what ordinary traffic brings and the server refuses,
// since each refusal costs one of a minute's few requests.
func (e Event) plausible() bool {
	fits := func(text string, limit int) bool {
		return len(text) <= limit && strings.TrimSpace(text) != "" && !strings.Contains(text, "\x00")
	}
	total := len(e.Query)
	for _, result := range e.Results {
		if !fits(result.Text, maxResultBytes) {
			return false
		}
		total += len(result.Text)
	}
	return len(e.Results) > 0 && total <= maxTextBytes && fits(e.Query, maxQueryBytes)
}
