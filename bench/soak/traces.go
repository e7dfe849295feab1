//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"

	"rankloop/internal/index"
)

const (
	// querySecret is in every query, and so must be nowhere.
	querySecret    = "zqx000000q"
	unendedErasure = "an erasure that has not ended"
)

// traces lists, for each secret, the places that hold it.
type traces map[string][]string

func (t traces) look(place string, content []byte) {
	for _, secret := range secretPattern.FindAll(content, -1) {
		if places := t[string(secret)]; len(places) == 0 || places[len(places)-1] != place {
			t[string(secret)] = append(places, place)
		}
	}
}

// findTraces reads every table, stored index, Redis key, cache and log.
func (c *cluster) findTraces(ctx context.Context) (traces, error) {
	t := traces{}
	return t, errors.Join(t.inTables(ctx, c), t.inIndexes(ctx, c), t.inRedis(ctx, c), t.inFiles(c))
}

func (t traces) inTables(ctx context.Context, c *cluster) error {
	tables, err := column[string](ctx, c, "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()")
	const unended = "(SELECT id FROM jobs WHERE status IN ('queued', 'running'))"
	sources := map[string]string{unendedErasure: "dataset_erasures WHERE id IN " + unended}
	for _, table := range tables {
		sources["table "+table] = pgx.Identifier{table}.Sanitize()
	}
	sources["table dataset_erasures"] += " WHERE id NOT IN " + unended
	return errors.Join(err, c.inPostgres(ctx, func(conn *pgx.Conn) error {
		for place, source := range sources {
			// In binary form a bytea is its own bytes.
			rows, _ := conn.Query(ctx, "SELECT * FROM "+source, pgx.QueryResultFormats{pgx.BinaryFormatCode})
			for rows.Next() {
				for _, value := range rows.RawValues() {
					t.look(place, value)
				}
			}
			if err := rows.Err(); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (t traces) inIndexes(ctx context.Context, c *cluster) error {
	files, err := column[[]byte](ctx, c, `
		SELECT string_agg(data, '' ORDER BY number) FROM blob_pieces JOIN blobs ON id = blob_id WHERE sha256 IS NOT NULL GROUP BY id`)
	for _, file := range files {
		decoded, err := index.Open(file)
		if err != nil {
			return err
		}
		for region := range decoded.Info().Regions {
			t.look("decoded index", fmt.Append(nil, decoded.Region(region), decoded.Document(decoded.DocumentOf(region))))
		}
	}
	return err
}

func (t traces) inRedis(ctx context.Context, c *cluster) error {
	for _, node := range c.redis.nodes {
		keys, err := node.client.Keys(ctx, "*").Result()
		if err != nil {
			return err
		}
		for _, key := range keys {
			t.look("Redis", []byte(key+node.client.Dump(ctx, key).Val()))
		}
	}
	return nil
}

func (t traces) inFiles(c *cluster) (err error) {
	folders := map[string]string{filepath.Join(c.dir, "logs"): "log"}
	for _, s := range c.servers() {
		folders[s.cache] = "cache"
	}
	for folder, kind := range folders {
		err = errors.Join(err, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				var content []byte
				content, err = os.ReadFile(path)
				t.look(kind+" "+strings.TrimPrefix(path, c.dir), content)
			}
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			return err
		}))
	}
	return err
}

// noTraces expects what has been erased so far to be gone. It waits only for replicas, which purge their caches on their
// own time, and for an erasure that was sent twice: each holds its search string until it has ended.
func (s *soak) noTraces(ctx context.Context) (wrong error) {
	erased := s.record.erasedSoFar()
	erased[querySecret] = true
	s.record.count("searches for erased text", 1)
	waited := map[string]bool{}
	err := until(ctx, "the last copies go", func() error {
		found, err := s.findTraces(ctx)
		for secret := range erased {
			for _, place := range found[secret] {
				trace := fmt.Errorf("%s is erased, and still in %s", secret, place)
				if !strings.HasPrefix(place, "cache") && place != unendedErasure {
					wrong = trace
					return nil
				}
				err, waited[place] = trace, true
			}
		}
		return err
	})
	for place := range waited {
		s.record.count("waits for erased text to leave "+place, 1)
	}
	return errors.Join(wrong, err)
}

// findsTraces shows that the search for erased text can see a secret that has not been erased.
func (s *soak) findsTraces(ctx context.Context, secret string) error {
	found, err := s.findTraces(ctx)
	places := strings.Join(found[secret], ", ")
	for _, place := range []string{"table contents", "table extractions", "decoded index", "cache /api-0", "cache /api-1"} {
		err = errors.Join(err, expect(strings.Contains(places, place), "a live secret is seen in %s, but not in %s", places, place))
	}
	return err
}
