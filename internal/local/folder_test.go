package local

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pgregory.net/rapid"
)

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func TestAFolderIsPrivateAndHasOneUser(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	check(t, os.Mkdir(dir, 0o750))
	first := must(Lock(dir))(t)
	if mode := must(os.Stat(dir))(t).Mode().Perm(); mode != 0o700 {
		t.Errorf("mode %o", mode)
	}
	if _, err := Lock(dir); !errors.Is(err, ErrInUse) {
		t.Errorf("a second lock: %v", err)
	}
	first.Unlock()
	must(Lock(dir))(t).Unlock()
}

func TestAFolderOfOtherFilesIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "thesis.tex"), nil, 0o600))
	before := must(os.Stat(dir))(t).Mode()
	_, err := Lock(dir)
	refused(t, err, "holds other files")
	if len(must(os.ReadDir(dir))(t)) != 1 || must(os.Stat(dir))(t).Mode() != before {
		t.Error("the folder was changed")
	}
}

func TestALeftoverIsStoppedAndAStrangerIsNot(t *testing.T) {
	dir := t.TempDir()
	folder := must(Lock(dir))(t)
	leave := func(name string, holdsLock bool) *exec.Cmd {
		pidFile, _, err := folder.takeOver(name)
		check(t, err)
		cmd := exec.CommandContext(t.Context(), "sleep", "60")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if holdsLock {
			cmd.ExtraFiles = []*os.File{pidFile}
		}
		check(t, cmd.Start())
		must(pidFile.WriteString(strconv.Itoa(cmd.Process.Pid)))(t)
		check(t, pidFile.Close())
		return cmd
	}
	// The stranger has come by the id of a process that is long gone.
	leftover, stranger := leave("api", true), leave("worker", false)
	check(t, leftover.Process.Signal(syscall.SIGSTOP))
	folder.Unlock()

	must(Lock(dir))(t).Unlock()
	refused(t, leftover.Wait(), "terminated")
	check(t, stranger.Process.Kill())
	refused(t, stranger.Wait(), "killed")
}

func TestPostgresKeepsToTheVersionThatMadeTheFolder(t *testing.T) {
	dir := t.TempDir()
	folder := must(Lock(dir))(t)
	defer folder.Unlock()
	check(t, os.Mkdir(folder.path("postgres"), 0o700))
	check(t, os.WriteFile(folder.path("postgres", "PG_VERSION"), []byte("99\n"), 0o600))
	if missing := must(Missing(t.Context(), dir))(t); !slices.Equal(missing, []string{"postgres@99"}) {
		t.Errorf("missing: %v", missing)
	}
	_, err := folder.StartPostgres(t.Context(), io.Discard)
	refused(t, err, "install postgresql-99")
}

func TestAnOldONNXRuntimeIsPassedOver(t *testing.T) {
	tools := t.TempDir()
	t.Setenv("RANKLOOP_TOOLS", tools)
	t.Setenv("RANKLOOP_ONNXRUNTIME", "")
	for name, file := range map[string]string{"a": "libonnxruntime.so.1.21.0", "b": "libonnxruntime.1.24.2.dylib"} {
		lib := filepath.Join(tools, name, "lib")
		check(t, os.MkdirAll(lib, 0o700))
		check(t, os.WriteFile(filepath.Join(lib, file), nil, 0o600))
		check(t, os.Symlink(file, filepath.Join(lib, "libonnxruntime.so")))
	}
	if found := must(FindONNXRuntime())(t); filepath.Dir(found) != filepath.Join(tools, "b", "lib") {
		t.Errorf("found %s", found)
	}
}

func TestOnlyLinesForPeopleReachTheTerminal(t *testing.T) {
	path := filepath.Join(t.TempDir(), "api.log")
	rapid.Check(t, func(t *rapid.T) {
		_ = os.Remove(path)
		var all, want, terminal strings.Builder
		for _, line := range rapid.SliceOf(rapid.StringMatching(`\{?[a-z ]{0,9}\n`)).Draw(t, "lines") {
			all.WriteString(line)
			if line[0] != '{' {
				want.WriteString(line)
			}
		}
		log := &logFile{path: path, progress: &terminal}
		for piece := range slices.Chunk([]byte(all.String()), rapid.IntRange(1, 30).Draw(t, "piece")) {
			_, _ = log.Write(piece)
		}
		log.close()
		if stored, _ := os.ReadFile(path); string(stored) != all.String() || terminal.String() != want.String() {
			t.Fatalf("stored %q, showed %q", stored, terminal.String())
		}
	})
}
