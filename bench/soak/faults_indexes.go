//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// damage overwrites the middle of every index that a server has cached, or cuts it short.
func damage(api *server, random *rand.Rand) error {
	paths, err := filepath.Glob(filepath.Join(api.cache, "indexes", "[0-9]*.index"))
	cut := random.IntN(2) == 0
	for _, path := range paths {
		file, missing := os.OpenFile(path, os.O_WRONLY, 0)
		if missing != nil {
			continue // purged meanwhile
		}
		if cut {
			err = errors.Join(err, file.Truncate(100), file.Close())
			continue
		}
		_, failed := file.WriteAt(slices.Repeat([]byte("damage"), 500), 200)
		err = errors.Join(err, failed, file.Close())
	}
	return errors.Join(err, expect(len(paths) > 0, "%s has cached no index", api.name))
}

func (s *soak) corruptCache(ctx context.Context, random *rand.Rand) error {
	api := pick(random, s.apis)
	return errors.Join(s.serves(ctx, api), damage(api, random), s.serves(ctx, api))
}

// corruptPiece damages the stored index and a copy of it, so that only a rebuild can answer again.
func (s *soak) corruptPiece(ctx context.Context, random *rand.Rand) error {
	api := pick(random, s.apis)
	if err := s.serves(ctx, api); err != nil {
		return err
	}
	damaged, err := column[int](ctx, s.cluster, `
		UPDATE blob_pieces SET data = set_byte(data, 300, get_byte(data, 300) # 1) WHERE number = 0 AND blob_id = (
			SELECT r.blob_id FROM runs r JOIN collections c ON c.run_id = r.id JOIN workspaces w ON w.id = c.workspace_id WHERE w.slug = $1)
		RETURNING blob_id`, s.witness.Name)
	if err := errors.Join(err, expect(len(damaged) == 1, "no piece was found"), damage(api, random)); err != nil {
		return err
	}
	var wrong error
	err = until(ctx, "the index is rebuilt", func() error {
		r, _, err := s.witness.worlds.search(ctx, s.witness.on(api))
		wrong = errors.Join(wrong, err, r.want(http.StatusOK, http.StatusConflict))
		return r.want(http.StatusOK)
	})
	return errors.Join(err, wrong)
}

// fillDisk leaves a server no room for the index that it needs next. It says so, and the other answers.
func (s *soak) fillDisk(ctx context.Context, random *rand.Rand) error {
	i := random.IntN(2)
	api := s.apis[i]
	// A new life has nothing mapped, so its first search must fetch.
	api.kill()
	if err := os.RemoveAll(filepath.Join(api.cache, "indexes")); err != nil {
		return err
	}
	filler := filepath.Join(api.cache, "filler")
	if s.mounted {
		if err := os.WriteFile(filler, make([]byte, cacheBytes+1), 0o600); !errors.Is(err, syscall.ENOSPC) {
			return fmt.Errorf("the disk did not fill: %w", err)
		}
	}
	limitFiles := func(size uint64) error {
		return unix.Prlimit(api.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil)
	}
	err := api.start()
	if err == nil && !s.mounted {
		err = limitFiles(1)
	}
	if err := errors.Join(err, s.ready(ctx)); err != nil {
		return err
	}
	linger(ctx, random)
	r, _, err := s.witness.worlds.search(ctx, s.witness.on(api))
	var readiness object
	err = errors.Join(err, r.want(http.StatusServiceUnavailable), s.witness.on(api)(ctx, http.MethodGet, "/readyz", nil).into(&readiness, http.StatusOK))
	return errors.Join(err, expect(readiness["index_cache"] == false, "/readyz says %v", readiness), s.witness.events.report(ctx, s.witness.on(api), s.witness.events.newID("")),
		s.serves(ctx, s.apis[1-i]), os.RemoveAll(filler), limitFiles(unix.RLIM_INFINITY), s.serves(ctx, api))
}
