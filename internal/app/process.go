package app

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"rankloop/internal/config"
	"rankloop/models"
)

// Main is a server's life: it opens the App from the process's environment and
// calls run, whose context ends on SIGINT or SIGTERM. It does not return.
func Main(name string, parts Parts, run func(ctx context.Context, a *App) error) {
	if err := live(parts, run); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func live(parts Parts, run func(ctx context.Context, a *App) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var level slog.LevelVar
	slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: &level})))
	a, err := Open(ctx, config.FromProcess(), parts)
	if err != nil && ctx.Err() != nil {
		return nil // it was told to stop while it started
	}
	if err != nil {
		return err
	}
	level.Set(a.Server.LogLevel)
	// The watch outlasts ctx, as a server that drains still holds locks and has callers.
	watching, stopWatching := context.WithCancel(context.Background())
	defer stopWatching()
	go models.Watch(watching, a.DB)
	defer a.Close()
	return run(ctx, a)
}
