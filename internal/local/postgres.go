package local

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const postgresSocket = ".s.PGSQL.5432"

// fixedSettings go on the command line, where no file can undo them.
var fixedSettings = []string{"listen_addresses=", "port=5432", "unix_socket_directories=.", "unix_socket_permissions=0700"}

// firstSettings go into a new cluster's postgresql.conf, for its owner to tune.
const firstSettings = `
# Rankloop
shared_buffers = 256MB
work_mem = 16MB
maintenance_work_mem = 128MB
max_connections = 200
max_wal_size = 2GB
random_page_cost = 1.1
jit = off
timezone = 'UTC'
# Statements and the details of errors can hold users' text.
log_min_error_statement = panic
log_error_verbosity = terse
`

// databaseURL reaches the Postgres of the data folder dir. Only the folder's
// owner can reach the socket, so there is no password.
func databaseURL(dir string) string {
	return "postgres://postgres@/postgres?port=5432&host=" + filepath.Join(socketRoot(dir), "postgres")
}

// StartPostgres starts the folder's Postgres, making its cluster the first
// time. Each of settings is "name=value".
func (f *Folder) StartPostgres(ctx context.Context, terminal io.Writer, settings ...string) (*Server, error) {
	as, err := postgresIdentity()
	if err != nil {
		return nil, err
	}
	bin, err := findPostgresServer(ctx, f.dir, as)
	if err != nil {
		return nil, err
	}
	cluster := f.path("postgres")
	if !exists(cluster) {
		if err := f.makeCluster(ctx, bin, as); err != nil {
			return nil, err
		}
	}
	if err := as.own(cluster); err != nil {
		return nil, err
	}
	var args []string
	for _, setting := range append(settings, fixedSettings...) {
		args = append(args, "-c", setting)
	}
	server := f.supervise("postgres", f.log("postgres", io.Discard), terminal, func(ctx context.Context, lastPID int) (*exec.Cmd, error) {
		removeLocksOf(lastPID, cluster)
		return as.commandOn(ctx, cluster, filepath.Join(bin, "postgres"), args...)
	})
	server.URL = databaseURL(f.dir)
	err = server.await(ctx, func(ctx context.Context) bool {
		conn, err := pgconn.Connect(ctx, server.URL)
		return err == nil && conn.Close(ctx) == nil
	})
	if err != nil {
		Stop(server)
		return nil, err
	}
	return server, nil
}

// removeLocksOf clears the lock files of a server known to be dead. Postgres
// would take any process that has its id now for that server, and not start.
func removeLocksOf(pid int, cluster string) {
	for _, name := range []string{"postmaster.pid", postgresSocket + ".lock"} {
		path := filepath.Join(cluster, name)
		if text, err := os.ReadFile(path); err == nil && strings.HasPrefix(string(text), fmt.Sprintln(pid)) {
			_ = os.Remove(path)
		}
	}
}

// makeCluster works under another name, so that an interrupted first start
// leaves no half-made cluster.
func (f *Folder) makeCluster(ctx context.Context, bin string, as *identity) error {
	draft := f.path("postgres.new")
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := as.own(draft); err != nil {
		return err
	}
	// Byte order never changes with the C library, so indexes stay valid.
	letterCase := "C.UTF-8"
	if runtime.GOOS == "darwin" {
		letterCase = "en_US.UTF-8"
	}
	log := f.log("postgres", io.Discard)
	defer log.close()
	run := func(program string, args ...string) error {
		return f.run(ctx, "initdb", log, func(ctx context.Context, _ int) (*exec.Cmd, error) {
			return as.commandOn(ctx, draft, filepath.Join(bin, program), args...)
		})
	}
	err := run("initdb", "--username=postgres", "--auth-local=trust", "--auth-host=reject", "--encoding=UTF8",
		"--locale=C", "--lc-ctype="+letterCase, "--data-checksums", "--no-instructions")
	if err != nil {
		return log.explain(fmt.Errorf("initdb failed: %w", err))
	}
	settings := firstSettings
	// lz4 is a build option. -C checks the settings, prints one and exits.
	if run("postgres", "-C", "default_toast_compression", "-c", "default_toast_compression=lz4") == nil {
		settings += "default_toast_compression = lz4\n"
	}
	if err := appendTo(filepath.Join(draft, "postgresql.conf"), settings); err != nil {
		return err
	}
	if err := os.Rename(draft, f.path("postgres")); err != nil {
		return err
	}
	return syncPath(f.dir)
}

func appendTo(path, text string) error {
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, append(before, text...), 0o600); err != nil {
		return err
	}
	return syncPath(path)
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return file.Sync()
}
