// Command worker runs the background jobs. It keeps no state but a cache, so
// any number may run.
package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/alecthomas/kong"

	"rankloop/internal/app"
	"rankloop/internal/extract/pdf"
	"rankloop/internal/version"
	"rankloop/tasks"
)

func main() {
	var flags struct {
		Version kong.VersionFlag `help:"Print the version."`
	}
	kong.Parse(&flags, kong.Vars{"version": version.Version},
		kong.Description("Run background jobs. Settings come from the environment: see docs/configuration.md."))
	app.Main("worker", app.Parts{Queue: tasks.NewQueue}, func(ctx context.Context, a *app.App) error {
		pdfs := pdf.NewReader(a.Server.CacheDir)
		a.Compile.ReadPDFsWith(pdfs)
		slog.Info("working", "version", version.Version)
		return errors.Join(tasks.Work(ctx, a.Redis, a.Jobs), pdfs.Close())
	})
}
