// Package app wires the services together, once for both servers.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/compile"
	"rankloop/internal/config"
	"rankloop/internal/corpus"
	"rankloop/internal/erasure"
	"rankloop/internal/feedback"
	"rankloop/internal/inference/backends"
	"rankloop/internal/jobs"
	"rankloop/internal/learn"
	"rankloop/internal/pairs"
	"rankloop/internal/ratelimit"
	"rankloop/internal/search"
	"rankloop/internal/tally"
	"rankloop/models"
)

// App holds every service.
type App struct {
	Env      config.Environment
	Server   config.Server
	DB       *gorm.DB
	Redis    redis.UniversalClient
	Backends *backends.Set

	Jobs            *jobs.Service
	Access          *access.Service
	Catalog         *catalog.Service
	Pairs           *pairs.Service
	Feedback        *feedback.Service
	Corpus          *corpus.Service
	Compile         *compile.Service
	Search          *search.Service
	Learn           *learn.Service
	DatasetErasure  *erasure.Datasets
	DocumentErasure *erasure.Documents

	closers []func()
}

// Parts are what the layers above supply.
type Parts struct {
	Queue func(redis.UniversalClient) jobs.Queue
}

type settings struct {
	jobs     jobs.Settings
	access   access.Settings
	backends backends.Settings
	limits   ratelimit.Settings
	compile  compile.Settings
	search   search.Settings
}

func read[T any](env config.Environment, into *T) (err error) {
	*into, err = config.Read[T](env)
	return err
}

// Open checks the settings, connects, migrates, and makes the services. It waits a while for Postgres; Redis need not be up.
func Open(ctx context.Context, env config.Environment, parts Parts) (*App, error) {
	a, s := &App{Env: env}, settings{}
	err := errors.Join(read(env, &a.Server), read(env, &s.jobs), read(env, &s.access), read(env, &s.backends),
		read(env, &s.limits), read(env, &s.compile), read(env, &s.search))
	if err == nil {
		err = a.connect(ctx, s.backends)
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	a.wire(parts, s)
	a.watch()
	return a, nil
}

func (a *App) connect(ctx context.Context, sources backends.Settings) (err error) {
	if a.Backends, err = backends.New(sources); err != nil {
		return err
	}
	a.closers = append(a.closers, a.Backends.Close)
	if a.Redis, err = openRedis(a.Server.RedisURL); err != nil {
		return err
	}
	a.closers = append(a.closers, func() { _ = a.Redis.Close() })
	if a.DB, err = openPostgres(ctx, a.Server); err != nil {
		return err
	}
	a.closers = append(a.closers, func() { _ = models.Close(a.DB) })
	if err := models.Migrate(ctx, a.DB); err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	return nil
}

func (a *App) wire(parts Parts, s settings) {
	a.Jobs = jobs.New(a.DB, parts.Queue(a.Redis), s.jobs)
	a.Access = access.New(a.DB, s.access)
	a.Catalog = catalog.New(a.DB, a.Backends)
	a.Pairs = pairs.New(a.DB)
	a.Feedback = feedback.New(feedback.Parts{
		DB: a.DB, Catalog: a.Catalog, Pairs: a.Pairs, Tally: tally.New(a.DB, a.Jobs), Limiter: ratelimit.New(a.Redis, s.limits),
	})
	a.Corpus = corpus.New(a.DB, a.Catalog)
	a.Compile = compile.New(a.DB, a.Catalog, a.Corpus, a.Jobs, s.compile)
	a.Search = search.New(search.Parts{
		DB: a.DB, Catalog: a.Catalog, Compile: a.Compile, Feedback: a.Feedback, Backends: a.Backends, CacheDir: a.Server.CacheDir,
	}, s.search)
	a.Learn = learn.New(learn.Parts{
		DB: a.DB, Jobs: a.Jobs, Catalog: a.Catalog, Pairs: a.Pairs, Feedback: a.Feedback, Corpus: a.Corpus, Compile: a.Compile, Search: a.Search,
	})
	a.DatasetErasure = erasure.NewDatasets(a.DB, a.Feedback, a.Pairs, a.Jobs)
	a.DocumentErasure = erasure.NewDocuments(a.DB, a.Corpus, a.Compile, a.Jobs)
	a.DocumentErasure.OnErase(learn.EraseDocuments)

	a.Jobs.Every("sessions", time.Hour, a.Access.Prune)
	a.Jobs.Every("model builds", 5*time.Second, a.Catalog.RecordBuilds)
	a.Jobs.Every("unused contents", 10*time.Minute, a.Corpus.Tidy)
}

// watch keeps the index cache tidy. Workers have one too, for evaluations.
func (a *App) watch() {
	ctx, stop := context.WithCancel(context.Background())
	var watching sync.WaitGroup
	watching.Go(func() { a.Search.Watch(ctx) })
	a.closers = append(a.closers, a.Search.Close, watching.Wait, stop)
}

// Close releases what Open took, last first.
func (a *App) Close() {
	for _, release := range slices.Backward(a.closers) {
		release()
	}
}
