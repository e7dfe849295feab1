package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/go-json-experiment/json"

	"rankloop/internal/local"
)

const whichDatabase = `It works on the data folder, whether or not Rankloop is running there. With DATABASE_URL set and no --data, it works on that Postgres instead.`

// external is the user's own Postgres, if that is what the command is for.
func (s *session) external() *local.Database {
	url := os.Getenv("DATABASE_URL")
	if url == "" || s.Data != "" {
		return nil
	}
	s.note("Using the Postgres in DATABASE_URL.")
	return local.External(url)
}

func (s *session) database(ctx context.Context) (*local.Database, error) {
	if db := s.external(); db != nil {
		return db, nil
	}
	return local.Open(ctx, s.dataFolder(), s.err)
}

type backupCommand struct {
	File string `arg:"" help:"The file to write."`
}

func (*backupCommand) Help() string {
	return whichDatabase + `

Examples:

    rankloop backup monday.dump`
}

func (c *backupCommand) Run(ctx context.Context, s *session) error {
	db, err := s.database(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Backup(ctx, c.File); err != nil {
		return err
	}
	return s.show(map[string]string{"file": c.File}, "Saved %s.", c.File)
}

type restoreCommand struct {
	File string `arg:"" help:"A file that backup wrote."`
}

func (*restoreCommand) Help() string {
	return `It never replaces data. With DATABASE_URL set and no --data, it loads into that Postgres.

Examples:

    rankloop restore monday.dump --data restored`
}

func (c *restoreCommand) Run(ctx context.Context, s *session) (err error) {
	next := "Start api and worker on it."
	if db := s.external(); db != nil {
		err = db.Restore(ctx, c.File)
	} else {
		err = local.RestoreFolder(ctx, s.dataFolder(), c.File, s.err)
		next = fmt.Sprintf("Copy the old folder's credentials.json beside it if you have it, and run: rankloop up --data %s", quoted(s.dataFolder()))
	}
	if err != nil {
		return err
	}
	return s.show(map[string]string{"file": c.File}, "Restored, with all its passwords and keys.\n%s", next)
}

type accountCommand struct {
	Create        createAccountCommand `cmd:"" help:"Make an account with a project, and print its password and key."`
	ResetPassword resetPasswordCommand `cmd:"" help:"Give an account a new password, and print it."`
}

func (*accountCommand) Help() string {
	return whichDatabase + ` It then needs REDIS_URL too.

Examples:

    rankloop account create admin --operator
    rankloop account reset-password admin`
}

type createAccountCommand struct {
	Slug     string `arg:"" help:"The account's name."`
	Operator bool   `help:"Let it manage the installation."`
}

func (c *createAccountCommand) Run(ctx context.Context, s *session) error {
	return s.account(ctx, "create", fmt.Sprintf("--operator=%t", c.Operator), "--", c.Slug)
}

type resetPasswordCommand struct {
	Slug string `arg:"" help:"The account's name."`
}

func (c *resetPasswordCommand) Run(ctx context.Context, s *session) error {
	return s.account(ctx, "reset-password", "--", c.Slug)
}

// account hands the work to the api program, which has the rules and the schema.
func (s *session) account(ctx context.Context, args ...string) error {
	api, err := local.FindServer("api")
	if err != nil {
		return err
	}
	db, err := s.database(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	cmd := exec.CommandContext(ctx, api, append([]string{"account"}, args...)...)
	cmd.Env = append(db.Environment(), "RANKLOOP_EMBEDDER=none", "RANKLOOP_RERANKER=none")
	var log bytes.Buffer
	cmd.Stderr = &log
	printed, err := cmd.Output()
	if err != nil {
		// The reason is the last thing that it says.
		if at := strings.LastIndex("\n"+log.String(), "\napi: "); at >= 0 {
			return errors.New(strings.TrimSpace(log.String()[at+len("api: "):]))
		}
		return fmt.Errorf("api failed (%w): %s", err, &log)
	}
	if _, err := s.out.Write(printed); err != nil {
		return err
	}
	var credentials local.Credentials
	if err := json.Unmarshal(printed, &credentials); err != nil {
		return err
	}
	return db.KeepPassword(credentials.Account, credentials.Password)
}
