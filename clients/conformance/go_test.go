package conformance

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	rankloop "rankloop/clients/go"
)

type goDriver struct {
	t        *testing.T
	client   *rankloop.Client
	dataset  *rankloop.Dataset
	reporter *rankloop.Reporter
}

// arguments are those of every command but search.
type arguments struct {
	rankloop.Review
	Do, URL, Owner, Project, ID, Spoil, View, Q, Method, Path, Text string

	Event          rankloop.Event
	Body           any
	APIKey         string    `json:"api_key"`
	DatasetID      int64     `json:"dataset_id"`
	ContentType    string    `json:"content_type"`
	ReceivedAfter  time.Time `json:"received_after"`
	ReceivedBefore time.Time `json:"received_before"`
	IntervalMs     int       `json:"interval_ms"`
	TimeoutMs      int       `json:"timeout_ms"`
	MaxQueueEvents int       `json:"max_queue_events"`
	MaxQueueBytes  int       `json:"max_queue_bytes"`
	MaxRepeats     int       `json:"max_repeats"`
	SampleRate     float64   `json:"sample_rate"`
}

func newGoDriver(t *testing.T) driver {
	d := &goDriver{t: t}
	t.Cleanup(d.exit)
	return d
}

func (d *goDriver) exit() {
	if d.reporter != nil {
		d.reporter.Close(d.t.Context())
	}
}

func (d *goDriver) call(command object) any {
	answer, err := d.perform(d.t.Context(), command)
	if refusal, ok := errors.AsType[*rankloop.Error](err); ok {
		answer = object{"error": object{"status": refusal.Status, "code": refusal.Code, "indexes": refusal.Indexes, "retry_after": refusal.RetryAfter.Seconds()}}
	} else if err != nil {
		d.t.Fatal(err)
	}
	return convert[any](d.t, answer)
}

func (d *goDriver) perform(ctx context.Context, command object) (answer any, err error) {
	switch a := convert[arguments](d.t, command); a.Do {
	case "connect":
		d.client = rankloop.New(a.URL, a.APIKey)
		d.dataset = d.client.Dataset(a.Owner, a.Project, a.DatasetID)
	case "open":
		d.reporter = d.dataset.Reporter(rankloop.ReporterOptions{
			Interval: time.Duration(a.IntervalMs) * time.Millisecond, MaxQueueEvents: a.MaxQueueEvents, MaxQueueBytes: a.MaxQueueBytes,
			SampleRate: a.SampleRate, MaxRepeats: a.MaxRepeats, Logger: slog.New(slog.NewTextHandler(d.t.Output(), nil)),
		})
	case "report":
		return d.report(a.Event, a.Spoil), nil
	case "stats":
		return d.reporter.Stats(), nil
	case "close":
		ctx, cancel := context.WithTimeout(ctx, time.Duration(a.TimeoutMs)*time.Millisecond)
		defer cancel()
		return d.reporter.Close(ctx), nil
	case "report_now":
		return d.dataset.Report(ctx, a.Event)
	case "events":
		return d.events(ctx, rankloop.EventFilter{View: a.View, Q: a.Q, ReceivedAfter: a.ReceivedAfter, ReceivedBefore: a.ReceivedBefore})
	case "event":
		return d.dataset.Event(ctx, a.ID)
	case "promote":
		return d.dataset.Promote(ctx, a.ID, a.Review)
	case "skip":
		return d.dataset.Skip(ctx, a.ID, a.ExpectedRevision)
	case "unskip":
		return d.dataset.Unskip(ctx, a.ID, a.ExpectedRevision)
	case "search":
		return d.client.Collection("docs").Search(ctx, convert[rankloop.SearchRequest](d.t, command))
	case "request":
		err = d.client.Do(ctx, a.Method, a.Path, a.Body, &answer)
	case "stream":
		response, err := d.client.Stream(ctx, a.Method, a.Path, a.ContentType, strings.NewReader(a.Text))
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		return string(text), err
	default:
		err = errors.New("no such command: " + a.Do)
	}
	return answer, err
}

func (d *goDriver) report(event rankloop.Event, spoil string) bool {
	switch spoil {
	case "text":
		event.Results[0].Text = "cut \xed\xa0\xbd"
	case "score":
		event.Results[0].Metadata.Score = new(math.NaN())
	}
	defer clear(event.Results) // the reporter must hold a copy
	return d.reporter.Report(event)
}

func (d *goDriver) events(ctx context.Context, filter rankloop.EventFilter) ([]rankloop.EventSummary, error) {
	rows := []rankloop.EventSummary{}
	for row, err := range d.dataset.Events(ctx, filter) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}
