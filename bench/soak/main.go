//go:build linux

// Soak runs an installation of its own under load, breaks it in every way that
// docs/operating.md lists, and holds it to its own record of what was acknowledged.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

func main() {
	seed := flag.Uint64("seed", 1, "chooses the order of the faults, and the load")
	count := flag.Int("faults", len(faults), "how many to inject; the default is each kind once")
	logs := flag.String("logs", "", "a new folder to keep the servers' logs in")
	flag.Parse()
	started := time.Now()
	if err := run(*seed, *count, *logs); err != nil {
		fmt.Fprintf(os.Stderr, "FAILED with seed %d: %v\n", *seed, err)
		os.Exit(1)
	}
	fmt.Printf("Passed: %d faults with seed %d in %v.\n", *count, *seed, time.Since(started).Round(time.Second))
}

func run(seed uint64, count int, logs string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	dir, err := os.MkdirTemp("", "rankloop-soak-")
	if err != nil {
		return err
	}
	s := &soak{cluster: &cluster{dir: dir}, record: newRecord(), random: rand.New(rand.NewPCG(seed, 0))}
	defer func() {
		s.stop()
		s.record.print()
		if logs != "" {
			err = errors.Join(err, os.CopyFS(logs, os.DirFS(filepath.Join(dir, "logs"))))
		}
		err = errors.Join(err, os.RemoveAll(dir))
	}()
	if err := s.start(ctx); err != nil {
		return err
	}
	if s.mounted {
		fmt.Println("A full disk is a tmpfs that is filled.")
	} else {
		fmt.Println("A full disk is a limit on the size of files, as this user may not mount a tmpfs.")
	}
	return s.run(ctx, count)
}
