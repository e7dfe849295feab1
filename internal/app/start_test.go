package app_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rankloop/internal/app"
	"rankloop/internal/config"
	"rankloop/internal/testbed/stores"
	"rankloop/tasks"
)

func environment(t *testing.T, database string) config.Environment {
	return config.Environment{
		"DATABASE_URL": database, "REDIS_URL": stores.RedisURL(t), "RANKLOOP_CACHE_DIR": t.TempDir(),
		"RANKLOOP_EMBEDDER": "none", "RANKLOOP_RERANKER": "none", "RANKLOOP_PASSWORD_COST": "4",
	}
}

func open(ctx context.Context, t *testing.T, env config.Environment) (*app.App, error) {
	a, err := app.Open(ctx, env, app.Parts{Queue: tasks.NewQueue})
	if err == nil {
		t.Cleanup(a.Close)
	}
	return a, err
}

func TestAServerWaitsAWhileForPostgres(t *testing.T) {
	t.Parallel()
	line := stores.NewLine(t, stores.DatabaseURL(t))
	env := environment(t, line.URL)
	line.Cut()

	env["RANKLOOP_DATABASE_WAIT"] = "100ms"
	if _, err := open(t.Context(), t, env); err == nil || !strings.Contains(err.Error(), "within 100ms") {
		t.Errorf("the end of the wait gave %v", err)
	}
	env["RANKLOOP_DATABASE_WAIT"] = "1h"
	stopped, stop := context.WithCancel(t.Context())
	stop()
	if _, err := open(stopped, t, env); !errors.Is(err, context.Canceled) {
		t.Errorf("a server that was told to stop gave %v", err)
	}
	time.AfterFunc(300*time.Millisecond, line.Mend)
	_, err := open(t.Context(), t, env)
	stores.Must(t, err)

	env["DATABASE_URL"] += "&dbname=absent"
	if _, err := open(t.Context(), t, env); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("a wrong database gave %v", err)
	}
}

func TestNoOperatorIsMadeWhoseCredentialsCannotBeKept(t *testing.T) {
	t.Parallel()
	a, err := open(t.Context(), t, environment(t, stores.DatabaseURL(t)))
	stores.Must(t, err)
	path := filepath.Join(t.TempDir(), "absent", "credentials.json")
	if a.KeepCredentials(t.Context(), path, "http://first") == nil {
		t.Fatal("a folder that is not there was no error")
	}
	stores.Must(t, os.Mkdir(filepath.Dir(path), 0o700))
	for _, url := range []string{"http://first", "http://moved"} {
		stores.Must(t, a.KeepCredentials(t.Context(), path, url))
		if saved, err := os.ReadFile(path); !strings.Contains(string(saved), "fnf_") || !strings.Contains(string(saved), url) {
			t.Errorf("the file lacks a key or %s: %v", url, err)
		}
	}
}
