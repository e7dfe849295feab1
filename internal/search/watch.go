package search

import (
	"context"
	"log/slog"
	"time"
)

const (
	// watchEvery is inside any head start that a compile gives replicas before it switches.
	watchEvery = 250 * time.Millisecond
	// watchShare keeps the watch to a fiftieth of the time where there are very many collections.
	watchShare = 50
)

// Watch keeps this process's cache in step with Postgres until ctx ends. Dead
// and erased files go, and the file of a coming switch is fetched.
func (s *Service) Watch(ctx context.Context) {
	for failing := false; ; {
		started := time.Now()
		_, err := s.Tidy(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			slog.Warn("the index cache cannot be tidied", "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-time.After(min(max(watchEvery, watchShare*time.Since(started)), 20*watchEvery)):
		}
	}
}

// Tidy is one round of Watch. It returns how many files it removed.
func (s *Service) Tidy(ctx context.Context) (int, error) {
	return s.cache.purge(func() (map[string]bool, error) {
		live, err := s.compile.LiveFiles(ctx)
		names := make(map[string]bool, len(live))
		for _, one := range live {
			names[fileName(one.File)] = true
			if one.Ahead && s.serving.Load() {
				s.ready(ctx, s.cache.hold(one.File))
			}
		}
		s.pointers.forget(names)
		return names, err
	})
}

// Close unmaps the cache. Its files stay for the next start.
func (s *Service) Close() {
	for _, f := range s.cache.held() {
		s.cache.drop(f)
		<-f.loaded
	}
}
