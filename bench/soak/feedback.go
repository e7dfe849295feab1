//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
)

// ledger reports and reviews for one account, and remembers what was acknowledged.
// Every request is repeated until it is decided, so the dataset must match it exactly.
type ledger struct {
	*account
	record *record

	mu       sync.Mutex
	serial   int
	states   map[string]string // by event id
	promoted int               // erased since or not
}

// An event's texts follow from its id, so the ledger need not keep them.
func queryOf(id string) string            { return "question " + id }
func resultOf(id string, rank int) string { return fmt.Sprint("answer ", rank, " to ", id) }
func eventOf(id string) object {
	return object{"event_id": id, "model": "default", "query": queryOf(id), "results": []object{
		{"rank": 1, "text": resultOf(id, 1)}, {"rank": 2, "text": resultOf(id, 2)},
	}}
}

func (l *ledger) newID(suffix string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serial++
	return fmt.Sprint(l.Name, "-", l.serial, suffix)
}

func (l *ledger) note(id, state string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.states[id] = state
	if state == "promoted" {
		l.promoted++
	}
	l.record.count("events that became "+state, 1)
}

var errFull = errors.New("the dataset is full")

func (l *ledger) report(ctx context.Context, call caller, ids ...string) error {
	path, body := l.dataset()+"/retrieval-events", eventOf(ids[0])
	if len(ids) > 1 {
		var events []object
		for _, id := range ids {
			events = append(events, eventOf(id))
		}
		path, body = path+"/batch", object{"events": events}
	}
	r := call(ctx, http.MethodPost, path, body)
	if r.status == http.StatusTooManyRequests && !bytes.Contains(r.body, []byte("rate_limited")) {
		return errFull
	}
	if err := r.want(http.StatusCreated, http.StatusOK); err != nil {
		return err
	}
	for _, id := range ids {
		l.note(id, "unreviewed")
	}
	return nil
}

func (l *ledger) promote(ctx context.Context, call caller, id string) error {
	review := object{"expected_revision": 1, "kept_ranks": []int{2}, "negative_mode": "auto"}
	err := call(ctx, http.MethodPost, l.dataset()+"/retrieval-events/"+id+"/promote", review).want(http.StatusOK)
	if err == nil {
		l.note(id, "promoted")
	}
	return err
}

// skip takes a conflict for its own earlier try, which the audit then bears out or not.
func (l *ledger) skip(ctx context.Context, id string) error {
	l.note(id, "skipped")
	return l.call(ctx, http.MethodPatch, l.dataset()+"/retrieval-events/"+id, object{"expected_revision": 1, "state": "skipped"}).
		want(http.StatusOK, http.StatusConflict)
}

// replay expects an acknowledged event to be known.
func (l *ledger) replay(ctx context.Context, id string) error {
	return l.call(ctx, http.MethodPost, l.dataset()+"/retrieval-events", eventOf(id)).want(http.StatusOK)
}

// work reports a few events, and then promotes, skips or replays one.
func (l *ledger) work(ctx context.Context, random *rand.Rand) error {
	ids := make([]string, 1+random.IntN(3))
	for i := range ids {
		ids[i] = l.newID("")
	}
	if err := l.report(ctx, l.call, ids...); err != nil {
		return err
	}
	switch random.IntN(3) {
	case 0:
		return l.promote(ctx, l.call, ids[0])
	case 1:
		return l.skip(ctx, ids[0])
	}
	return l.replay(ctx, ids[0])
}

// fill reports one event to a dataset that may be full.
func (l *ledger) fill(ctx context.Context, _ *rand.Rand) error {
	err := l.report(ctx, l.call, l.newID(""))
	if errors.Is(err, errFull) {
		l.record.count("events refused by the quota", 1)
		return nil
	}
	return err
}

// eraseOne makes an event and a pair that hold a secret, and erases them by it.
func (l *ledger) eraseOne(ctx context.Context, _ *rand.Rand) error {
	secret := l.record.newSecret()
	id := l.newID("-" + secret)
	if err := errors.Join(l.report(ctx, l.call, id), l.promote(ctx, l.call, id)); err != nil {
		return err
	}
	if err := l.erase(ctx, l.dataset(), object{"containing": secret, "include_pairs": true}, func() {}); err != nil {
		return err
	}
	l.note(id, "erased")
	l.record.markErased(secret)
	return l.replay(ctx, id)
}

func exported[T any](ctx context.Context, a *account, path string, spell func(T) string) (lines []string, err error) {
	r := a.call(ctx, http.MethodGet, a.dataset()+path, nil)
	for line := range bytes.Lines(r.body) {
		var row T
		err = errors.Join(err, json.Unmarshal(line, &row))
		lines = append(lines, spell(row))
	}
	return lines, errors.Join(r.want(http.StatusOK), err)
}

// same compares two lists in any order.
func same(what string, got, want []string) error {
	surplus := map[string]int{}
	for _, line := range got {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	for _, line := range slices.Concat(got, want) {
		if surplus[line] != 0 {
			return fmt.Errorf("%s: got %d and want %d, with %+d of %q", what, len(got), len(want), surplus[line], line)
		}
	}
	return nil
}

// audit compares the exports and the counters with the ledger, once the load has stopped.
func (l *ledger) audit(ctx context.Context) error {
	var wantEvents, wantPairs []string
	inState, textBytes := map[string]int{}, 0
	for id, state := range l.states {
		if state == "erased" {
			continue
		}
		inState[state]++
		textBytes += len(queryOf(id) + resultOf(id, 1) + resultOf(id, 2))
		wantEvents = append(wantEvents, id+"|"+queryOf(id)+"|"+state)
		if state == "promoted" {
			wantPairs = append(wantPairs, queryOf(id)+"|"+resultOf(id, 2)+"|"+resultOf(id, 1))
		}
	}
	events, errEvents := exported(ctx, l.account, "/retrieval-export", func(e object) string { return fmt.Sprint(e["event_id"], "|", e["query"], "|", e["state"]) })
	pairs, errPairs := exported(ctx, l.account, "/examples/export?format=jsonl", func(p object) string { return fmt.Sprint(p["anchor"], "|", p["positive"], "|", p["negative"]) })
	var settings struct {
		Workflow map[string]int `json:"workflow"`
		Storage  map[string]int `json:"storage"`
	}
	err := errors.Join(errEvents, errPairs, same(l.Name+"'s events", events, wantEvents), same(l.Name+"'s pairs", pairs, wantPairs),
		l.call(ctx, http.MethodGet, l.dataset()+"/retrieval-settings", nil).into(&settings, http.StatusOK))
	for counter, want := range map[string]int{
		"waiting_events": inState["unreviewed"], "skipped_events": inState["skipped"], "promoted_events": inState["promoted"],
		"retained_events": len(wantEvents), "training_examples": len(wantPairs), "training_examples_added": l.promoted,
	} {
		err = errors.Join(err, expect(settings.Workflow[counter] == want, "%s's %s is %d, not %d", l.Name, counter, settings.Workflow[counter], want))
	}
	return errors.Join(err, expect(settings.Storage["retained_text_bytes"] == textBytes, "%s retains %v, not %d bytes", l.Name, settings.Storage, textBytes))
}
