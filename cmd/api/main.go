// Command api serves the HTTP API and the console. It keeps no state but a
// cache, so any number of replicas may run.
package main

import (
	"context"
	"log/slog"
	"net"
	"os"
	"runtime"

	"github.com/alecthomas/kong"

	"rankloop/handlers"
	"rankloop/internal/app"
	"rankloop/internal/config"
	"rankloop/internal/version"
	"rankloop/tasks"
)

func main() {
	var flags struct {
		Version kong.VersionFlag `help:"Print the version."`
		Serve   struct{}         `cmd:"" default:"1" help:"Serve (the default). Settings come from the environment: see docs/configuration.md."`
		Account struct {
			Create struct {
				Slug     string `arg:""`
				Operator bool   `help:"Let the account manage the installation."`
			} `cmd:"" help:"Make an account and print its credentials."`
			ResetPassword struct {
				Slug string `arg:""`
			} `cmd:"" help:"Give an account a new password and print it."`
		} `cmd:"" help:"Work on accounts, straight in the database."`
	}
	command := kong.Parse(&flags, kong.Vars{"version": version.Version}).Command()
	app.Main("api", app.Parts{Queue: tasks.NewQueue}, func(ctx context.Context, a *app.App) error {
		switch command {
		case "account create <slug>":
			return show(a.CreateAccount(ctx, flags.Account.Create.Slug, flags.Account.Create.Operator))
		case "account reset-password <slug>":
			return show(a.ResetPassword(ctx, flags.Account.ResetPassword.Slug))
		}
		return serve(ctx, a)
	})
}

func show(credentials config.Credentials, err error) error {
	if err != nil {
		return err
	}
	return credentials.Print(os.Stdout)
}

func serve(ctx context.Context, a *app.App) error {
	settings, err := config.Read[handlers.Settings](a.Env)
	if err != nil {
		return err
	}
	handler, err := handlers.New(a)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen)
	if err != nil {
		return err
	}
	if settings.CredentialsFile != "" {
		if err := a.KeepCredentials(ctx, settings.CredentialsFile, localURL(listener)); err != nil {
			return err
		}
	}
	if settings.ServesSearch() {
		a.Backends.Warm()
	}
	// Untouched, the ballast takes no memory. Without it a heap of a few megabytes is collected every few batches.
	defer runtime.KeepAlive(make([]byte, 24<<20))
	slog.Info("serving", "address", listener.Addr().String(), "version", version.Version)
	return handlers.Serve(ctx, listener, handler)
}

// localURL reaches the listener from this machine.
func localURL(listener net.Listener) string {
	address := *listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String()
}
