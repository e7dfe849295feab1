// Package cli holds the commands of the rankloop program.
package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/alecthomas/kong"

	"rankloop/internal/local"
	"rankloop/internal/version"
)

type commands struct {
	Version kong.VersionFlag `help:"Print the version."`
	Up      upCommand        `cmd:"" help:"Run Rankloop on this machine."`
}

// Run carries out a command line and returns its exit code.
func Run(ctx context.Context, args []string, _ io.Reader, stdout, stderr io.Writer) int {
	parser := kong.Must(&commands{}, kong.Name("rankloop"), kong.Writers(stdout, stderr),
		kong.Vars{"version": version.Version, "data": local.DefaultFolder()}, kong.BindTo(ctx, (*context.Context)(nil)))
	command, err := parser.Parse(args)
	if err == nil {
		err = command.Run()
	}
	if err != nil {
		_, _ = fmt.Fprintln(stderr, "rankloop:", err)
		return 1
	}
	return 0
}

type upCommand struct {
	Data    string `default:"${data}" env:"RANKLOOP_DATA" help:"The data folder."`
	Listen  string `default:"127.0.0.1:8080" env:"RANKLOOP_LISTEN" help:"The address of the API and the console."`
	Missing bool   `help:"List the programs that are not installed, and exit."`
}

func (c *upCommand) Run(ctx context.Context, k *kong.Context) error {
	if c.Missing {
		names, err := local.Missing(ctx, c.Data)
		for _, name := range names {
			_, _ = fmt.Fprintln(k.Stdout, name)
		}
		return err
	}
	in, err := local.Up(ctx, c.Data, c.Listen, k.Stderr)
	if err != nil {
		return err
	}
	defer in.Stop()
	_, _ = fmt.Fprintf(k.Stdout, "Rankloop is ready at %s\nSign in with %s\n", in.Credentials.URL, local.CredentialsPath(in.Dir))
	<-ctx.Done()
	return nil
}
