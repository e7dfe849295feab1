//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"syscall"

	"rankloop/internal/local"
)

// refuses expects a quick 503 from every server, also of its readiness, while it stays alive.
func (s *soak) refuses(ctx context.Context, what string) (err error) {
	for _, api := range s.apis {
		call := s.witness.on(api)
		for _, r := range []reply{
			call(ctx, http.MethodPost, collection+"/search", object{"query": commonWord}),
			call(ctx, http.MethodGet, s.witness.dataset()+"/retrieval-events", nil),
			call(ctx, http.MethodGet, "/readyz", nil),
		} {
			err = errors.Join(err, r.want(http.StatusServiceUnavailable), s.record.within(what, r.took, refuseWithin))
		}
		err = errors.Join(err, call(ctx, http.MethodGet, "/healthz", nil).want(http.StatusOK))
	}
	return err
}

// scrape expects every server's metrics. It comes before an outage too, which only known keys outlast.
func (s *soak) scrape(ctx context.Context) (err error) {
	for _, api := range s.apis {
		err = errors.Join(err, s.operator.on(api)(ctx, http.MethodGet, "/metrics", nil).want(http.StatusOK))
	}
	return err
}

// withoutPostgres stops it, or sees a killed one out, and starts it again.
func (s *soak) withoutPostgres(ctx context.Context, random *rand.Rand) error {
	local.Stop(s.postgres)
	linger(ctx, random)
	return errors.Join(s.refuses(ctx, "a 503 with Postgres down"), s.scrape(ctx), s.startPostgres(ctx))
}

func (s *soak) restartPostgres(ctx context.Context, random *rand.Rand) error {
	return errors.Join(s.scrape(ctx), s.withoutPostgres(ctx, random))
}

func (s *soak) killPostgres(ctx context.Context, random *rand.Rand) error {
	return errors.Join(s.scrape(ctx), s.signalPostgres(syscall.SIGKILL), s.withoutPostgres(ctx, random))
}

func (s *soak) freezePostgres(ctx context.Context, _ *rand.Rand) error {
	return errors.Join(s.scrape(ctx), s.signalPostgres(syscall.SIGSTOP), s.refuses(ctx, "a 503 with Postgres frozen"), s.scrape(ctx), s.signalPostgres(syscall.SIGCONT))
}

func (s *soak) flushRedis(ctx context.Context, _ *rand.Rand) error {
	master, err := s.redis.master(ctx)
	if err != nil {
		return err
	}
	return errors.Join(master.client.FlushAll(ctx).Err(), master.client.ScriptFlush(ctx).Err(), s.serves(ctx, s.apis...))
}

func (s *soak) stopRedis(ctx context.Context, random *rand.Rand) error {
	master, err := s.redis.master(ctx)
	if err != nil {
		return err
	}
	for _, node := range s.redis.nodes {
		node.kill()
	}
	linger(ctx, random)
	return errors.Join(s.serves(ctx, s.apis...), s.redis.revive(ctx, master))
}

func (s *soak) freezeRedis(ctx context.Context, random *rand.Rand) error {
	master, err := s.redis.master(ctx)
	if err != nil {
		return err
	}
	return freeze(ctx, random, &master.process, func() error { return s.serves(ctx, s.apis...) })
}

// failOver kills the master, and brings it back as the replica of the one that the sentinels promote.
func (s *soak) failOver(ctx context.Context, _ *rand.Rand) error {
	old, err := s.redis.master(ctx)
	if err := errors.Join(err, s.redis.revive(ctx, old)); err != nil {
		return err
	}
	old.kill()
	if err := s.serves(ctx, s.apis...); err != nil {
		return err
	}
	promoted, err := s.redis.master(ctx)
	if err != nil {
		return err
	}
	return s.redis.revive(ctx, promoted)
}
