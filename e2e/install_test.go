package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rankloop/internal/testbed/stores"
)

// The manual's ways to install and start Rankloop.

// clone makes a clone from a git URL of the working tree as it stands, committed or not.
func clone(t *testing.T) string {
	s := newShell(t).export("CHECKOUT=" + root)
	s.run(`git init -q origin
		git -C origin --work-tree="$CHECKOUT" add --all
		git -C origin -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm 'The working tree'
		git clone -q "file://$PWD/origin" rankloop`)
	return filepath.Join(s.dir, "rankloop")
}

// newcomer is a shell in a new clone, with nothing of Rankloop on its PATH.
func newcomer(t *testing.T) *shell {
	// Without paths in them, all clones' packages share the build cache.
	s := newShell(t).export("PATH="+os.Getenv("PATH"), "GOFLAGS=-trimpath")
	s.dir = clone(t)
	return s
}

// runFromAClone runs the block's first line. The others must be steps of CI.
func runFromAClone(t *testing.T, blocks []*block) {
	first, others, _ := strings.Cut(blocks[0].text(t), "\n")
	for line := range strings.Lines(others) {
		if !isCIStep(t, line) {
			t.Errorf(".ci/run does not run %s", line)
		}
	}
	s := newcomer(t)
	s.start(first, welcome)
	followTheLoop(s)
}

// installElsewhere runs the loop on each of the two installs, with the clone gone.
func installElsewhere(t *testing.T, blocks []*block) {
	for _, way := range blocks[:2] {
		s, home := newcomer(t), t.TempDir()
		s.run(way.text(t, "~/", home+"/"))
		stores.Must(t, os.RemoveAll(s.dir))
		s.dir = home
		setPath, up, _ := strings.Cut(blocks[2].text(t, "~/", home+"/"), "\n")
		s.export("PATH=" + s.run(setPath+"\n"+`printf %s "$PATH"`))
		if versions := strings.Fields(s.run("rankloop --version; api --version; worker --version")); len(slices.Compact(versions)) != 1 || versions[0] == "dev" {
			t.Errorf("the programs have the versions %q", versions)
		}
		server := s.start(up, welcome)
		followTheLoop(s)
		server.stop()
	}
}

var serving = regexp.MustCompile(`"msg":"serving".*"address":"([^"]+)"`)

func ownServers(t *testing.T, blocks []*block) {
	s := newShell(t).export("RANKLOOP_CACHE_DIR=" + t.TempDir())
	script := blocks[0].text(t, "postgres://rankloop:PASSWORD@db/rankloop", "'"+stores.DatabaseURL(t)+"'", "redis://cache:6379/0", "'"+stores.RedisURL(t)+"'")
	printed := s.start(script+"wait", serving).printed
	account := printedAccount(t, printed)
	account.URL = "http://" + serving.FindStringSubmatch(printed)[1]
	followTheLoop(s.signIn(account))
}

// composeCommands needs no engine. Compose parses each command's flags, and
// finds its service in the file, with the secrets that the block wrote.
func composeCommands(t *testing.T, blocks []*block) {
	s := newShell(t)
	s.dir = clone(t)
	s.run(`compose() { if type -P docker-compose >/dev/null; then docker-compose "$@"; else command docker compose "$@"; fi; }
		docker() {
			[ "$1" = compose ]
			local flags=("$2")
			shift 2
			while [[ ${1:-} = -* ]]; do flags+=("$1") && shift; done
			compose "${flags[@]}" --help >/dev/null
			compose config --quiet ${1:+"$1"}
		}
		` + blocks[0].text(t) + "! docker compose exec absent true")
}
