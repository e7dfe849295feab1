// Package local runs Rankloop on one machine: Postgres, Redis and the two
// servers, as supervised child processes around one private data folder.
package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
)

const (
	lockFile = "rankloop.lock"
	// aliasFile is a link to the folder's short name, while it has one.
	aliasFile = "run/alias"
	// maxSocketPath is what sun_path holds on macOS, the smaller of the two.
	maxSocketPath = 103
)

// ErrInUse says that another process holds the data folder.
var ErrInUse = errors.New("the data folder is in use")

// plainPath matches paths that need no escaping in a Postgres or Redis URL.
var plainPath = regexp.MustCompile(`^[\w./-]+$`)

// DefaultFolder is the data folder of a user who names none.
func DefaultFolder() string { return filepath.Join(userFolder(), "data") }

func userFolder() string {
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" {
		return filepath.Join(dir, "rankloop")
	}
	return filepath.Join(os.Getenv("HOME"), ".local", "share", "rankloop")
}

// A Folder is a data folder that this process has locked.
type Folder struct {
	dir  string
	lock *os.File
}

// Lock makes dir if need be, closes it to other users and takes its lock.
// It refuses a folder that holds anything but Rankloop's data.
func Lock(dir string) (*Folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := claim(dir); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, lockFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if !tryLock(lock) {
		_ = lock.Close()
		return nil, fmt.Errorf("%w: stop the Rankloop that runs on %s, or choose another folder with --data", ErrInUse, dir)
	}
	f := &Folder{dir: dir, lock: lock}
	if err := f.prepare(); err != nil {
		f.Unlock()
		return nil, err
	}
	return f, nil
}

func claim(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if uid, err := owner(dir); err != nil {
		return err
	} else if uid != os.Geteuid() {
		return fmt.Errorf("%s belongs to another user: run as that user, or choose another folder with --data", dir)
	}
	if !exists(filepath.Join(dir, lockFile)) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if name := entry.Name(); name != "lost+found" && name != ".DS_Store" && name != lockFile {
				return fmt.Errorf("%s holds other files: give --data a new or empty folder", dir)
			}
		}
	}
	return os.Chmod(dir, 0o700) //nolint:gosec // a folder needs its search bit
}

// prepare stops what an earlier run left behind, and lays out the folder.
func (f *Folder) prepare() error {
	for _, name := range []string{"run", "logs"} {
		if err := os.MkdirAll(f.path(name), 0o700); err != nil {
			return err
		}
	}
	for _, name := range []string{"api", "worker", "redis", "postgres", "initdb"} {
		pidFile, _, err := f.takeOver(name)
		if err != nil {
			return err
		}
		_ = pidFile.Close()
	}
	f.removeAlias()
	if len(f.path("postgres", postgresSocket)) <= maxSocketPath && plainPath.MatchString(f.dir) {
		return nil
	}
	// Not $TMPDIR, which may be long itself.
	parent, err := os.MkdirTemp("/tmp", "rankloop-")
	if err != nil {
		return err
	}
	alias := filepath.Join(parent, "data")
	return errors.Join(os.Symlink(alias, f.path(aliasFile)), os.Symlink(f.dir, alias))
}

func (f *Folder) removeAlias() {
	if alias, err := os.Readlink(f.path(aliasFile)); err == nil {
		// A copy of a folder names the original's alias, which is not ours to remove.
		if target, _ := os.Readlink(alias); target == f.dir {
			_ = os.Remove(alias)
			_ = os.Remove(filepath.Dir(alias))
		}
		_ = os.Remove(f.path(aliasFile))
	}
}

// Unlock gives the folder up. Stop its servers first.
func (f *Folder) Unlock() {
	f.removeAlias()
	_ = f.lock.Close()
}

func (f *Folder) path(names ...string) string {
	return filepath.Join(append([]string{f.dir}, names...)...)
}

// socketRoot is the name by which clients reach the sockets under dir. The
// servers bind relative names, so only clients meet the limit on its length.
func socketRoot(dir string) string {
	if alias, err := os.Readlink(filepath.Join(dir, aliasFile)); err == nil {
		return alias
	}
	return dir
}

// Stopped reports whether dir is a data folder whose API server is not running.
func Stopped(dir string) bool {
	pidFile, err := os.Open(filepath.Join(dir, "run", "api.pid"))
	if err != nil {
		return false
	}
	defer func() { _ = pidFile.Close() }()
	// A shared lock, so that two who ask do not take each other for the server.
	return syscall.Flock(int(pidFile.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil
}

// tryLock takes the file's lock, which lasts until every process that shares
// the descriptor has closed it or died.
func tryLock(file *os.File) bool {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func owner(path string) (int, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(path, &stat); err != nil {
		return 0, &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return int(stat.Uid), nil
}
