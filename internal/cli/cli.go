// Package cli holds the commands of the rankloop program. All but up, backup,
// restore and account are clients of the HTTP API.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"rankloop/internal/version"
)

// Exit codes. A gate's is apart from a failure's, so that a CI job can tell a
// worse ranking from a server that is down.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitGate        = 3
	exitInterrupted = 130
)

// An exitError ends the program with another code than exitFailed.
type exitError struct {
	error
	code int
}

func usage(format string, args ...any) error {
	return exitError{fmt.Errorf(format, args...), exitUsage}
}

type commands struct {
	session
	Version kong.VersionFlag `help:"Print the version."`

	Sync        syncCommand        `cmd:"" group:"Search" help:"Make a collection match a folder."`
	Search      searchCommand      `cmd:"" group:"Search" help:"Search a collection."`
	Collections collectionsCommand `cmd:"" group:"Search" help:"List the collections."`
	Worlds      worldsCommand      `cmd:"" group:"Search" help:"List a collection's Worlds."`
	Activate    activateCommand    `cmd:"" group:"Search" help:"Make searches follow a World."`
	Rollback    rollbackCommand    `cmd:"" group:"Search" help:"Go back to the World that was active before."`
	Rebuild     rebuildCommand     `cmd:"" group:"Search" help:"Compile the active World's index, if it is missing."`
	MCP         mcpCommand         `cmd:"" group:"Search" help:"Offer search to an assistant, as an MCP server."`

	Report   reportCommand   `cmd:"" group:"Feedback" help:"Report a log of searches, for review."`
	Import   importCommand   `cmd:"" group:"Feedback" help:"Add Training pairs from a file."`
	Export   exportCommand   `cmd:"" group:"Feedback" help:"Write out the Training pairs, or the events."`
	Learn    learnCommand    `cmd:"" group:"Feedback" help:"Tune a collection on the Training pairs."`
	Eval     evalCommand     `cmd:"" group:"Feedback" help:"Measure ranking quality, or gate a CI job on it."`
	Erase    eraseCommand    `cmd:"" group:"Feedback" help:"Erase events or documents for good."`
	Datasets datasetsCommand `cmd:"" group:"Feedback" help:"List your datasets."`

	Up      upCommand      `cmd:"" group:"Operate" help:"Run Rankloop on this machine, until Ctrl-C."`
	Backup  backupCommand  `cmd:"" group:"Operate" help:"Save all data to one file."`
	Restore restoreCommand `cmd:"" group:"Operate" help:"Load a backup into a new data folder or an empty database."`
	Keys    keysCommand    `cmd:"" group:"Operate" help:"List, make and revoke API keys."`
	Account accountCommand `cmd:"" group:"Operate" help:"Make an account or reset a password, straight in the database."`
}

// Run carries out a command line and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	line := &commands{session: session{in: stdin, out: stdout, err: stderr}}
	// Kong calls this after it has printed help or the version.
	answered := false
	parser := kong.Must(line, kong.Name("rankloop"), kong.Description("Search that learns from review."),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { answered = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, FlagsLast: true, WrapUpperBound: 110}),
		kong.Vars{"version": version.Version}, kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(&line.session))
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	switch {
	case answered:
		return 0
	case err != nil:
		err = usage("%w\nAdd --help for the flags and examples.", err)
	default:
		err = command.Run()
	}
	if err == nil {
		return 0
	}
	if ctx.Err() != nil {
		line.note("Interrupted.")
		return exitInterrupted
	}
	line.note("rankloop: %s", strings.TrimSpace(printable(err.Error())+"\n"+advice(err)))
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return exitFailed
}
