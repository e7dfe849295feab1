//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/jackc/pgx/v5"

	"rankloop/internal/inference/inferencetest"
	"rankloop/internal/local"
)

const cacheBytes = 16 << 20

// cluster is the installation under test. Its servers share nothing but Postgres and Redis.
type cluster struct {
	dir           string
	folder        *local.Folder
	postgres      *local.Server
	redis         redisSet
	model         *inferencetest.Server
	apis, workers []*server
	// mounted says that each API server's cache is a small tmpfs, which can be filled.
	mounted bool
}

// server is an api or a worker.
type server struct {
	process
	url, cache string
}

func (c *cluster) servers() []*server { return slices.Concat(c.apis, c.workers) }

func (c *cluster) start(ctx context.Context) (err error) {
	if c.folder, err = local.Lock(c.dir); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(c.dir, "logs"), 0o700); err != nil {
		return err
	}
	c.model = inferencetest.NewServer()
	if err := c.startPostgres(ctx); err != nil {
		return err
	}
	if err := c.redis.start(ctx, c.dir); err != nil {
		return err
	}
	ports, err := freePorts(2)
	if err != nil {
		return err
	}
	for i, port := range ports {
		api, errAPI := c.newServer("api", i)
		worker, errWorker := c.newServer("worker", i)
		if err := errors.Join(errAPI, errWorker); err != nil {
			return err
		}
		api.url, api.env = "http://"+host+":"+port, append(api.env, "RANKLOOP_LISTEN="+host+":"+port)
		c.apis, c.workers = append(c.apis, api), append(c.workers, worker)
		c.mounted = syscall.Mount("tmpfs", api.cache, "tmpfs", 0, fmt.Sprint("mode=0700,size=", cacheBytes)) == nil
	}
	// All four meet an empty database together, and so race to migrate it.
	for _, s := range c.servers() {
		if err := s.start(); err != nil {
			return err
		}
	}
	return c.ready(ctx)
}

func (c *cluster) newServer(program string, number int) (*server, error) {
	path, err := local.FindServer(program)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprint(program, "-", number)
	cache := filepath.Join(c.dir, name)
	return &server{cache: cache, process: process{name: name, log: filepath.Join(c.dir, "logs", name+".log"), command: []string{path}, env: []string{
		"HOME=" + cache, "RANKLOOP_CACHE_DIR=" + cache, "DATABASE_URL=" + c.postgres.URL, "REDIS_URL=" + c.redis.url,
		"RANKLOOP_EMBEDDER=" + c.model.URL, "RANKLOOP_RERANKER=" + c.model.URL,
		"RANKLOOP_LOG_LEVEL=debug", "RANKLOOP_PASSWORD_COST=4", "RANKLOOP_REBUILD_EVERY=1s",
	}}}, os.Mkdir(cache, 0o700)
}

func (c *cluster) startPostgres(ctx context.Context) (err error) {
	c.postgres, err = c.folder.StartPostgres(ctx, io.Discard, "fsync=on")
	return err
}

// signalPostgres stops the postmaster first, so that it has no child that the signal misses.
func (c *cluster) signalPostgres(signal syscall.Signal) error {
	text, err := os.ReadFile(filepath.Join(c.dir, "run", "postgres.pid"))
	if err != nil {
		return err
	}
	var postmaster int
	if _, err := fmt.Sscan(string(text), &postmaster); err != nil {
		return err
	}
	if err := syscall.Kill(postmaster, syscall.SIGSTOP); err != nil {
		return err
	}
	for _, pid := range slices.Backward(family(postmaster)) {
		_ = syscall.Kill(pid, signal)
	}
	return nil
}

// ready waits for every API server, and fails if one has ended by itself.
func (c *cluster) ready(ctx context.Context) error {
	for _, api := range c.apis {
		if err := until(ctx, api.name+" is ready", func() error {
			if !api.alive() {
				return nil
			}
			return send(ctx, api, "", http.MethodGet, "/readyz", nil).want(http.StatusOK)
		}); err != nil {
			return err
		}
		if !api.alive() {
			return fmt.Errorf("%s ended by itself: %s", api.name, api.cmd.ProcessState)
		}
	}
	return nil
}

// startWorker returns once its new life is at work.
func (c *cluster) startWorker(ctx context.Context, worker *server) error {
	lives := func() int {
		log, _ := os.ReadFile(worker.log)
		return bytes.Count(log, []byte(`"msg":"working"`))
	}
	before := lives()
	if err := worker.start(); err != nil {
		return err
	}
	return until(ctx, worker.name+" works", func() error { return expect(lives() > before, "its log does not say so") })
}

// inPostgres lends a new connection, as an old one may not have survived the last fault.
func (c *cluster) inPostgres(ctx context.Context, use func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, c.postgres.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

// column is the first of a query's rows.
func column[T any](ctx context.Context, c *cluster, query string, args ...any) (values []T, err error) {
	err = c.inPostgres(ctx, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, query, args...)
		values, err = pgx.CollectRows(rows, pgx.RowTo[T])
		return err
	})
	return values, err
}

func (c *cluster) stop() {
	for _, s := range c.servers() {
		s.kill()
		_ = syscall.Unmount(s.cache, syscall.MNT_DETACH)
	}
	c.redis.stop()
	if c.postgres != nil {
		local.Stop(c.postgres)
	}
	if c.model != nil {
		c.model.Close()
	}
	if c.folder != nil {
		c.folder.Unlock()
	}
}
