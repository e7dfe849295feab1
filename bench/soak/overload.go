//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"rankloop/internal/inference/inferencetest"
)

const (
	// searchesInFlight is the server's default capacity.
	searchesInFlight = 256
	// bodySenders would take some gigabytes if all were let in.
	bodySenders = 64
	floodFor    = 4 * time.Second
	// mostMiB bounds an API server's resident memory under either flood: the bodies' cap, and the collector's slack.
	mostMiB = 3 * 512
)

// overload floods one server from one tenant, while another must be served at the first try.
func (s *soak) overload(ctx context.Context) error {
	api, greedy := s.apis[0], s.busy[0]
	// A model with a real one's pace keeps each search in flight.
	s.model.SetFault(inferencetest.Fault{Delay: 200 * time.Millisecond})
	defer s.model.SetFault(inferencetest.Fault{})
	err := s.flood(ctx, api, "searches", 5*searchesInFlight, func() (reply, error) {
		r, _, err := greedy.worlds.search(ctx, greedy.on(api))
		return r, errors.Join(err, r.want(http.StatusOK, http.StatusServiceUnavailable))
	}, func() error { return greedy.events.report(ctx, greedy.on(api), greedy.events.newID("")) })
	if err != nil {
		return err
	}

	// The most memory for the fewest bytes: each empty object decodes into a whole struct.
	batch := `{"events":[` + strings.Repeat("{},", 1<<20/3-10) + `{}]}`
	return s.flood(ctx, api, "bodies", bodySenders, func() (reply, error) {
		r := greedy.on(api)(ctx, http.MethodPost, greedy.dataset()+"/retrieval-events/batch", strings.NewReader(batch))
		if r.status == 0 {
			// A server that refuses a body hangs up on the rest, which the client may notice first.
			return r, nil
		}
		return r, r.want(http.StatusUnprocessableEntity, http.StatusRequestEntityTooLarge, http.StatusServiceUnavailable)
	}, func() error { return nil })
}

func (s *soak) flood(ctx context.Context, api *server, what string, clients int, request func() (reply, error), alsoServed func() error) error {
	flooding, stop := context.WithTimeout(ctx, floodFor)
	defer stop()
	group, flooding := errgroup.WithContext(flooding)
	var refused sync.Once
	unrefused := fmt.Errorf("a flood of %s met no refusal", what)
	for range clients {
		group.Go(func() error {
			for more := true; more; {
				r, err := request()
				if err != nil {
					return err
				}
				s.record.count(fmt.Sprintf("flood of %s: status %d", what, r.status), 1)
				more = flooding.Err() == nil
				if r.undecided() {
					refused.Do(func() { unrefused = nil })
					if err := s.record.within("flood of "+what+": a refusal", r.took, httpClient.Timeout); err != nil {
						return err
					}
					more = pause(flooding, time.Second) // as Retry-After asks
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		for pause(flooding, 100*time.Millisecond) {
			began := time.Now()
			if err := errors.Join(s.serves(ctx, api), alsoServed()); err != nil {
				return err
			}
			if err := s.record.within("flood of "+what+": the others' report, search and review", time.Since(began), resumeWithin); err != nil {
				return err
			}
		}
		return nil
	})
	err := group.Wait()
	peak, errPeak := api.peakMiB()
	s.record.count("flood of "+what+": peak MiB", peak)
	return errors.Join(err, unrefused, errPeak, expect(peak <= mostMiB, "a flood of %s took %d MiB", what, peak))
}

// slowClients stops in the middle of a body, with a key and without.
func (s *soak) slowClients(ctx context.Context) error {
	var group errgroup.Group
	for key, status := range map[string]int{s.witness.Key: http.StatusBadRequest, "": http.StatusUnauthorized} {
		group.Go(func() error {
			silence, never := io.Pipe()
			defer never.Close()
			defer time.AfterFunc(httpClient.Timeout, func() { _ = never.Close() }).Stop()
			r := send(ctx, s.apis[1], key, http.MethodPost, collection+"/search", io.MultiReader(strings.NewReader(`{"query":`), silence))
			return errors.Join(r.want(status), s.record.within("a stalled client is cut off", r.took, httpClient.Timeout))
		})
	}
	return group.Wait()
}
