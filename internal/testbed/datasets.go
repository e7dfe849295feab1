package testbed

import (
	"maps"
	"net/http"
)

// Dataset calls the routes of an account's first dataset.
type Dataset struct {
	*Client
	Path     string
	operator *Client
}

// Dataset is a new account's, with the minute limits lifted.
func (b *Bed) Dataset() *Dataset {
	b.t.Helper()
	api := b.Account()
	d := &Dataset{Client: api, Path: api.DatasetPath(), operator: b.Operator}
	return d.Limit("ingest_limits", M{"requests_per_utc_minute": 1_000_000, "events_per_utc_minute": 1_000_000})
}

// Limit has the operator set some limits of one group.
func (d *Dataset) Limit(group string, limits M) *Dataset {
	d.t.Helper()
	d.operator.Patch(d.Path+"/retrieval-settings", M{"expected_revision": d.Settings().Int("revision"), group: limits}).Want(http.StatusOK)
	return d
}

// Settings reads the counters and limits.
func (d *Dataset) Settings() *Reply {
	d.t.Helper()
	return d.Get(d.Path + "/retrieval-settings").Want(http.StatusOK)
}

// Event is a report of the model "default". Without texts, its results are "one", "two" and "three".
func Event(id, query string, texts ...string) M {
	if texts == nil {
		texts = []string{"one", "two", "three"}
	}
	results := make([]M, len(texts))
	for i, text := range texts {
		results[i] = M{"rank": i + 1, "text": text}
	}
	return M{"event_id": id, "model": "default", "query": query, "results": results}
}

// With is a copy of an object with some members set.
func With(object M, changes ...M) M {
	changed := maps.Clone(object)
	for _, change := range changes {
		maps.Copy(changed, change)
	}
	return changed
}

// Report sends one event.
func (d *Dataset) Report(event any, headers ...string) *Reply {
	d.t.Helper()
	return d.Post(d.Path+"/retrieval-events", event, headers...)
}

// Batch sends events together.
func (d *Dataset) Batch(events ...M) *Reply {
	d.t.Helper()
	return d.Post(d.Path+"/retrieval-events/batch", M{"events": events})
}

// EventPath is one of the dataset's events.
func (d *Dataset) EventPath(id string) string { return d.Path + "/retrieval-events/" + id }

// Promote keeps ranks of an event at revision 1, with no negative, unless fields say otherwise.
func (d *Dataset) Promote(id string, ranks []int, fields ...M) *Reply {
	d.t.Helper()
	return d.Post(d.EventPath(id)+"/promote", With(M{"expected_revision": 1, "kept_ranks": ranks, "negative_mode": "none"}, fields...))
}

// Pairs lists the newest 100 pairs.
func (d *Dataset) Pairs() *Reply {
	d.t.Helper()
	return d.Get(d.Path + "/examples?limit=100").Want(http.StatusOK)
}
