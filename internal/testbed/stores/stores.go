// Package stores gives each test its own schema in a real Postgres and its own
// database in a real Redis. scripts/test starts both servers.
package stores

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"gorm.io/gorm"

	"rankloop/models"
)

// redisDatabases is how many scripts/test gives its Redis. Database 0 deals out the others.
const redisDatabases = 4096

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func server(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		t.Fatalf("%s is not set: run the tests with scripts/test", variable)
	}
	return address
}

func withParameter(t testing.TB, address, name, value string) string {
	t.Helper()
	parsed, err := url.Parse(address)
	Must(t, err)
	query := parsed.Query()
	query.Set(name, value)
	parsed.RawQuery = query.Encode()
	return parsed.String()
}

// DatabaseURL names an empty schema that goes with the test.
func DatabaseURL(t testing.TB) string {
	t.Helper()
	address, schema := server(t, "RANKLOOP_TEST_DATABASE_URL"), "test_"+strings.ToLower(rand.Text())
	run := func(statement string) {
		conn, err := pgx.Connect(context.Background(), address)
		Must(t, err)
		_, err = conn.Exec(context.Background(), statement)
		Must(t, errors.Join(err, conn.Close(context.Background())))
	}
	run("CREATE SCHEMA " + schema)
	t.Cleanup(func() { run("DROP SCHEMA " + schema + " CASCADE") })
	return withParameter(t, address, "search_path", schema)
}

// Database opens a migrated schema that goes with the test.
func Database(t testing.TB) *gorm.DB {
	t.Helper()
	db, err := models.Open(DatabaseURL(t), 10)
	Must(t, err)
	t.Cleanup(func() { Must(t, models.Close(db)) })
	Must(t, models.Migrate(t.Context(), db))
	return db
}

// RedisURL names an empty Redis database.
func RedisURL(t testing.TB) string {
	t.Helper()
	address := server(t, "RANKLOOP_TEST_REDIS_URL")
	turn, err := connect(t, address).Incr(t.Context(), "turn").Result()
	Must(t, err)
	own := withParameter(t, address, "db", strconv.FormatInt(1+turn%(redisDatabases-1), 10))
	Must(t, connect(t, own).FlushDB(t.Context()).Err())
	return own
}

// Redis opens an empty Redis database.
func Redis(t testing.TB) *redis.Client {
	t.Helper()
	return connect(t, RedisURL(t))
}

func connect(t testing.TB, address string) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(address)
	Must(t, err)
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}
