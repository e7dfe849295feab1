// Rankloop is the command line: it runs everything on one machine, and is a
// client of any Rankloop's API.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"rankloop/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
