// Package config reads settings from the environment. A package with settings
// of its own declares them as a struct with env tags. It also has the credentials that a server hands out.
package config

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"time"

	"github.com/caarlos0/env/v11"
)

// Environment maps variables to their values.
type Environment map[string]string

// FromProcess is this process's environment.
func FromProcess() Environment { return env.ToMap(os.Environ()) }

// Read fills a settings struct, and calls its Check method if it has one.
func Read[T any](from Environment) (T, error) {
	settings, err := env.ParseAsWithOptions[T](env.Options{Environment: from})
	if unread, ok := errors.AsType[env.ParseError](err); ok {
		// The library names the struct's field, which no operator has seen.
		if field, _ := reflect.TypeFor[T]().FieldByName(unread.Name); field.Tag.Get("envDefault") != "" {
			err = fmt.Errorf("%s must be spelled like its default, %s", field.Tag.Get("env"), field.Tag.Get("envDefault"))
		}
	}
	if err == nil {
		err = checkAmounts(reflect.ValueOf(settings))
	}
	if checked, ok := any(&settings).(interface{ Check() error }); ok && err == nil {
		err = checked.Check()
	}
	if err != nil {
		return settings, fmt.Errorf("settings: %w", err)
	}
	return settings, nil
}

// checkAmounts refuses a count, size or duration of zero or less, which none of them can work with.
func checkAmounts(settings reflect.Value) error {
	for field, value := range settings.Fields() {
		if value.CanInt() && field.Type != reflect.TypeFor[slog.Level]() && value.Int() <= 0 {
			return fmt.Errorf("%s must be more than zero", field.Tag.Get("env"))
		}
	}
	return nil
}

// Server holds what both servers need before they can open anything.
type Server struct {
	DatabaseURL string `env:"DATABASE_URL,notEmpty"`
	// DatabaseConnections caps one process's pool.
	DatabaseConnections int `env:"RANKLOOP_DATABASE_CONNECTIONS" envDefault:"20"`
	// DatabaseWait is how long a start waits for Postgres.
	DatabaseWait time.Duration `env:"RANKLOOP_DATABASE_WAIT" envDefault:"2m"`
	RedisURL     string        `env:"REDIS_URL,notEmpty"`
	// CacheDir holds only what can be made again.
	CacheDir string     `env:"RANKLOOP_CACHE_DIR"`
	LogLevel slog.Level `env:"RANKLOOP_LOG_LEVEL" envDefault:"info"`
}

// Check refuses what cannot work, and fills in the cache's default.
func (s *Server) Check() error {
	if s.DatabaseConnections < 4 {
		return errors.New("RANKLOOP_DATABASE_CONNECTIONS must be at least 4")
	}
	if s.CacheDir == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("set RANKLOOP_CACHE_DIR: %w", err)
		}
		s.CacheDir = filepath.Join(cache, "rankloop")
	}
	return nil
}
