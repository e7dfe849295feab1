// Package models holds the rows that both servers share, and the migrations
// that make their tables.
package models

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

const connectTimeout = 2 * time.Second

// Open makes a pool of at most that many connections. Times come back in UTC.
func Open(url string, connections int) (*gorm.DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and with it perhaps a password.
		return nil, errors.New("DATABASE_URL is not a Postgres URL, such as postgres://user:password@host/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	sockets := tap(config)
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		// Compiling a plan costs more than any query here saves by it.
		_, err := conn.Exec(ctx, "SET jit = off")
		return err
	}))
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	pool.SetConnMaxIdleTime(5 * time.Minute)
	return gorm.Open(postgres.New(postgres.Config{Conn: pool}), &gorm.Config{
		Logger:                 logger.Discard, // it would print users' text
		Plugins:                map[string]gorm.Plugin{lineName: sockets},
		SkipDefaultTransaction: true,
		NowFunc:                func() time.Time { return time.Now().UTC().Truncate(time.Microsecond) },
	})
}

// Close closes the pool.
func Close(db *gorm.DB) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}

// OrMissing turns "no such row" into the caller's own error.
func OrMissing(err, missing error) error {
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return missing
	}
	return err
}

// Touched is the statement's error, or missing if it changed no row.
func Touched(statement *gorm.DB, missing error) error {
	if statement.Error == nil && statement.RowsAffected == 0 {
		return missing
	}
	return statement.Error
}

// IsDuplicate reports whether a unique constraint refused a write.
func IsDuplicate(err error) bool { return sqlState(err) == "23505" }

// IsReferenced reports whether a foreign key refused a write.
func IsReferenced(err error) bool { return sqlState(err) == "23503" || sqlState(err) == "23001" }

// IsOutage reports whether Postgres could not be reached or went away, so
// that the same request may succeed later.
func IsOutage(err error) bool {
	// Classes 08, 53 and 57: connection, resources, operator intervention.
	for _, class := range []string{"08", "53", "57"} {
		if strings.HasPrefix(sqlState(err), class) {
			return true
		}
	}
	_, refused := errors.AsType[*pgconn.ConnectError](err)
	_, broken := errors.AsType[net.Error](err)
	return refused || broken || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}

func sqlState(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
