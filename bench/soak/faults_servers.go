//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"rankloop/internal/inference/inferencetest"
)

func (s *soak) killAPI(ctx context.Context, random *rand.Rand) error {
	i := random.IntN(2)
	s.apis[i].kill()
	linger(ctx, random)
	return errors.Join(s.serves(ctx, s.apis[1-i]), s.apis[i].start())
}

func freeze(ctx context.Context, random *rand.Rand, p *process, meanwhile func() error) error {
	p.signal(syscall.SIGSTOP)
	defer p.signal(syscall.SIGCONT)
	linger(ctx, random)
	return meanwhile()
}

func (s *soak) freezeAPI(ctx context.Context, random *rand.Rand) error {
	i := random.IntN(2)
	return freeze(ctx, random, &s.apis[i].process, func() error { return s.serves(ctx, s.apis[1-i]) })
}

// terminateAPI sends SIGTERM in the middle of a report, which must still be stored.
func (s *soak) terminateAPI(ctx context.Context, random *rand.Rand) error {
	api := pick(random, s.apis)
	reported, ended := make(chan error, 1), make(chan error, 1)
	err := s.whileLocked(ctx, func() {
		go func() { reported <- s.witness.events.report(ctx, s.witness.on(api), s.witness.events.newID("")) }()
	}, func() {
		go func() { ended <- api.terminate() }()
		linger(ctx, random)
	})
	if err != nil {
		return err
	}
	return errors.Join(<-reported, <-ended, api.start())
}

// whileLocked holds the witness's dataset, calls begin, and calls blocked once a write waits for it.
func (s *soak) whileLocked(ctx context.Context, begin, blocked func()) error {
	return s.inPostgres(ctx, func(conn *pgx.Conn) error {
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			if _, err := tx.Exec(ctx, "SELECT FROM datasets WHERE id = $1 FOR NO KEY UPDATE", s.witness.DatasetID); err != nil {
				return err
			}
			begin()
			err := until(ctx, "a write waits", func() error {
				waiting, err := column[int](ctx, s.cluster, "SELECT pid FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))", conn.PgConn().PID())
				return errors.Join(err, expect(len(waiting) > 0, "none does"))
			})
			if err == nil {
				blocked()
			}
			return err
		})
	})
}

// freezeHolder leaves a dataset's lock with a server that will never let go, as when its machine is lost.
func (s *soak) freezeHolder(ctx context.Context, random *rand.Rand) error {
	i, events := random.IntN(2), s.witness.events
	defer s.apis[i].signal(syscall.SIGCONT)
	id := events.newID("")
	err := s.whileLocked(ctx, func() {
		go s.witness.on(s.apis[i])(ctx, http.MethodPost, events.dataset()+"/retrieval-events", eventOf(id))
	}, func() { s.apis[i].signal(syscall.SIGSTOP) })
	if err != nil {
		return err
	}
	frozen := time.Now()
	err = until(ctx, "the other replica can write", func() error { return events.report(ctx, s.witness.on(s.apis[1-i]), id) })
	return errors.Join(err, s.record.within("a frozen server's lock is freed", time.Since(frozen), resumeWithin))
}

func (s *soak) killWorker(ctx context.Context, random *rand.Rand) error {
	worker := pick(random, s.workers)
	worker.kill()
	linger(ctx, random)
	return s.startWorker(ctx, worker)
}

func (s *soak) freezeWorker(ctx context.Context, random *rand.Rand) error {
	return freeze(ctx, random, &pick(random, s.workers).process, func() error { return nil })
}

func (s *soak) terminateWorker(ctx context.Context, random *rand.Rand) error {
	worker := pick(random, s.workers)
	return errors.Join(worker.terminate(), s.startWorker(ctx, worker))
}

// killInJob stalls the model so that a compile's batch is surely running, and times its next attempt.
func (s *soak) killInJob(ctx context.Context, random *rand.Rand) error {
	s.model.SetFault(inferencetest.Fault{Delay: patience})
	defer s.model.SetFault(inferencetest.Fault{})
	version, texts, err := s.witness.worlds.snapshot(ctx, random, nil)
	if err != nil {
		return err
	}
	const running = "SELECT id || ':' || attempt FROM jobs WHERE status = 'running'"
	if err := errors.Join(s.witness.worlds.activate(ctx, version, texts), until(ctx, "a job waits for the model", func() error {
		held, err := column[string](ctx, s.cluster, running+" AND lane IN ('bulk', 'compile') AND enqueued_at < now() - interval '0.5 s' AND heartbeat_at < now() - interval '0.5 s'")
		return errors.Join(err, expect(len(held) > 0, "none does"))
	})); err != nil {
		return err
	}
	for _, worker := range s.workers {
		worker.kill()
	}
	killed := time.Now()
	s.model.SetFault(inferencetest.Fault{})
	orphans, err := column[string](ctx, s.cluster, running)
	if err := errors.Join(err, expect(len(orphans) > 0, "no job was running"), s.startWorker(ctx, s.workers[0]), s.startWorker(ctx, s.workers[1])); err != nil {
		return err
	}
	err = until(ctx, "the dead workers' jobs resume", func() error {
		left, err := column[string](ctx, s.cluster, `
			SELECT id FROM jobs JOIN unnest($1::text[]) orphan ON split_part(orphan, ':', 1) = id
			WHERE attempt - split_part(orphan, ':', 2)::int = CASE status WHEN 'running' THEN 0 WHEN 'queued' THEN 1 END`, orphans)
		return errors.Join(err, expect(len(left) == 0, "%v have not", left))
	})
	return errors.Join(err, s.record.within("a dead worker's job resumes", time.Since(killed), resumeWithin), s.witness.worlds.compiled(ctx))
}
