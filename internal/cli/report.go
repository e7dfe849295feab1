package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	rankloop "rankloop/clients/go"
)

type reportCommand struct {
	inDataset
	File  string `arg:"" help:"A search log in JSON Lines, or - for standard input."`
	Model string `default:"default" placeholder:"SLUG" help:"The model of the lines that name none. Default: default."`
}

func (*reportCommand) Help() string {
	return `Each line is one search: {"query": "…", "results": [{"text": "…"}, …]}, with any other field of an event. It keeps to the dataset's limits, names each line that is refused, and is safe to run again.

Examples:

    rankloop report searches.jsonl
    zcat searches.jsonl.gz | rankloop report -`
}

type refusedLine struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// A backfill sends a log's searches, and keeps the score.
type backfill struct {
	Created  int           `json:"created"`
	Replayed int           `json:"replayed"`
	Refused  []refusedLine `json:"refused"`
	// StoppedAt is the first line that was not dealt with, if there is one.
	StoppedAt int `json:"stopped_at_line,omitzero"`

	dataset *rankloop.Dataset
	file    *input
	// unknownModels spares a request, of a minute's few, for each further line.
	unknownModels map[string]string
}

func (c *reportCommand) Run(ctx context.Context, s *session) error {
	file, err := s.open(c.File, "Reporting")
	if err != nil {
		return err
	}
	defer file.close()
	dataset, err := c.dataset(ctx, s)
	if err != nil {
		return err
	}
	b := &backfill{dataset: dataset, file: file, unknownModels: map[string]string{}}
	err = b.run(ctx, file, c.Model)
	file.bar.clear()
	slices.SortFunc(b.Refused, func(x, y refusedLine) int { return x.Line - y.Line })
	for _, refused := range b.Refused {
		s.note("line %d: %s", refused.Line, oneLine(refused.Reason))
	}
	if err == nil && b.Created+b.Replayed+len(b.Refused) == 0 {
		s.note("The log is empty.")
	}
	shown := s.show(b, "%d new, %d reported before, %d refused.", b.Created, b.Replayed, len(b.Refused))
	if err == nil && len(b.Refused) > 0 {
		err = fmt.Errorf("refused %s: mend and run this again, which stores nothing twice", count(len(b.Refused), "line"))
	}
	return cmp.Or(err, shown)
}

func (b *backfill) run(ctx context.Context, file io.Reader, model string) error {
	var batch []loggedSearch
	size := 0
	for search, err := range readSearchLog(file, model) {
		switch {
		case err != nil:
			return cmp.Or(b.send(ctx, batch), err)
		case search.fault != nil:
			b.refuse(search, search.fault.Error())
			continue
		case len(batch) == rankloop.MaxBatchEvents || size+len(search.event) > rankloop.MaxBatchBytes:
			if err := b.send(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
		batch, size = append(batch, search), size+len(search.event)
	}
	return b.send(ctx, batch)
}

func (b *backfill) refuse(search loggedSearch, reason string) {
	b.Refused = append(b.Refused, refusedLine{search.line, reason})
}

// send stores a batch but for its bad events. A batch is all or nothing, so it
// goes again without each one that the server names.
func (b *backfill) send(ctx context.Context, batch []loggedSearch) error {
	for waited := false; ; {
		batch = slices.DeleteFunc(batch, func(search loggedSearch) bool {
			reason, unknown := b.unknownModels[search.model]
			if unknown {
				b.refuse(search, reason)
			}
			return unknown
		})
		if len(batch) == 0 {
			return nil
		}
		err := b.post(ctx, batch)
		if err == nil {
			return nil
		}
		e := refusal(err)
		throttled, full := e.Code == "retrieval_ingest_rate_limited", e.Code == "retrieval_dataset_quota_exceeded"
		switch {
		case throttled && (!waited || len(batch) == 1):
			waited = true
			err = b.wait(ctx, e.RetryAfter)
		case (throttled || full || e.Status == http.StatusRequestEntityTooLarge && len(e.Indexes) == 0) && len(batch) > 1:
			// More than a whole minute, the room that is left, or a proxy allows.
			if err := b.send(ctx, batch[:len(batch)/2]); err != nil {
				return err
			}
			batch, waited, err = batch[len(batch)/2:], false, nil
		case full:
			err = errors.New("the dataset is full: erase old events, or have an operator raise its limit")
		case len(e.Indexes) > 0:
			batch, err = b.without(batch, e)
		}
		if err != nil {
			b.StoppedAt = batch[0].line
			return fmt.Errorf("stopped at line %d: %w", b.StoppedAt, err)
		}
	}
}

func (b *backfill) post(ctx context.Context, batch []loggedSearch) error {
	events := make([]json.RawMessage, len(batch))
	for i, search := range batch {
		events[i] = search.event
	}
	return patiently(ctx, func() error {
		receipts, err := b.dataset.ReportJSON(ctx, events)
		for _, receipt := range receipts {
			if receipt.Created {
				b.Created++
			} else {
				b.Replayed++
			}
		}
		return err
	})
}

// without refuses the events that e names.
func (b *backfill) without(batch []loggedSearch, e *rankloop.Error) ([]loggedSearch, error) {
	var kept []loggedSearch
	for i, search := range batch {
		if !slices.Contains(e.Indexes, i) {
			kept = append(kept, search)
			continue
		}
		var faults []string
		for _, field := range e.Fields {
			// "body", "events", the index, and then the way into the event.
			if len(field.Loc) > 2 && field.Loc[2] == float64(i) {
				faults = append(faults, strings.ReplaceAll(strings.TrimSpace(fmt.Sprintln(field.Loc[3:]...)), " ", ".")+": "+field.Msg)
			}
		}
		b.refuse(search, cmp.Or(strings.Join(faults, " "), e.Message))
		if e.Code == "retrieval_model_not_found" {
			b.unknownModels[search.model] = e.Message
		}
	}
	if len(kept) == len(batch) {
		return batch, e
	}
	return kept, nil
}

func (b *backfill) wait(ctx context.Context, pause time.Duration) error {
	for end := time.Now().Add(max(pause, time.Second)); time.Now().Before(end); {
		b.file.progress(fmt.Sprintf("%d sent; at the dataset's limit for this minute, %s to go", b.Created+b.Replayed, time.Until(end).Round(time.Second)))
		if err := sleep(ctx, min(time.Until(end), time.Second)); err != nil {
			return err
		}
	}
	return nil
}
