package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"rankloop/internal/local"
	"rankloop/internal/testbed/stores"
)

// bin holds the three programs, away from the checkout.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "rankloop-bin-"); err == nil {
		err = install()
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

func install() error {
	// Built like this test, the packages are in the build cache already.
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "install", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-s -w", "../...") //nolint:noctx // no test runs yet
	build.Env, build.Stderr = append(os.Environ(), "GOBIN="+bin), os.Stderr
	return build.Run()
}

// A shell runs a user's commands in a folder of its own, with no models.
type shell struct {
	t         *testing.T
	dir, data string
}

func newShell(t *testing.T) *shell {
	dir := t.TempDir()
	return &shell{t, dir, filepath.Join(dir, "data")}
}

func (s *shell) command(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script) //nolint:noctx // up is stopped by a signal, in a cleanup
	cmd.Dir = s.dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "RANKLOOP_") && !strings.HasPrefix(entry, "RANKLOOP_TOOLS=") || strings.HasPrefix(entry, "DATABASE_URL=")
	}), "PATH="+bin+":"+os.Getenv("PATH"), "RANKLOOP_DATA="+s.data, "RANKLOOP_EMBEDDER=none", "RANKLOOP_RERANKER=none",
		"RANKLOOP_PASSWORD_COST=4", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// run fails the test unless the script succeeds and prints each text.
func (s *shell) run(script string, texts ...string) {
	s.t.Helper()
	out, err := s.command(script).CombinedOutput()
	if err != nil || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(out), text) }) {
		s.t.Fatalf("%s\nended with %v, and should print %q:\n%s", script, err, texts, out)
	}
}

// A running is a `rankloop up` that has said that it is ready.
type running struct {
	*exec.Cmd
	welcome string
}

func (s *shell) up() running {
	s.t.Helper()
	cmd := s.command("exec rankloop up --listen 127.0.0.1:0")
	cmd.Stderr = s.t.Output()
	stdout, err := cmd.StdoutPipe()
	stores.Must(s.t, err)
	stores.Must(s.t, cmd.Start())
	s.t.Cleanup(func() { _, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() })
	// The welcome is one write.
	reader := bufio.NewReader(stdout)
	_, err = reader.Peek(1)
	stores.Must(s.t, err)
	welcome, _ := reader.Peek(reader.Buffered())
	return running{cmd, string(welcome)}
}

func (s *shell) credentials() local.Credentials {
	s.t.Helper()
	credentials, err := local.ReadCredentials(s.data)
	stores.Must(s.t, err)
	return credentials
}

func (s *shell) pid(server string) int {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.data, "run", server+".pid"))
	stores.Must(s.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	stores.Must(s.t, err)
	return pid
}
