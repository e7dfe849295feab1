package models_test

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
	"rankloop/models"
)

func open(t *testing.T, url string) *gorm.DB {
	db, err := models.Open(url, 4)
	stores.Must(t, err)
	t.Cleanup(func() { stores.Must(t, models.Close(db)) })
	return db
}

func watch(t *testing.T, db *gorm.DB) {
	var watching sync.WaitGroup
	watching.Go(func() { models.Watch(t.Context(), db) })
	t.Cleanup(watching.Wait)
}

func TestOnlyASilentServerLosesItsTransaction(t *testing.T) {
	t.Parallel()
	url := stores.DatabaseURL(t)
	live, lost := open(t, url), open(t, url)
	watch(t, live)
	kept, abandoned := live.Begin(), lost.Begin()
	defer abandoned.Rollback()
	var pid int
	stores.Must(t, abandoned.Raw("SELECT pg_backend_pid()").Scan(&pid).Error)
	testbed.Until(t, "the session of a server that never beat is ended", func() bool {
		found := live.Exec("SELECT FROM pg_stat_activity WHERE pid = ?", pid)
		return found.Error == nil && found.RowsAffected == 0
	})
	stores.Must(t, kept.Commit().Error)
}

// gated passes writes on only while no one has locked its gate.
type gated struct {
	io.Writer
	gate *sync.RWMutex
}

func (g gated) Write(p []byte) (int, error) {
	g.gate.RLock()
	defer g.gate.RUnlock()
	return g.Writer.Write(p)
}

// relayed is a URL of the same database, whose answers stop while the gate is locked.
func relayed(t *testing.T, address string, gate *sync.RWMutex) string {
	target, err := pgconn.ParseConfig(address)
	stores.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	stores.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial(pgconn.NetworkAddress(target.Host, target.Port))
			if err != nil {
				return
			}
			go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
			go func() { _, _ = io.Copy(gated{client, gate}, server); _ = client.Close() }()
		}
	}()
	relay := url.URL{Scheme: "postgres", User: url.UserPassword(target.User, target.Password), Host: listener.Addr().String(), Path: target.Database}
	return relay.String() + "?sslmode=disable"
}

func TestASilentPostgresIsAnOutageThatPasses(t *testing.T) {
	t.Parallel()
	var gate sync.RWMutex
	db := open(t, relayed(t, stores.DatabaseURL(t), &gate))
	watch(t, db)

	gate.Lock()
	err := db.Exec("SELECT 1").Error
	gate.Unlock()
	if !models.IsOutage(err) {
		t.Errorf("a caller with no deadline got %v", err)
	}
	testbed.Until(t, "the same pool works again", func() bool { return db.Exec("SELECT 1").Error == nil })
}
