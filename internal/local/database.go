package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A Database is a Postgres to work on directly: a data folder's or the user's own.
type Database struct {
	URL string
	// dir is the data folder, if it has one.
	dir string
	// release undoes what it took to reach it.
	release func()
}

// External is the user's own Postgres.
func External(url string) *Database { return &Database{URL: url, release: func() {}} }

// HoldsData reports whether dir is a data folder with a database.
func HoldsData(dir string) bool { return exists(filepath.Join(dir, "postgres")) }

// Open reaches the database of the data folder dir. If Rankloop is not running
// there, it starts Postgres alone, until Close.
func Open(ctx context.Context, dir string, terminal io.Writer) (*Database, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if !HoldsData(dir) {
		return nil, fmt.Errorf("%s holds no Rankloop data: name the data folder with --data, or set DATABASE_URL and add --own-postgres", dir)
	}
	folder, err := Lock(dir)
	if errors.Is(err, ErrInUse) {
		return &Database{URL: databaseURL(dir), dir: dir, release: func() {}}, nil
	}
	if err != nil {
		return nil, err
	}
	return folder.database(ctx, terminal)
}

func (f *Folder) database(ctx context.Context, terminal io.Writer) (*Database, error) {
	server, err := f.StartPostgres(ctx, terminal)
	if err != nil {
		f.Unlock()
		return nil, err
	}
	return &Database{URL: server.URL, dir: f.dir, release: func() { Stop(server); f.Unlock() }}, nil
}

// Environment is what the api program needs to work on this database.
func (d *Database) Environment() []string {
	if d.dir == "" {
		return os.Environ()
	}
	return environment(d.dir)
}

// Close stops whatever Open started.
func (d *Database) Close() { d.release() }

// RestoreFolder makes the new data folder dir from a backup.
func RestoreFolder(ctx context.Context, dir, backup string, terminal io.Writer) error {
	if err := checkBackup(backup); err != nil {
		return err
	}
	folder, err := Lock(dir)
	if err != nil {
		return err
	}
	db, err := folder.database(ctx, terminal)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Restore(ctx, backup); err != nil {
		return err
	}
	if err := os.Remove(folder.path(firstStartFile)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
