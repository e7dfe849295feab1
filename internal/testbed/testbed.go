// Package testbed runs the whole product inside a test, on real Postgres,
// Redis and asynq, and checks every response against the OpenAPI document.
package testbed

import (
	"context"
	"crypto/rand"
	"log/slog"
	"maps"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"rankloop/handlers"
	"rankloop/internal/app"
	"rankloop/internal/config"
	"rankloop/internal/testbed/stores"
	"rankloop/tasks"
)

// patience is long because tests share their cores; a passing test never waits it out.
const patience = 90 * time.Second

// Tests provoke refusals by the hundred; only trouble is worth their output.
func init() { slog.SetLogLoggerLevel(slog.LevelWarn) }

// Bed is one installation: an API server and a worker, with an operator's account.
type Bed struct {
	*app.App
	URL      string
	Operator *Client
	t        testing.TB
	// StopWorker stops the worker that Start began, and waits for it.
	StopWorker func()
}

// Start runs an installation until the test ends. It has no models unless env names some.
func Start(t testing.TB, env ...config.Environment) *Bed {
	t.Helper()
	settings := config.Environment{
		"DATABASE_URL": stores.DatabaseURL(t), "REDIS_URL": stores.RedisURL(t),
		"RANKLOOP_EMBEDDER": "none", "RANKLOOP_RERANKER": "none",
		"RANKLOOP_PASSWORD_COST": "4", "RANKLOOP_DATABASE_CONNECTIONS": "10",
		"RANKLOOP_ONNXRUNTIME": config.FromProcess()["RANKLOOP_ONNXRUNTIME"],
	}
	bed := serve(t, settings, env)
	bed.StopWorker = bed.StartWorker()
	bed.Operator = bed.account(true)
	return bed
}

// Replica runs another API server of the installation, with a cache of its
// own, no worker until StartWorker, and any settings changed by env.
func (b *Bed) Replica(env ...config.Environment) *Bed {
	b.t.Helper()
	replica := serve(b.t, maps.Clone(b.Env), env)
	replica.Operator = b.Operator.On(replica)
	return replica
}

func serve(t testing.TB, settings config.Environment, changes []config.Environment) *Bed {
	t.Helper()
	settings["RANKLOOP_CACHE_DIR"] = t.TempDir()
	for _, change := range changes {
		maps.Copy(settings, change)
	}
	a, err := app.Open(t.Context(), settings, app.Parts{Queue: tasks.NewQueue})
	stores.Must(t, err)
	t.Cleanup(a.Close)
	handler, err := handlers.New(a)
	stores.Must(t, err)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return &Bed{App: a, URL: server.URL, t: t}
}

// StartWorker runs one more worker until the test ends or stop is called.
func (b *Bed) StartWorker() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- tasks.Work(ctx, b.Redis, b.Jobs) }()
	stop = sync.OnceFunc(func() {
		cancel()
		stores.Must(b.t, <-done)
	})
	b.t.Cleanup(stop)
	return stop
}

// Account makes an ordinary account with a project, and returns a client with all scopes.
func (b *Bed) Account() *Client { return b.account(false) }

func (b *Bed) account(operator bool) *Client {
	b.t.Helper()
	credentials, err := b.CreateAccount(b.t.Context(), Fresh("user"), operator)
	stores.Must(b.t, err)
	credentials.URL = b.URL
	return &Client{Credentials: credentials, t: b.t}
}

// Fresh is a slug that no other test has.
func Fresh(prefix string) string { return prefix + "-" + strings.ToLower(rand.Text()[:10]) }

// Until waits for something that a worker does.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
