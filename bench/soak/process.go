//go:build linux

package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// patience is long because the machine may be busy; a passing run never waits it out.
const patience = 2 * time.Minute

// process is a child that can be killed and started again, with one log for all its lives.
type process struct {
	name, log string
	command   []string
	env       []string

	cmd   *exec.Cmd
	ended chan struct{}
}

// start refuses to cover up a last life that crashed.
func (p *process) start(more ...string) error {
	if p.cmd != nil && p.cmd.ProcessState.ExitCode() > 0 {
		return fmt.Errorf("%s ended by itself: %s", p.name, p.cmd.ProcessState)
	}
	log, err := os.OpenFile(p.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, ended := exec.Command(p.command[0], slices.Concat(p.command[1:], more)...), make(chan struct{})
	cmd.Env, cmd.Stdout, cmd.Stderr = p.env, log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.ended = cmd, ended
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	return nil
}

func (p *process) signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

func (p *process) kill() {
	if p.cmd != nil {
		p.signal(syscall.SIGKILL)
		<-p.ended
	}
}

func (p *process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// terminate expects a clean exit.
func (p *process) terminate() error {
	p.signal(syscall.SIGTERM)
	select {
	case <-p.ended:
	case <-time.After(patience):
		return fmt.Errorf("%s ignores SIGTERM", p.name)
	}
	if !p.cmd.ProcessState.Success() {
		return fmt.Errorf("on SIGTERM %s ended with %s", p.name, p.cmd.ProcessState)
	}
	return nil
}

// peakMiB is the most memory that this life has had resident.
func (p *process) peakMiB() (int, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, err = fmt.Sscan(rest, &kib)
	return kib >> 10, err
}

// family is a process and its children. Those of Postgres lead groups of their own.
func family(pid int) []int {
	all := []int{pid}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for _, field := range strings.Fields(string(children)) {
		if child, err := strconv.Atoi(field); err == nil {
			all = append(all, child)
		}
	}
	return all
}

// host is a loopback address of this run's own, so that nothing takes the port of a process while it is down.
var host = fmt.Sprintf("127.%d.%d.%d", 64+os.Getpid()>>16, os.Getpid()>>8&255, os.Getpid()&255)

// freePorts finds n different ones on host.
func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", host+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// pause reports whether ctx is still live afterwards.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// until waits for holds to return nil.
func until(ctx context.Context, what string, holds func() error) error {
	for deadline := time.Now().Add(patience); ; {
		err := holds()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) || !pause(ctx, 50*time.Millisecond) {
			return fmt.Errorf("gave up waiting until %s: %w", what, err)
		}
	}
}

// expect is nil if holds.
func expect(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}
