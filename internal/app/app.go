// Package app wires the services together, once for both servers.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/config"
	"rankloop/internal/inference/backends"
	"rankloop/internal/jobs"
	"rankloop/internal/search"
	"rankloop/models"
)

// App holds every service.
type App struct {
	Env    config.Environment
	Server config.Server
	DB     *gorm.DB
	Redis  redis.UniversalClient

	Backends *backends.Set
	Jobs     *jobs.Service
	Access   *access.Service
	Catalog  *catalog.Service
	Search   *search.Service

	feedbackServices
	worldServices
	learningServices

	closers []func() error
}

// Parts are what the layers above supply.
type Parts struct {
	Queue func(redis.UniversalClient) jobs.Queue
}

// Open checks the settings, connects, migrates, and makes the services. Redis need not be up.
func Open(ctx context.Context, env config.Environment, parts Parts) (_ *App, err error) {
	a := &App{Env: env}
	defer func() {
		if err != nil {
			err = errors.Join(err, a.Close())
		}
	}()
	for _, wire := range []func() error{
		func() error { return a.connect(ctx) },
		func() error { return a.wireCore(parts) },
		a.wireFeedback, a.wireWorlds, a.wireSearch, a.wireLearning,
	} {
		if err := wire(); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func (a *App) connect(ctx context.Context) (err error) {
	if a.Server, err = config.Read[config.Server](a.Env); err != nil {
		return err
	}
	if a.Redis, err = openRedis(a.Server.RedisURL); err != nil {
		return err
	}
	a.closers = append(a.closers, a.Redis.Close)
	if a.DB, err = models.Open(a.Server.DatabaseURL, a.Server.DatabaseConnections); err != nil {
		return err
	}
	a.closers = append(a.closers, func() error { return models.Close(a.DB) })
	if err := models.Migrate(ctx, a.DB); err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	return nil
}

func (a *App) wireCore(parts Parts) error {
	jobSettings, err := config.Read[jobs.Settings](a.Env)
	if err != nil {
		return err
	}
	accessSettings, err := config.Read[access.Settings](a.Env)
	if err != nil {
		return err
	}
	modelSettings, err := config.Read[backends.Settings](a.Env)
	if err != nil {
		return err
	}
	if a.Backends, err = backends.New(modelSettings); err != nil {
		return err
	}
	a.closers = append(a.closers, func() error {
		a.Backends.Close()
		return nil
	})
	a.Jobs = jobs.New(a.DB, parts.Queue(a.Redis), jobSettings)
	a.Access = access.New(a.DB, accessSettings)
	a.Catalog = catalog.New(a.DB, a.Backends)
	a.Jobs.Every("sessions", time.Hour, a.Access.Prune)
	a.Jobs.Every("model builds", 5*time.Second, a.Catalog.RecordBuilds)
	return nil
}

// Close releases what Open took, last first.
func (a *App) Close() (err error) {
	for _, release := range slices.Backward(a.closers) {
		err = errors.Join(err, release())
	}
	return err
}
