package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

const (
	minPostgres = 15
	minRedis    = 7
	// minONNXRuntime is the x of 1.x.
	minONNXRuntime = 24
)

// A MissingError names a program that is not installed, and how to get it.
type MissingError struct {
	// Name is what scripts/setup.sh calls it.
	Name   string
	advice string
}

func (e *MissingError) Error() string { return e.advice }

// toolsFolder is where scripts/setup.sh installs. Root's is outside its home,
// which the user that Postgres runs as cannot enter.
func toolsFolder() string {
	if dir := os.Getenv("RANKLOOP_TOOLS"); dir != "" {
		return dir
	}
	if os.Geteuid() == 0 {
		return "/opt/rankloop/tools"
	}
	return filepath.Join(userFolder(), "tools")
}

// candidates lists the files called name on PATH, in the tools folder and in
// the folders that match the patterns, in that order.
func candidates(name string, patterns ...string) []string {
	var found []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
				found = append(found, path)
			}
		}
	}
	for _, pattern := range append([]string{filepath.Join(toolsFolder(), "*", "bin")}, patterns...) {
		matches, _ := filepath.Glob(filepath.Join(pattern, name))
		found = append(found, matches...)
	}
	return found
}

var versionNumber = regexp.MustCompile(`(?:\) |v=)(\d+)`)

// majorVersion runs a Postgres or Redis program for its version. It gives 0
// for one that does not run.
func majorVersion(cmd *exec.Cmd) int {
	out, _ := cmd.Output()
	match := versionNumber.FindSubmatch(out)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}

// findPostgres returns the path of one of Postgres's programs whose major
// version fits, and that the given user can run.
func findPostgres(ctx context.Context, name string, as *identity, fits func(major int) bool) (string, bool) {
	for _, path := range candidates(name,
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin", "/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
		"/Applications/Postgres.app/Contents/Versions/*/bin",
	) {
		// A link on PATH may stand apart from the program's siblings.
		if path, err := filepath.EvalSymlinks(path); err == nil && fits(majorVersion(as.command(ctx, path, "--version"))) {
			return path, true
		}
	}
	return "", false
}

// findPostgresServer returns the folder of a server that can open the data
// folder dir: of the major version that made it, if one did.
func findPostgresServer(ctx context.Context, dir string, as *identity) (string, error) {
	made, _ := os.ReadFile(filepath.Join(dir, "postgres", "PG_VERSION"))
	want, _ := strconv.Atoi(strings.TrimSpace(string(made)))
	path, ok := findPostgres(ctx, "postgres", as, func(major int) bool {
		return major >= minPostgres && (want == 0 || major == want)
	})
	switch {
	case ok:
		return filepath.Dir(path), nil
	case want != 0:
		return "", &MissingError{fmt.Sprintf("postgres@%d", want), fmt.Sprintf(
			"PostgreSQL %[1]d made this data folder and is not installed: install postgresql-%[1]d (apt), postgresql@%[1]d (Homebrew) or postgresql=%[1]d (conda-forge)", want)}
	}
	return "", &MissingError{"postgres", fmt.Sprintf(
		"PostgreSQL %d or newer is not installed: install postgresql with apt, Homebrew or conda-forge", minPostgres)}
}

// FindRedis returns the path of a Redis or Valkey server that is new enough.
func FindRedis(ctx context.Context) (string, error) {
	for _, name := range []string{"redis-server", "valkey-server"} {
		for _, path := range candidates(name, "/opt/homebrew/bin") {
			if majorVersion(exec.CommandContext(ctx, path, "--version")) >= minRedis {
				return path, nil
			}
		}
	}
	return "", &MissingError{"redis", fmt.Sprintf(
		"Redis %d or newer is not installed: install redis-server (apt, conda-forge) or redis (Homebrew)", minRedis)}
}

var libraryVersion = regexp.MustCompile(`libonnxruntime\D*1\.(\d+)`)

// FindONNXRuntime returns the path of the library that runs models in process.
func FindONNXRuntime() (string, error) {
	if path := os.Getenv("RANKLOOP_ONNXRUNTIME"); path != "" {
		return path, nil
	}
	places := []string{filepath.Join(toolsFolder(), "*", "lib")}
	for _, variable := range []string{"CONDA_PREFIX", "VIRTUAL_ENV"} {
		if prefix := os.Getenv(variable); prefix != "" {
			places = append(places, prefix+"/lib", prefix+"/lib/python*/site-packages/onnxruntime/capi")
		}
	}
	places = append(places, filepath.SplitList(os.Getenv("LD_LIBRARY_PATH"))...)
	places = append(places, os.Getenv("HOME")+"/.local/lib/python*/site-packages/onnxruntime/capi",
		"/usr/local/lib/python*/*-packages/onnxruntime/capi",
		"/usr/local/lib", "/usr/lib", "/usr/lib64", "/usr/lib/*-linux-gnu", "/opt/homebrew/lib", "/home/linuxbrew/.linuxbrew/lib")
	for _, place := range places {
		matches, _ := filepath.Glob(filepath.Join(place, "libonnxruntime.*"))
		for _, path := range matches {
			if filepath.IsAbs(path) && recentLibrary(path) {
				return path, nil
			}
		}
	}
	return "", &MissingError{"onnxruntime", fmt.Sprintf(
		"ONNX Runtime 1.%d or newer is not installed: install onnxruntime (pip, Homebrew) or onnxruntime-cpp (conda-forge), "+
			"and if it is still not found, set RANKLOOP_ONNXRUNTIME to its libonnxruntime file", minONNXRuntime)}
}

// recentLibrary judges by the file's real name, and trusts one with no version.
func recentLibrary(path string) bool {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || strings.HasSuffix(path, ".a") {
		return false
	}
	match := libraryVersion.FindStringSubmatch(filepath.Base(path))
	if match == nil {
		return true
	}
	minor, _ := strconv.Atoi(match[1])
	return minor >= minONNXRuntime
}

// wantsModels is false when the settings turn both models off.
func wantsModels() bool {
	return os.Getenv("RANKLOOP_EMBEDDER") != "none" || os.Getenv("RANKLOOP_RERANKER") != "none"
}

// Missing names the programs that the data folder dir needs and that are not
// installed, as scripts/setup.sh calls them.
func Missing(ctx context.Context, dir string) ([]string, error) {
	as, err := postgresIdentity()
	if err != nil {
		return nil, err
	}
	_, noPostgres := findPostgresServer(ctx, dir, as)
	_, noRedis := FindRedis(ctx)
	problems := []error{noPostgres, noRedis}
	if wantsModels() {
		_, noLibrary := FindONNXRuntime()
		problems = append(problems, noLibrary)
	}
	var names []string
	for _, problem := range problems {
		if missing, ok := errors.AsType[*MissingError](problem); ok {
			names = append(names, missing.Name)
		}
	}
	return names, nil
}

// FindServer returns the path of "api" or "worker". It looks only beside this
// program: such common names on PATH may be anyone's.
func FindServer(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), name)
	if !exists(path) {
		return "", fmt.Errorf("%s is missing: keep rankloop, api and worker in one folder, as `go install ./cmd/...` and the release archive do", path)
	}
	return path, nil
}
