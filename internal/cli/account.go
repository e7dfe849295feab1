package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/go-json-experiment/json"

	"rankloop/internal/config"
	"rankloop/internal/local"
)

type accountCommand struct {
	Create        createAccountCommand `cmd:"" help:"Make an account with a project, and print its password and key."`
	ResetPassword resetPasswordCommand `cmd:"" help:"Give an account a new password, and print it."`
}

func (*accountCommand) Help() string {
	return whichDatabase + ` That needs REDIS_URL too.

Examples:

    rankloop account create admin --operator
    rankloop account reset-password admin`
}

type createAccountCommand struct {
	onDatabase
	Slug     string `arg:"" help:"The account's name."`
	Operator bool   `help:"Let it manage the installation."`
}

func (c *createAccountCommand) Run(ctx context.Context, s *session) error {
	return c.account(ctx, s, "create", fmt.Sprintf("--operator=%t", c.Operator), "--", c.Slug)
}

type resetPasswordCommand struct {
	onDatabase
	Slug string `arg:"" help:"The account's name."`
}

func (c *resetPasswordCommand) Run(ctx context.Context, s *session) error {
	return c.account(ctx, s, "reset-password", "--", c.Slug)
}

// account hands the work to the api program, which has the rules and the schema.
func (f onDatabase) account(ctx context.Context, s *session, args ...string) error {
	api, err := local.FindServer("api")
	if err != nil {
		return err
	}
	db, err := f.database(ctx, s)
	if err != nil {
		return err
	}
	defer db.Close()
	cmd := exec.CommandContext(ctx, api, append([]string{"account"}, args...)...)
	// A server waits minutes for Postgres, but a person wants to hear of a wrong address.
	cmd.Env = append(db.Environment(), "RANKLOOP_EMBEDDER=none", "RANKLOOP_RERANKER=none", "RANKLOOP_DATABASE_WAIT=1s")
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
	var credentials config.Credentials
	if err := json.Unmarshal(printed, &credentials); err != nil {
		return err
	}
	return db.KeepPassword(credentials.Account, credentials.Password)
}
