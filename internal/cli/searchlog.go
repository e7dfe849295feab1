package cli

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	rankloop "rankloop/clients/go"
	"rankloop/internal/table"
)

// A loggedSearch is one line of a search log: an event, or why it is none.
type loggedSearch struct {
	line  int
	event []byte
	// model tells apart the model revisions that events name.
	model string
	fault error
}

// readSearchLog reads JSON Lines. A bad line is yielded with its fault, and
// only an error of the file itself ends the sequence.
func readSearchLog(r io.Reader, model string) iter.Seq2[loggedSearch, error] {
	return func(yield func(loggedSearch, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, table.MaxRecordBytes)
		log := searchLog{model: model, repeats: map[[12]byte]int{}}
		number := 0
		for lines.Scan() {
			number++
			// Files that were joined have a byte order mark at each seam.
			text := bytes.Trim(lines.Bytes(), " \t\r\x1a\uFEFF")
			if len(text) == 0 {
				continue
			}
			search := log.read(text)
			if search.line = number; !yield(search, nil) {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(loggedSearch{}, fmt.Errorf("line %d is over %d MiB: the file must have one search on each line", number+1, table.MaxRecordBytes>>20))
		} else if err != nil {
			yield(loggedSearch{}, err)
		}
	}
}

type searchLog struct {
	model string
	// repeats counts the lines with no id, by content.
	repeats map[[12]byte]int
}

// read fills in what a log may leave out, and leaves judging to the server.
func (l *searchLog) read(text []byte) loggedSearch {
	var event map[string]any
	if json.Unmarshal(text, &event) != nil || event == nil {
		return loggedSearch{fault: errors.New("the line is not one whole JSON object in UTF-8; JSON Lines has one on each line, with no brackets or commas around them")}
	}
	dropNulls(event)
	results, _ := event["results"].([]any)
	for i, result := range results {
		if text, ok := result.(string); ok {
			results[i] = map[string]any{"text": text}
		}
		if fields, ok := results[i].(map[string]any); ok && fields["rank"] == nil {
			fields["rank"] = i + 1
		}
	}
	metadata, _ := event["metadata"].(map[string]any)
	if when, ok := metadata["occurred_at"].(string); ok {
		metadata["occurred_at"] = rfc3339(when)
	}
	if event["model"] == nil {
		event["model"] = l.model
	}
	if event["event_id"] == nil {
		// The same on every run, and as the log grows. A search that was
		// repeated stays as many events, since reviewers sort by frequency.
		content, _ := json.Marshal(event, json.Deterministic(true))
		// The server stores text as NFC, so another spelling of an accent is the same search.
		sum := sha256.Sum256(norm.NFC.Bytes(content))
		digest := [12]byte(sum[:])
		l.repeats[digest]++
		event["event_id"] = fmt.Sprintf("log-%x-%d", digest, l.repeats[digest])
	}
	encoded, err := json.Marshal(event, json.Deterministic(true))
	if len(encoded) > rankloop.MaxBatchBytes {
		err = errors.New("the search is over 1 MiB; its texts may hold 128 KiB together")
	}
	return loggedSearch{event: encoded, model: fmt.Sprint(event["model"], " ", metadata["model_revision"]), fault: err}
}

// rfc3339 respells a time as loggers and databases write it. One with no zone is
// ambiguous, and is left for the server to refuse.
func rfc3339(text string) string {
	for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z0700"} {
		if t, err := time.Parse("2006-01-02 15:04:05"+zone, strings.Replace(text, "T", " ", 1)); err == nil {
			return t.UTC().Format(time.RFC3339Nano)
		}
	}
	return text
}

// dropNulls omits what a log marks as absent, since the API refuses null.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, member any) bool {
			dropNulls(member)
			return member == nil
		})
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
