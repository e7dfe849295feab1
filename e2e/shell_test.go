package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rankloop/internal/config"
	"rankloop/internal/local"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// root is the checkout, and bin holds the three programs, away from it.
var root, bin string

func TestMain(m *testing.M) {
	code := 1
	if err := install(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

func install() (err error) {
	if root, err = filepath.Abs(".."); err != nil {
		return err
	}
	if bin, err = os.MkdirTemp("", "rankloop-bin-"); err != nil {
		return err
	}
	// Built like this test, the packages are in the build cache already.
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "install", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-s -w", "../cmd/...") //nolint:noctx // no test runs yet
	build.Env, build.Stderr = append(os.Environ(), "GOBIN="+bin), os.Stderr
	return build.Run()
}

// A shell runs a user's commands in a folder of its own, with no models, and
// with none of the developer's settings that name a server.
type shell struct {
	t         *testing.T
	dir, data string
	env       []string
}

func newShell(t *testing.T) *shell {
	dir := t.TempDir()
	s := &shell{t: t, dir: dir, data: filepath.Join(dir, "data")}
	s.env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "RANKLOOP_") && name != "RANKLOOP_TOOLS" && name != "RANKLOOP_ONNXRUNTIME" || name == "DATABASE_URL"
	})
	return s.export("PATH="+bin+":"+os.Getenv("PATH"), "RANKLOOP_LISTEN=127.0.0.1:0", "RANKLOOP_EMBEDDER=none", "RANKLOOP_RERANKER=none",
		"RANKLOOP_PASSWORD_COST=4", "GORACE=atexit_sleep_ms=0")
}

func (s *shell) export(variables ...string) *shell {
	s.env = append(s.env, variables...)
	return s
}

// signIn sets the variables that the manual's examples read.
func (s *shell) signIn(c config.Credentials) *shell {
	return s.export("RANKLOOP_URL="+c.URL, "RANKLOOP_API_KEY="+c.APIKey, "OWNER="+c.Account, "PROJECT="+c.Project, fmt.Sprint("DATASET=", c.DatasetID))
}

func (s *shell) as(c *testbed.Client) *shell { return s.signIn(c.Credentials) }

func (s *shell) command(script string) *exec.Cmd {
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script) //nolint:noctx // servers are stopped by a signal, in a cleanup
	cmd.Dir, cmd.Env = s.dir, append(slices.Clip(s.env), "RANKLOOP_DATA="+s.data)
	return cmd
}

// run fails the test unless the script succeeds and prints each text.
func (s *shell) run(script string, texts ...string) string {
	s.t.Helper()
	return s.exits(0, script, texts...)
}

func (s *shell) exits(status int, script string, texts ...string) string {
	s.t.Helper()
	cmd := s.command(script)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(string(out), text) }) {
		s.t.Fatalf("%s\nshould exit with %d and print %q, but ended with %v:\n%s", script, status, texts, err, out)
	}
	return string(out)
}

func (s *shell) write(name, text string) {
	s.t.Helper()
	path := filepath.Join(s.dir, name)
	stores.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	stores.Must(s.t, os.WriteFile(path, []byte(text), 0o600))
}

// A running is a script that serves until the test ends.
type running struct {
	*os.Process
	// printed is its output up to when it was ready.
	printed string
	// ended is closed once the script and all that it started have ended, with err.
	ended chan struct{}
	err   error
}

// start returns once the script has printed what ready matches.
func (s *shell) start(script string, ready *regexp.Regexp) *running {
	s.t.Helper()
	log, err := os.Create(filepath.Join(s.t.TempDir(), "output"))
	stores.Must(s.t, err)
	cmd := s.command(script)
	// Through a pipe, so that Wait outlasts the script's children.
	cmd.Stdout = io.MultiWriter(log, s.t.Output())
	cmd.Stderr, cmd.SysProcAttr = cmd.Stdout, &syscall.SysProcAttr{Setpgid: true}
	stores.Must(s.t, cmd.Start())
	r := &running{Process: cmd.Process, ended: make(chan struct{})}
	go func() {
		r.err = cmd.Wait()
		_ = log.Close()
		close(r.ended)
	}()
	s.t.Cleanup(r.stop)
	for !ready.MatchString(r.printed) {
		select {
		case <-r.ended:
			s.t.Fatalf("%s\nended before it was ready: %v", script, r.err)
		case <-time.After(20 * time.Millisecond):
		}
		printed, err := os.ReadFile(log.Name())
		stores.Must(s.t, err)
		r.printed = string(printed)
	}
	return r
}

func (r *running) stop() {
	select {
	case <-r.ended:
	default:
		_ = syscall.Kill(-r.Pid, syscall.SIGTERM)
		<-r.ended
	}
}

var welcome = regexp.MustCompile(`Rankloop is ready`)

func (s *shell) up() *running {
	s.t.Helper()
	return s.start("exec rankloop up", welcome)
}

func (s *shell) credentials() config.Credentials {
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
