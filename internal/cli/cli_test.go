package cli

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"rankloop/internal/local"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// A user runs commands against a real installation, found through a data folder.
type user struct {
	*testbed.Client
	t    *testing.T
	data string
}

func TestMain(m *testing.M) {
	// A developer's own server must never be the one that is tested.
	for _, name := range []string{"RANKLOOP_URL", "RANKLOOP_API_KEY", "RANKLOOP_COLLECTION", "RANKLOOP_DATASET"} {
		_ = os.Unsetenv(name)
	}
	os.Exit(m.Run())
}

func newUser(t *testing.T) *user {
	t.Parallel()
	u := &user{testbed.Start(t).Operator, t, t.TempDir()}
	credentials, err := json.Marshal(u.Credentials)
	stores.Must(t, err)
	stores.Must(t, os.WriteFile(local.CredentialsPath(u.data), credentials, 0o600))
	return u
}

type outcome struct {
	t        *testing.T
	code     int
	out, err string
}

func run(t *testing.T, stdin string, args ...string) outcome {
	var out, err bytes.Buffer
	code := Run(t.Context(), args, strings.NewReader(stdin), &out, &err)
	return outcome{t, code, out.String(), err.String()}
}

func (u *user) run(args ...string) outcome { return u.pipe("", args...) }

func (u *user) pipe(stdin string, args ...string) outcome {
	return run(u.t, stdin, append([]string{"--data", u.data}, args...)...)
}

// want checks the exit code, and that each text was printed.
func (o outcome) want(code int, texts ...string) outcome {
	o.t.Helper()
	if o.code != code {
		o.t.Fatalf("exit code %d, want %d:\n%s%s", o.code, code, o.out, o.err)
	}
	for _, text := range texts {
		if !strings.Contains(o.out+o.err, text) {
			o.t.Fatalf("%q is not in:\n%s%s", text, o.out, o.err)
		}
	}
	return o
}

func (o outcome) lacks(text string) outcome {
	o.t.Helper()
	if strings.Contains(o.out+o.err, text) {
		o.t.Fatalf("%q is in:\n%s%s", text, o.out, o.err)
	}
	return o
}

func (o outcome) into(v any) {
	o.t.Helper()
	stores.Must(o.t, json.Unmarshal([]byte(o.out), v))
}

// write puts files under dir, given as a name and then a text.
func write(t *testing.T, dir string, files ...string) string {
	t.Helper()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		stores.Must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		stores.Must(t, os.WriteFile(path, []byte(files[i+1]), 0o600))
	}
	return dir
}

func TestUsage(t *testing.T) {
	run(t, "").want(0, "sync", "report", "backup")
	run(t, "", "sync", "--help").want(0, "Examples:", "--dry-run")
	run(t, "", "serch").want(exitUsage, `did you mean "search"`)
	if version := run(t, "", "--version").want(0); strings.Count(version.out, "\n") != 1 || version.err != "" {
		t.Errorf("--version printed %q and %q", version.out, version.err)
	}
}

func TestErrorsSayWhatToDo(t *testing.T) {
	u := newUser(t)
	run(t, "", "--data", t.TempDir(), "keys").want(exitFailed, "rankloop up")
	u.run("--url", "search.example.com", "keys").want(exitUsage, "https://")
	u.run("--key", "fnf_wrong", "keys").want(exitFailed, "Check RANKLOOP_API_KEY")

	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), u.APIKey) {
			t.Error("the data folder's key went to another server")
		}
		http.NotFound(w, r)
	}))
	defer other.Close()
	u.run("--url", other.URL, "keys").want(exitUsage, "needs a key")
	u.run("--url", other.URL, "--key", "fnf_other", "keys").want(exitFailed, "did not come from Rankloop")

	write(t, u.data, "run/api.pid", "")
	u.run("keys").want(exitFailed, "no Rankloop is running")
}

func TestCollectionsPastTheFirstPage(t *testing.T) {
	u := newUser(t)
	for i := range 101 {
		u.Post(collectionsPath, testbed.M{"id": fmt.Sprintf("c%03d", i)}).Want(http.StatusCreated)
	}
	u.run("collections").want(0, "c000", "c100")
	u.run("collections", "--json").want(0, `"c000"`, `"c100"`)
	u.run("worlds").want(exitUsage, "c000", "c100")
}

func TestKeys(t *testing.T) {
	u := newUser(t)
	var made key
	u.run("keys", "create", "web", "--scope", "feedback:report,account:manage", "--json").want(0).into(&made)
	run(t, "", "--url", u.URL, "--key", made.Secret, "keys").want(0, "web", made.Prefix).lacks(made.Secret)
	u.run("--key", made.Secret, "keys", "create", "more", "--scope", "models:use").want(exitFailed, "403")
	id, _ := json.Marshal(made.ID)
	u.run("keys", "revoke", string(id)).want(0)
	u.run("--key", made.Secret, "keys").want(exitFailed, "401")
}

// proxy returns the URL of a proxy to the server, which passes on the requests
// that intercept does not answer.
func (u *user) proxy(intercept func(w http.ResponseWriter, r *http.Request, nthPost int) (answered bool)) string {
	target, err := url.Parse(u.URL)
	stores.Must(u.t, err)
	var posts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		nth := 0
		if r.Method == http.MethodPost {
			nth = int(posts.Add(1))
		}
		if !intercept(w, r, nth) {
			httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
		}
	}))
	u.t.Cleanup(server.Close)
	return server.URL
}
