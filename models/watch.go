package models

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
)

const (
	beatEvery = time.Second
	// beatTimeout is how long Postgres may stay silent, twice in a row, before it counts as away.
	beatTimeout = 2 * time.Second
	// lostAfter is how long a server may miss its beats before the others end its transactions.
	lostAfter = 10 * time.Second

	lineName = "rankloop:line"
)

var errSilent = errors.New("the database has stopped answering")

// endLost is the beat too. A server's beats come under its name with " watch" after it. One that was lost
// before it could beat, as just after a restart of Postgres, is judged by how long its session has waited for it.
const endLost = `
	SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity s
	WHERE xact_start IS NOT NULL AND usename = current_user AND datname = current_database()
	  AND application_name ~ '^rankloop [A-Z2-7]{10}$' AND now() - $1::interval > coalesce(
		(SELECT max(state_change) FROM pg_stat_activity WHERE application_name = s.application_name || ' watch'),
		CASE WHEN wait_event_type = 'Client' THEN state_change END)`

// line is one pool's sockets. A frozen or unreachable Postgres closes none of
// them, so its callers would wait for ever unless this side hangs up.
type line struct {
	// beats is the configuration of the watch's own connection, which is never hung up on.
	beats *pgx.ConnConfig

	mu     sync.Mutex
	silent bool
	open   map[*socket]bool
}

// tap makes a line of the connections that config will open.
func tap(config *pgx.ConnConfig) *line {
	name := "rankloop " + rand.Text()[:10]
	config.RuntimeParams["application_name"] = name
	l := &line{beats: config.Copy(), open: map[*socket]bool{}}
	l.beats.RuntimeParams["application_name"] = name + " watch"
	config.DialFunc = l.dial
	return l
}

// Name and Initialize make it a gorm.Plugin, by which Watch finds it.
func (*line) Name() string              { return lineName }
func (*line) Initialize(*gorm.DB) error { return nil }

type socket struct {
	net.Conn
	line *line
}

func (s *socket) Close() error {
	s.line.mu.Lock()
	delete(s.line.open, s)
	s.line.mu.Unlock()
	return s.Conn.Close()
}

func (l *line) dial(ctx context.Context, network, address string) (net.Conn, error) {
	l.mu.Lock()
	silent := l.silent
	l.mu.Unlock()
	if silent {
		return nil, errSilent
	}
	conn, err := l.beats.DialFunc(ctx, network, address)
	if err != nil {
		return nil, err
	}
	s := &socket{conn, l}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.open[s] = true
	return s, nil
}

func (l *line) setSilent(silent bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case silent && !l.silent:
		slog.Error("Postgres is silent: requests are refused until it answers")
	case l.silent && !silent:
		slog.Info("Postgres is no longer silent")
	}
	if l.silent = silent; silent {
		for s := range l.open {
			_ = s.Conn.Close()
		}
	}
}

// Watch beats on a connection of its own until ctx ends. While Postgres is silent, the pool's
// callers fail at once. When another server falls silent, its transactions are ended, and with
// them the locks that it would hold until TCP gave up on it.
func Watch(ctx context.Context, db *gorm.DB) {
	l := db.Plugins[lineName].(*line)
	var conn *pgx.Conn
	beat := func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, beatTimeout)
		defer cancel()
		if conn == nil || conn.IsClosed() {
			if conn, err = pgx.ConnectConfig(ctx, l.beats); err != nil {
				return err
			}
		}
		var ended int
		if err = conn.QueryRow(ctx, endLost, lostAfter).Scan(&ended); ended > 0 {
			slog.Warn("a silent server's transactions were ended", "count", ended)
		}
		return err
	}
	for ctx.Err() == nil {
		// A refusal is no silence: callers get it as quickly. The second try tells
		// a silent Postgres from this process having been paused itself.
		silent := timedOut(beat())
		l.setSilent(silent && timedOut(beat()))
		select {
		case <-ctx.Done():
		case <-time.After(beatEvery):
		}
	}
	if conn != nil {
		_ = conn.Close(ctx)
	}
}

func timedOut(err error) bool {
	network, ok := errors.AsType[net.Error](err)
	return pgconn.Timeout(err) && !errors.Is(err, context.Canceled) || ok && network.Timeout()
}
