//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// quota is the events that the capped dataset may hold.
	quota = 40
	// slowEvery is how many rounds pass between those that have the slow faults.
	slowEvery = 5
)

type tenant struct {
	*account
	events  *ledger
	worlds  *shelf
	tunings *tuner
}

type soak struct {
	*cluster
	record *record
	random *rand.Rand
	// busy tenants carry the load, and capped's dataset is soon full. Only the faults use witness.
	busy            []*tenant
	capped, witness *tenant
	operator        *account
}

// fork gives a goroutine a sequence of its own.
func (s *soak) fork() *rand.Rand { return rand.New(rand.NewPCG(s.random.Uint64(), 0)) }

func (s *soak) setUp(ctx context.Context) (err error) {
	if s.operator, err = s.newAccount(ctx, "operator", "--operator"); err != nil {
		return err
	}
	var all []*tenant
	for _, name := range []string{"ash", "birch", "capped", "witness"} {
		a, err := s.newAccount(ctx, name)
		if err != nil {
			return err
		}
		const unlimited = 1 << 30
		most := unlimited
		if name == "capped" {
			most = quota
		}
		t := &tenant{account: a, events: &ledger{account: a, record: s.record, states: map[string]string{}},
			worlds: &shelf{account: a, record: s.record, draft: map[string]string{}, accepted: map[int]map[string]string{}, erasures: map[string]erasure{}}}
		all = append(all, t)
		t.tunings, err = newTuner(ctx, t.worlds)
		if err := errors.Join(err,
			s.operator.call(ctx, http.MethodPatch, a.dataset()+"/retrieval-settings", object{
				"expected_revision": 1, "storage": object{"max_retained_events": most},
				"ingest_limits": object{"requests_per_utc_minute": unlimited, "events_per_utc_minute": unlimited},
			}).want(http.StatusOK),
			a.call(ctx, http.MethodPost, "/api/v1/collections", object{"id": "manual", "language": "en"}).want(http.StatusCreated),
		); err != nil {
			return err
		}
	}
	s.busy, s.capped, s.witness = all[:2], all[2], all[3]
	var secret string
	for _, t := range []*tenant{s.busy[0], s.busy[1], s.witness} {
		if secret, err = t.worlds.publish(ctx, s.random); err != nil {
			return err
		}
		if err := t.worlds.compiled(ctx); err != nil {
			return err
		}
	}
	return errors.Join(s.serves(ctx, s.apis...), s.findsTraces(ctx, secret), s.witness.worlds.eraseSecret(ctx, secret))
}

// underLoad runs during beside the load. Each step of the load that has begun is finished, so that the record is whole.
func (s *soak) underLoad(ctx context.Context, during func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	loading, stop := context.WithCancel(ctx)
	defer stop()
	repeat := func(rest time.Duration, step func(context.Context, *rand.Rand) error) {
		random := s.fork()
		group.Go(func() error {
			for pause(loading, rest) {
				if err := step(ctx, random); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for _, t := range s.busy {
		for range 2 {
			repeat(150*time.Millisecond, t.events.work)
			repeat(100*time.Millisecond, func(ctx context.Context, _ *rand.Rand) error {
				_, err := t.worlds.mustSearch(ctx, t.call)
				return err
			})
			repeat(time.Second, s.capped.events.fill)
		}
		repeat(time.Second, t.events.eraseOne)
		repeat(500*time.Millisecond, t.worlds.work)
		repeat(2*time.Second, t.tunings.work)
	}
	group.Go(func() error {
		defer stop()
		return during(ctx)
	})
	return group.Wait()
}

// injectAll goes through the kinds of fault in rounds, each in a new order.
func (s *soak) injectAll(ctx context.Context, count int) error {
	var beside errgroup.Group
	defer func() { _ = beside.Wait() }()
	started := time.Now()
	for round, done := 0, 0; done < count; round++ {
		for _, i := range s.random.Perm(len(faults)) {
			f, random := faults[i], s.fork()
			if done == count || f.slow && round%slowEvery != 0 {
				continue
			}
			if f.slow || f.beside {
				if err := beside.Wait(); err != nil {
					return err
				}
			}
			done++
			fmt.Printf("%5.0fs %4d  %s\n", time.Since(started).Seconds(), done, f.name)
			s.record.count("fault: "+f.name, 1)
			inject := func() error {
				if err := f.inject(s, ctx, random); err != nil {
					return fmt.Errorf("%s: %w", f.name, err)
				}
				return nil
			}
			if f.beside {
				beside.Go(inject)
			} else if err := errors.Join(inject(), s.ready(ctx)); err != nil {
				return err
			}
		}
		if err := errors.Join(beside.Wait(), s.noTraces(ctx)); err != nil {
			return err
		}
	}
	return nil
}

// audit holds the installation against the record, once the load has stopped.
func (s *soak) audit(ctx context.Context) error {
	err := until(ctx, "every job ends", func() error {
		live, err := column[string](ctx, s.cluster, "SELECT kind FROM jobs WHERE status IN ('queued', 'running')")
		return errors.Join(err, expect(len(live) == 0, "%v have not", live))
	})
	for full := false; !full && err == nil; {
		err = s.capped.events.report(ctx, s.capped.call, s.capped.events.newID(""))
		if full = errors.Is(err, errFull); full {
			err = nil
		}
		err = errors.Join(err, expect(len(s.capped.events.states) <= quota, "the quota of %d was passed", quota))
	}
	err = errors.Join(err, expect(len(s.capped.events.states) == quota, "a quota of %d took %d events", quota, len(s.capped.events.states)))
	for _, t := range append([]*tenant{s.capped, s.witness}, s.busy...) {
		err = errors.Join(err, t.events.audit(ctx))
	}
	for _, server := range s.servers() {
		err = errors.Join(err, expect(server.alive(), "%s ended by itself", server.name))
	}
	return errors.Join(err, s.noTraces(ctx))
}

func (s *soak) run(ctx context.Context, count int) error {
	if err := s.setUp(ctx); err != nil {
		return err
	}
	if err := s.underLoad(ctx, func(ctx context.Context) error { return s.injectAll(ctx, count) }); err != nil {
		return err
	}
	if err := s.overload(ctx); err != nil {
		return err
	}
	var last errgroup.Group
	last.Go(func() error { return s.slowClients(ctx) })
	last.Go(func() error { return s.audit(ctx) })
	return last.Wait()
}
