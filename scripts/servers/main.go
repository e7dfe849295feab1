// Servers runs a command beside a Postgres and a Redis of its own, whose
// addresses it passes in the variables that the tests read. With no command it
// lists the programs that are missing, for scripts/test to install.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"rankloop/internal/local"
)

func main() {
	err := run(os.Args[1:])
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // only the command's own status passes through
		os.Exit(max(exit.ExitCode(), 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(command []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp("", "rankloop-test-")
	if err != nil {
		return err
	}
	defer func() {
		if failed := os.RemoveAll(dir); failed != nil {
			err = errors.Join(err, failed)
		}
	}()
	if len(command) == 0 {
		missing, err := local.Missing(ctx, dir)
		for _, name := range missing {
			fmt.Println(name)
		}
		return err
	}

	library, err := local.FindONNXRuntime()
	if err != nil {
		return err
	}
	folder, err := local.Lock(dir)
	if err != nil {
		return err
	}
	defer folder.Unlock()
	postgres, err := folder.StartPostgres(ctx, os.Stderr, "fsync=off", "full_page_writes=off", "max_connections=300")
	if err != nil {
		return err
	}
	defer local.Stop(postgres)
	// Each test takes a Redis database for itself.
	redis, err := folder.StartRedis(ctx, os.Stderr, "--databases", "4096")
	if err != nil {
		return err
	}
	defer local.Stop(redis)

	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), "RANKLOOP_TEST_DATABASE_URL="+postgres.URL, "RANKLOOP_TEST_REDIS_URL="+redis.URL, "RANKLOOP_ONNXRUNTIME="+library)
	return cmd.Run()
}
