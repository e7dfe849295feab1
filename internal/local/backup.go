package local

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/jackc/pgx/v5"
)

// dumpMagic opens an archive in pg_dump's custom format.
const dumpMagic = "PGDMP"

// Backup writes one consistent snapshot to path, in pg_dump's custom format,
// while the servers go on working. An earlier backup there is replaced only by
// a whole new one.
func (d *Database) Backup(ctx context.Context, path string) error {
	if exists(path) && checkBackup(path) != nil {
		return fmt.Errorf("%s exists and is not a backup: choose another name", path)
	}
	major, tables, err := d.inspect(ctx)
	if err != nil {
		return err
	}
	if tables == 0 {
		return errors.New("the database is empty, so there is nothing to back up")
	}
	draft, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithStaticPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = draft.Cleanup() }()
	// Indexes and vectors hardly compress, so the quickest level loses little.
	if err := d.client(ctx, "pg_dump", major, draft.File, "--format=custom", "--compress=1"); err != nil {
		return err
	}
	if err := draft.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return syncPath(filepath.Dir(path))
}

// Restore loads a backup, whole or not at all, into an empty database.
func (d *Database) Restore(ctx context.Context, path string) error {
	if err := checkBackup(path); err != nil {
		return err
	}
	major, tables, err := d.inspect(ctx)
	if err != nil {
		return err
	}
	if tables > 0 {
		return errors.New("the database already holds data, which a restore never replaces: restore into a new data folder (--data) or an empty database")
	}
	return d.client(ctx, "pg_restore", major, io.Discard, "--single-transaction", "--no-owner", "--no-privileges", "--no-comments", "--", path)
}

func checkBackup(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	head := make([]byte, len(dumpMagic))
	if _, err := io.ReadFull(file, head); err != nil || string(head) != dumpMagic {
		return fmt.Errorf("%s is not a file that `rankloop backup` or `pg_dump --format=custom` wrote", path)
	}
	return nil
}

// inspect returns the server's major version and how many tables users have made.
func (d *Database) inspect(ctx context.Context) (major, tables int, err error) {
	conn, err := pgx.Connect(ctx, d.URL)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = conn.Close(ctx) }()
	err = conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000, count(*)
		FROM pg_tables WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`).Scan(&major, &tables)
	return major, tables, err
}

// client runs pg_dump or pg_restore on the database. It prefers the server's
// own version, since a newer one may write SQL that the server does not know.
func (d *Database) client(ctx context.Context, name string, major int, stdout io.Writer, args ...string) error {
	program, ok := findPostgres(ctx, name, nil, func(v int) bool { return v == major })
	if !ok {
		program, ok = findPostgres(ctx, name, nil, func(v int) bool { return v > major })
	}
	if !ok {
		return fmt.Errorf("%s for PostgreSQL %[2]d is not installed: install postgresql-client-%[2]d (apt), postgresql@%[2]d (Homebrew) or postgresql=%[2]d (conda-forge)", name, major)
	}
	address, password, err := splitPassword(d.URL)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, program, append([]string{"--no-password", "--dbname=" + address}, args...)...)
	if password != "" {
		cmd.Env = append(os.Environ(), "PGPASSWORD="+password)
	}
	var complaint bytes.Buffer
	cmd.Stdout, cmd.Stderr = stdout, &complaint
	if err := cmd.Run(); err != nil {
		// Later lines may quote rows.
		first, _, _ := strings.Cut(complaint.String(), "\n")
		return fmt.Errorf("%s failed (%w): %s", name, err, first)
	}
	return nil
}

// splitPassword takes the password out of a URL, since every user can read a
// program's arguments. It also drops the session settings that only Go's
// driver accepts there.
func splitPassword(databaseURL string) (address, password string, err error) {
	config, err := pgx.ParseConfig(databaseURL)
	if err != nil {
		return "", "", err
	}
	u, err := url.Parse(databaseURL)
	if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
		return "", "", errors.New("DATABASE_URL must have the form postgres://USER:PASSWORD@HOST/DATABASE")
	}
	u.User = url.User(config.User)
	query := u.Query()
	query.Del("password")
	query.Del("default_query_exec_mode")
	for name := range config.RuntimeParams {
		query.Del(name)
	}
	// libpq does not read + as a space.
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return u.String(), config.Password, nil
}
