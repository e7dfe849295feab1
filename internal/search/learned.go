package search

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"rankloop/internal/blob"
	"rankloop/internal/compile"
	"rankloop/internal/labels"
	"rankloop/internal/tuning"
)

// What a search says of a tuning that it could not apply in full.
const (
	tuningUnreadable = "tuning skipped: it cannot be loaded"
	tuningUnembedded = "tuning partly skipped: its queries are being embedded with the collection's new model"
)

// learned is what is kept beside an index file for its collection's tuning, for as long as the file is.
type learned struct {
	surveyed sync.Once
	places   *labels.Places

	loading sync.Mutex
	latest  atomic.Pointer[tuned]
	// readied is set once the file has been prepared ahead of a switch.
	readied atomic.Bool
}

// tuned is a tuning compiled for one index. It is at least as new as the collection's tuning revision that it names.
type tuned struct {
	id          string
	revision    int64
	overlay     *tuning.Overlay
	settings    tuning.Settings
	degradation string
}

// EmbedderKey names the model whose vectors an index has. It is empty for an index without any.
func EmbedderKey(profile *compile.Profile) string {
	if profile.Embedder == nil {
		return ""
	}
	return profile.Embedder.Key()
}

func (f *file) survey() *labels.Places {
	f.learned.surveyed.Do(func() { f.learned.places = labels.Survey(f.index) })
	return f.learned.places
}

// tuningOf gives the pointer's tuning. After a pair was withdrawn searches wait for the next overlay, as the last one still has the pair.
func (s *Service) tuningOf(ctx context.Context, f *file, pointer compile.Pointer) (*tuned, error) {
	current := func() *tuned {
		if t := f.learned.latest.Load(); t != nil && t.id == *pointer.TuningID && t.revision >= pointer.TuningRevision {
			return t
		}
		return nil
	}
	if t := current(); t != nil {
		return t, nil
	}
	f.learned.loading.Lock()
	defer f.learned.loading.Unlock()
	if t := current(); t != nil || ctx.Err() != nil {
		return t, ctx.Err()
	}
	// Others wait for this too, so it outlives a client that gives up.
	t, err := s.compileTuning(context.WithoutCancel(ctx), f, pointer)
	switch {
	case errors.Is(err, labels.ErrGone):
		return nil, blob.ErrGone // deleted since the pointer was read
	case err != nil:
		s.logFailure.Do(func() { slog.ErrorContext(ctx, "a search went without its tuning", "error", err) })
		return &tuned{degradation: tuningUnreadable}, nil
	}
	f.learned.latest.Store(t)
	return t, nil
}

func (s *Service) compileTuning(ctx context.Context, f *file, pointer compile.Pointer) (*tuned, error) {
	stored, err := labels.Load(s.cache.db.WithContext(ctx), *pointer.TuningID)
	if err != nil {
		return nil, err
	}
	t := &tuned{id: stored.ID, revision: pointer.TuningRevision, settings: stored.Settings}
	examples := f.survey().Examples(stored.Pairs)
	if embedder := EmbedderKey(pointer.Run.Profile); stored.Embedder != embedder {
		for i := range examples {
			examples[i].Vector = nil
		}
		if embedder != "" {
			t.degradation = tuningUnembedded
		}
	}
	t.overlay, err = tuning.NewOverlay(f.index, examples)
	return t, err
}

// ready takes a held file that is fetched ahead of a switch. If its collection has a tuning, it
// surveys the file meanwhile: the one part of an overlay whose cost grows with the index.
func (s *Service) ready(ctx context.Context, f *file) {
	if f.learned.readied.Swap(true) {
		f.release()
		return
	}
	go func() {
		defer f.release()
		<-f.loaded
		var hasTuning bool
		query := s.cache.db.WithContext(ctx).Raw(`SELECT tuning_id IS NOT NULL FROM collections WHERE id = ?`, f.origin.CollectionID)
		if f.err == nil && query.Scan(&hasTuning).Error == nil && hasTuning {
			f.survey()
		}
	}()
}
