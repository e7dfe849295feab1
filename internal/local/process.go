package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const (
	// stopGrace is how long a process may drain before it is killed.
	stopGrace = 40 * time.Second
	// leftoverGrace is the same for one that an earlier run left behind.
	leftoverGrace = 5 * time.Second
	pollInterval  = 10 * time.Millisecond
	// Restarts back off between these; a process that outlives the longest
	// pause starts the series again.
	minRestartPause = 100 * time.Millisecond
	maxRestartPause = 15 * time.Second
)

// stopSignal asks a process to finish. On SIGTERM Postgres would wait for its
// clients to leave.
func stopSignal(name string) syscall.Signal {
	if name == "postgres" {
		return syscall.SIGINT
	}
	return syscall.SIGTERM
}

// takeOver returns the locked pid file of the named process, and the id of the
// last one, now dead. A child inherits the lock, so it is held exactly as long
// as the child lives, and an id that has since been reused is never signalled.
func (f *Folder) takeOver(name string) (*os.File, int, error) {
	file, err := os.OpenFile(f.path("run", name+".pid"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, 0, err
	}
	text, _ := io.ReadAll(file)
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	lockWithin := func(patience time.Duration) bool {
		for end := time.Now().Add(patience); !tryLock(file); time.Sleep(pollInterval) {
			if time.Now().After(end) {
				return false
			}
		}
		return true
	}
	// Stopped holds the lock for an instant too.
	if lockWithin(10 * pollInterval) {
		return file, pid, nil
	}
	for _, signal := range []syscall.Signal{stopSignal(name), syscall.SIGKILL} {
		if pid > 1 {
			_ = syscall.Kill(-pid, signal)
			_ = syscall.Kill(-pid, syscall.SIGCONT)
		}
		if lockWithin(leftoverGrace) {
			return file, pid, nil
		}
	}
	_ = file.Close()
	return nil, 0, fmt.Errorf("a %s of an earlier run (process %d, or a child of it) will not stop", name, pid)
}

// A launch makes the command for one life of a process. It is given the id of
// the life before, or 0.
type launch func(ctx context.Context, lastPID int) (*exec.Cmd, error)

// run sees one life of a process through. Cancelling ctx stops it.
func (f *Folder) run(ctx context.Context, name string, output io.Writer, next launch) error {
	pidFile, lastPID, err := f.takeOver(name)
	if err != nil {
		return err
	}
	defer func() { _ = pidFile.Close() }()
	cmd, err := next(ctx, lastPID)
	if err != nil {
		return err
	}
	defer closeExtraFiles(cmd)
	cmd.ExtraFiles = append(cmd.ExtraFiles, pidFile)
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Cancel = func() error { return cmd.Process.Signal(stopSignal(name)) }
	cmd.WaitDelay = stopGrace
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// In a group of its own it misses the terminal's Ctrl-C, and is stopped in turn.
	cmd.SysProcAttr.Setpgid = true
	stopWithParent(cmd.SysProcAttr, stopSignal(name))
	// The kernel takes the thread that starts a child for its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	// Ids are padded so that a new one covers the old.
	if _, err := pidFile.WriteAt(fmt.Appendf(nil, "%-10d\n", cmd.Process.Pid), 0); err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	return cmd.Wait()
}

func closeExtraFiles(cmd *exec.Cmd) {
	for _, file := range cmd.ExtraFiles {
		_ = file.Close()
	}
}

// A Server is a child process that is started again whenever it ends.
type Server struct {
	// URL is where clients reach it.
	URL    string
	name   string
	log    *logFile
	cancel context.CancelFunc
	done   chan struct{}
	// ended receives the end of a life, until the server has been ready.
	ended chan error
	ready chan struct{}
}

// supervise starts a Server. Lines meant for people, and news of restarts, go
// to terminal.
func (f *Folder) supervise(name string, log *logFile, terminal io.Writer, next launch) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{name: name, log: log, cancel: cancel, done: make(chan struct{}), ended: make(chan error), ready: make(chan struct{})}
	go func() {
		defer close(s.done)
		defer log.close()
		for pause := minRestartPause; ; pause = min(2*pause, maxRestartPause) {
			began := time.Now()
			err := f.run(ctx, name, log, next)
			if err == nil {
				err = errors.New("exit status 0")
			}
			select {
			case s.ended <- err:
				return
			case <-ctx.Done():
			case <-s.ready:
			}
			if ctx.Err() != nil {
				return
			}
			if time.Since(began) > maxRestartPause {
				pause = minRestartPause
			}
			_, _ = fmt.Fprintf(terminal, "%s stopped (%v) and is being started again; see %s\n", name, err, log.path)
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	}()
	return s
}

// await returns once probe passes. If the server ends first, it is not started
// again, and the error quotes its log. There is no time limit: recovery and
// migrations take as long as the data needs.
func (s *Server) await(ctx context.Context, probe func(context.Context) bool) error {
	for !probe(ctx) {
		select {
		case err := <-s.ended:
			return s.log.explain(fmt.Errorf("%s did not start: %w", s.name, err))
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	close(s.ready)
	return nil
}

// Stop lets the servers drain, side by side, and waits until they have ended.
func Stop(servers ...*Server) {
	for _, s := range servers {
		s.cancel()
	}
	for _, s := range servers {
		<-s.done
	}
}
