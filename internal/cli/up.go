package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"rankloop/docs"
	"rankloop/internal/local"
)

const sampleCollection = "rankloop-docs"

type upCommand struct {
	Listen  string `default:"127.0.0.1:8080" env:"RANKLOOP_LISTEN" placeholder:"HOST:PORT" help:"Where the API and the console listen. Default: 127.0.0.1:8080."`
	Missing bool   `help:"Only list the programs that it needs and cannot find."`
}

func (*upCommand) Help() string {
	return `It runs a private Postgres and Redis, the API server and a worker, and keeps everything in the data folder.

Examples:

    rankloop up
    rankloop up --data /srv/rankloop --listen 127.0.0.1:9000`
}

func (c *upCommand) Run(ctx context.Context, s *session) error {
	if c.Missing {
		names, err := local.Missing(ctx, s.dataFolder())
		for _, name := range names {
			_, _ = fmt.Fprintln(s.out, name)
		}
		return err
	}
	in, err := local.Up(ctx, s.dataFolder(), c.Listen, s.err)
	if err != nil {
		return err
	}
	defer in.Stop()
	if err := s.show(map[string]string{"url": in.URL, "data": in.Dir}, "%s", welcome(in)); err != nil {
		return err
	}
	if in.FirstStart() {
		if err := loadSample(ctx, in); err != nil && ctx.Err() == nil {
			s.note("The sample collection was not loaded, and the next start will try again: %v", err)
		}
	}
	<-ctx.Done()
	s.note("Stopping...")
	return nil
}

// loadSample makes the manual a collection, as any client would. The index
// compiles in the background, once the models are there.
func loadSample(ctx context.Context, in *local.Installation) error {
	s := &session{Data: in.Dir, err: io.Discard}
	report, err := (&syncCommand{Collection: sampleCollection}).sync(ctx, s, folder{FS: docs.Pages})
	if err != nil {
		return err
	}
	path := worldPath(s.api.Collection(sampleCollection), report.World.v.Version) + "/activate"
	if _, err := call[any](ctx, s, http.MethodPost, path, struct{}{}); err != nil {
		return err
	}
	return in.FinishFirstStart()
}

// welcome names no secret, since a terminal's output is often kept or shared.
func welcome(in *local.Installation) string {
	text := fmt.Sprintf("\nRankloop is ready. Ctrl-C stops it.\n\n  Console  %s\n  Logs     %s\n", in.URL, filepath.Join(in.Dir, "logs"))
	credentials, err := local.ReadCredentials(in.Dir)
	if err != nil {
		return text + fmt.Sprintf("  Sign in  as before. For a new password: %s account reset-password operator\n", invocation(in.Dir))
	}
	text += fmt.Sprintf("  Sign in  as %s, with the password in %s\n", credentials.Account, local.CredentialsPath(in.Dir))
	if !in.FirstStart() {
		return text
	}
	return text + fmt.Sprintf(`
In another terminal, search Rankloop's own manual:

  %[1]s search -c %[2]s 'how do I make a backup?'

Report a search that your own engine answered, to review it in the console:

  echo '{"query": "reset my password", "results": [{"text": "Billing runs monthly."}, {"text": "Choose Forgot password."}]}' | %[1]s report -
`, invocation(in.Dir), sampleCollection)
}

// invocation is how to call this program on the data folder dir, from anywhere.
func invocation(dir string) string {
	words := []string{"rankloop"}
	if self, err := os.Executable(); err == nil {
		if onPath, _ := exec.LookPath("rankloop"); onPath != self {
			words[0] = quoted(self)
		}
	}
	if dir != local.DefaultFolder() {
		words = append(words, "--data", quoted(dir))
	}
	return strings.Join(words, " ")
}
