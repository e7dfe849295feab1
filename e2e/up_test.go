package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

var pasteable = regexp.MustCompile(`(?m)^  (echo .*|rankloop .*)$`)

func TestUpFromFirstStartToRestore(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	up := s.up()
	credentials := s.credentials()
	if !strings.Contains(up.printed, credentials.URL) || strings.Contains(up.printed, credentials.Password) || strings.Contains(up.printed, credentials.APIKey) {
		t.Errorf("the welcome must give the address and no secret:\n%s", up.printed)
	}
	testbed.Until(t, "the sample is loaded", func() bool {
		_, err := os.Stat(filepath.Join(s.data, "first-start"))
		return err != nil
	})
	examples := pasteable.FindAllString(up.printed, -1)
	if len(examples) != 2 {
		t.Fatalf("no search and report in:\n%s", up.printed)
	}
	s.run(examples[0], "install.md")
	s.run(examples[1], "1 new")
	s.run("! rankloop up --listen 127.0.0.1:0", "in use")
	s.run("! rankloop up --data other --listen "+strings.TrimPrefix(credentials.URL, "http://"), "--listen")
	s.run("rankloop backup running.dump")

	const intact = "rankloop export --format events; rankloop search backup"
	stores.Must(t, syscall.Kill(s.pid("api"), syscall.SIGKILL))
	testbed.Until(t, "the API is back", func() bool { return s.command(intact).Run() == nil })

	// Frozen, the children outlive their parent, as they do where the kernel would not stop them.
	servers := []string{"api", "worker", "redis", "postgres"}
	for _, name := range servers {
		stores.Must(t, syscall.Kill(s.pid(name), syscall.SIGSTOP))
	}
	stores.Must(t, up.Kill())
	<-up.ended
	if up = s.up(); pasteable.MatchString(up.printed) {
		t.Errorf("a second start was taken for a first:\n%s", up.printed)
	}
	s.run(intact, "reset my password", "install.md")

	stores.Must(t, up.Signal(os.Interrupt))
	<-up.ended
	stores.Must(t, up.err)
	for _, name := range servers {
		if syscall.Kill(s.pid(name), 0) == nil {
			t.Errorf("%s is still running", name)
		}
	}
	s.run("! rankloop keys", "no Rankloop is running")
	s.run("rankloop account reset-password operator")
	if s.credentials().Password == credentials.Password {
		t.Error("credentials.json still has the old password")
	}
	s.run("! rankloop restore running.dump", "already holds data")

	s.run("rankloop restore running.dump --data restored && cp data/credentials.json restored")
	s.data = filepath.Join(s.dir, "restored")
	s.up()
	s.run(intact, "reset my password", "install.md")
}

func TestAccountsOnTheUsersOwnServers(t *testing.T) {
	t.Parallel()
	own := "export DATABASE_URL='" + stores.DatabaseURL(t) + "' REDIS_URL='" + stores.RedisURL(t) + "' RANKLOOP_DATA=; "
	s := newShell(t)
	s.export("XDG_DATA_HOME=" + s.dir)
	s.run(own+"rankloop account create admin --operator", `"api_key": "fnf_`)
	s.run(own+"! rankloop account create admin", "has this slug already")
	s.run(own+"rankloop account reset-password admin", `"password"`)
	s.exits(1, own+`DATABASE_URL="postgres:///absent?host=$PWD" rankloop account create late`, "no connection within 1s")

	// With a local server's data too, DATABASE_URL may be another program's.
	s.run("mkdir -p rankloop/data/postgres")
	s.exits(2, own+"rankloop backup monday.dump", "add --own-postgres, or --data")
	s.exits(2, own+"rankloop account reset-password admin", "add --own-postgres, or --data")
	s.run(own+"rankloop account reset-password admin --own-postgres", `"password"`)
}
