package local

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
)

func query(t *testing.T, url, sql string) (string, error) {
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close(t.Context()) }()
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil || len(results[len(results)-1].Rows) == 0 {
		return "", err
	}
	return string(results[len(results)-1].Rows[0][0]), nil
}

func eventually(t *testing.T, try func() error) {
	t.Helper()
	for end := time.Now().Add(time.Minute); try() != nil; time.Sleep(pollInterval) {
		if time.Now().After(end) {
			check(t, try())
		}
	}
}

func TestTheStoresRunAnywhereAndComeBackFromACrash(t *testing.T) {
	t.Parallel()
	// Too long for a socket, awkward in a URL, and under a folder that only we can enter.
	home := filepath.Join(t.TempDir(), "Zoë's files, "+strings.Repeat("x", 100))
	folder := must(Lock(filepath.Join(home, "data")))(t)
	check(t, os.Chmod(home, 0o700)) //nolint:gosec // a folder
	defer folder.Unlock()
	postgres := must(folder.StartPostgres(t.Context(), io.Discard))(t)
	defer Stop(postgres)
	queue := must(folder.StartRedis(t.Context(), io.Discard))(t)
	defer Stop(queue)

	const settings = `SELECT concat_ws(' ', current_setting('fsync'), current_setting('server_encoding'),
		'[' || current_setting('listen_addresses') || ']', lower('É'))`
	if got := must(query(t, postgres.URL, settings))(t); got != "on UTF8 [] é" {
		t.Errorf("settings: %s", got)
	}
	must(query(t, postgres.URL, "CREATE TABLE kept AS SELECT 'committed' AS word"))(t)
	_, err := query(t, postgres.URL, "ALTER TABLE kept ADD UNIQUE (word); INSERT INTO kept VALUES ('committed')")
	refused(t, err, "duplicate")
	before := must(query(t, postgres.URL, "SELECT pg_postmaster_start_time()"))(t)

	for _, name := range []string{"postgres", "redis"} {
		pid := must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(folder.path("run", name+".pid")))(t)))))(t)
		check(t, syscall.Kill(pid, syscall.SIGKILL))
	}
	eventually(t, func() error {
		word, err := query(t, postgres.URL, fmt.Sprintf("SELECT word FROM kept WHERE pg_postmaster_start_time() > '%s'", before))
		if word != "committed" {
			return fmt.Errorf("got %q: %w", word, err)
		}
		return nil
	})
	client := redis.NewClient(must(redis.ParseURL(queue.URL))(t))
	defer func() { _ = client.Close() }()
	eventually(t, func() error { return client.Ping(t.Context()).Err() })
	if port := must(client.ConfigGet(t.Context(), "port").Result())(t)["port"]; port != "0" {
		t.Errorf("Redis listens on port %s", port)
	}
	if log := string(must(os.ReadFile(folder.path("logs", "postgres.log")))(t)); strings.Contains(log, "committed") {
		t.Errorf("the log holds a row's text:\n%s", log)
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	t.Parallel()
	folder := must(Lock(t.TempDir()))(t)
	defer folder.Unlock()
	_, err := folder.StartRedis(t.Context(), io.Discard, "--databases", "plenty")
	refused(t, err, "redis did not start")
	refused(t, err, "plenty")
}

func TestBackupAndRestoreOnTheUsersOwnPostgres(t *testing.T) {
	t.Parallel()
	folder := must(Lock(t.TempDir()))(t)
	defer folder.Unlock()
	server := must(folder.StartPostgres(t.Context(), io.Discard, "fsync=off"))(t)
	defer Stop(server)
	// Each database belongs to a user with no other rights, as on a hosted service.
	database := func(name string) *Database {
		must(query(t, server.URL, "CREATE ROLE "+name+" LOGIN"))(t)
		must(query(t, server.URL, "CREATE DATABASE "+name+" OWNER "+name))(t)
		return External(strings.Replace(server.URL, "postgres@/postgres", name+":secret@/"+name, 1) + "&statement_timeout=60000")
	}
	source, target := database("source"), database("target")
	dir := t.TempDir()
	backup, cut, notes := filepath.Join(dir, "backup"), filepath.Join(dir, "cut"), filepath.Join(dir, "notes")
	refused(t, source.Backup(t.Context(), backup), "nothing to back up")

	const digest = "SELECT md5(string_agg(word, '' ORDER BY n)) FROM words"
	want := must(query(t, source.URL, "CREATE TABLE words AS SELECT n, md5(n::text) AS word FROM generate_series(1, 5000) n; "+digest))(t)
	check(t, source.Backup(t.Context(), backup))
	check(t, source.Backup(t.Context(), backup))
	if mode := must(os.Stat(backup))(t).Mode().Perm(); mode != 0o600 {
		t.Errorf("mode %o", mode)
	}

	check(t, os.WriteFile(notes, []byte("my notes"), 0o600))
	refused(t, source.Backup(t.Context(), notes), "is not a backup")
	refused(t, target.Restore(t.Context(), notes), "is not a file that")
	whole := must(os.ReadFile(backup))(t)
	check(t, os.WriteFile(cut, whole[:len(whole)/2], 0o600))
	refused(t, target.Restore(t.Context(), cut), "pg_restore failed")

	check(t, target.Restore(t.Context(), backup))
	refused(t, target.Restore(t.Context(), backup), "already holds data")
	if got := must(query(t, target.URL, digest))(t); got != want {
		t.Errorf("restored %s, want %s", got, want)
	}
}

func TestAPasswordStaysOutOfArguments(t *testing.T) {
	for _, url := range []string{"postgres://reader:s%40cret@db.example/app?sslmode=require", "postgres://db.example/app?password=s%40cret&sslmode=require&user=reader"} {
		address, password, err := splitPassword(url)
		check(t, err)
		if password != "s@cret" || strings.Contains(address, "cret") || !strings.HasPrefix(address, "postgres://reader@db.example/app?sslmode=require") {
			t.Errorf("%s gave %s and %s", url, address, password)
		}
	}
}
