package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"rankloop/internal/config"
	"rankloop/models"
)

const (
	retryEvery = 250 * time.Millisecond
	sayEvery   = 10 * time.Second
)

// openPostgres waits for a Postgres that is away or still starting, as when a whole machine has just come up.
func openPostgres(ctx context.Context, settings config.Server) (*gorm.DB, error) {
	deadline := time.Now().Add(settings.DatabaseWait)
	for said := (time.Time{}); ; {
		db, err := models.Open(settings.DatabaseURL, settings.DatabaseConnections)
		if !mayPass(err) {
			return db, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("DATABASE_URL gave no connection within %v (RANKLOOP_DATABASE_WAIT): %w", settings.DatabaseWait, err)
		}
		if time.Since(said) >= sayEvery {
			slog.Warn("waiting for Postgres", "left", time.Until(deadline).Round(time.Second).String(), "error", err)
			said = time.Now()
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryEvery):
		}
	}
}

// mayPass goes by Postgres's own answer if it gave one, since no wait mends a wrong password or database.
func mayPass(err error) bool {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return models.IsOutage(answer)
	}
	return models.IsOutage(err)
}
