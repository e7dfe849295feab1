package local

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// An identity is the user that Postgres runs as, since it refuses root.
// Nil stands for the current user.
type identity struct{ uid, gid uint32 }

func postgresIdentity() (*identity, error) {
	if os.Geteuid() != 0 {
		return nil, nil //nolint:nilnil // nil is the current user
	}
	if runtime.GOOS != "linux" {
		return nil, errors.New("PostgreSQL does not run as root: run this as an ordinary user")
	}
	// The kernel's own id for nobody serves where no account has that name.
	as := &identity{65534, 65534}
	if nobody, err := user.Lookup("nobody"); err == nil {
		uid, _ := strconv.ParseUint(nobody.Uid, 10, 32)
		gid, _ := strconv.ParseUint(nobody.Gid, 10, 32)
		as = &identity{uint32(uid), uint32(gid)}
	}
	return as, nil
}

// command prepares one of Postgres's programs, free of the PG* variables that
// the user may have set for another server.
func (as *identity) command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = "/"
	cmd.Env = append(withoutPostgresSettings(os.Environ()), "LC_ALL=C")
	if as != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: as.uid, Gid: as.gid}}
	}
	return cmd
}

func withoutPostgresSettings(env []string) []string {
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PG") })
}

// commandOn prepares a program that works on the cluster in dir. Another user
// cannot walk the path to it, which is private from the data folder up, so it
// is handed the open folder and reaches it through /proc.
func (as *identity) commandOn(ctx context.Context, dir, path string, args ...string) (*exec.Cmd, error) {
	if as == nil {
		return as.command(ctx, path, append(args, "-D", dir)...), nil
	}
	open, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	cmd := as.command(ctx, path, append(args, "-D", "/proc/self/fd/3")...)
	cmd.ExtraFiles = []*os.File{open}
	return cmd, nil
}

// own gives dir to this user: a new cluster, or one that root has copied.
func (as *identity) own(dir string) error {
	uid, err := owner(dir)
	if as == nil || err != nil || uid == int(as.uid) {
		return err
	}
	give := func(path string) error { return os.Lchown(path, int(as.uid), int(as.gid)) }
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == dir {
			return err
		}
		return give(path)
	})
	if err != nil {
		return err
	}
	// Last, so that an interrupted walk is repeated.
	return give(dir)
}
