package search

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"rankloop/internal/blob"
	"rankloop/internal/compile"
	"rankloop/internal/fault"
	"rankloop/internal/index"
	"rankloop/internal/labels"
	"rankloop/internal/pipeline"
	"rankloop/internal/tuning"
)

// errDisk is this replica's own trouble, so another may answer.
var errDisk = fault.New(http.StatusServiceUnavailable, "index_unavailable",
	"This server cannot keep the index on its disk. Try again shortly.").After(time.Second)

// SetUp is a pointer made ready to search: its index, models and tuning. Close it.
type SetUp struct {
	pipeline.Pipeline
	Pointer  compile.Pointer
	file     *file
	cache    *cache
	gate     gate
	excluded []string
	tuned    *tuned // nil without a tuning
}

// Open readies a pointer for the workspace. Evaluations use it too, with
// pointers of their own making. After an error for which Stale holds, read the pointer again.
func (s *Service) Open(ctx context.Context, workspaceID int64, pointer compile.Pointer) (*SetUp, error) {
	if err := s.compile.Searchable(ctx, pointer); err != nil {
		return nil, err
	}
	f, err := s.cache.acquire(ctx, pointer.Run.File)
	if _, damaged := errors.AsType[*blob.CorruptError](err); damaged || errors.Is(err, index.ErrCorrupt) {
		return nil, errors.Join(blob.ErrGone, s.compile.ReportCorrupt(ctx, pointer.Run.ID))
	}
	if _, disk := errors.AsType[*fs.PathError](err); disk {
		return nil, errDisk.Because(err)
	}
	if err != nil {
		return nil, err
	}
	setUp := &SetUp{Pointer: pointer, file: f, cache: s.cache, gate: newGate(workspaceID, pointer, f.origin)}
	setUp.Index, setUp.Weights = f.index, pipeline.DefaultWeights()
	// A model that is not configured stays nil, which the pipeline reports.
	setUp.Embedder, _ = s.catalog.Embedder(pointer.Revision)
	setUp.Reranker, _ = s.backends.Reranker()
	for _, tombstone := range pointer.Tombstones {
		setUp.excluded = append(setUp.excluded, tombstone.DocumentID)
	}
	if pointer.TuningID != nil {
		setUp.tuned, err = s.tuningOf(ctx, f, pointer)
	}
	if err := cmp.Or(err, setUp.check()); err != nil {
		setUp.Close()
		return nil, err
	}
	return setUp, nil
}

// Use has the set-up search with a tuning of the caller's making, in place of the pointer's.
func (u *SetUp) Use(overlay *tuning.Overlay, settings tuning.Settings) {
	u.tuned = &tuned{overlay: overlay, settings: settings}
}

// Places finds the index's regions by their text.
func (u *SetUp) Places() *labels.Places { return u.file.survey() }

// Stale reports whether an error only means that the pointer or the cache moved under a search.
func Stale(err error) bool { return errors.Is(err, blob.ErrGone) || errors.Is(err, errChanged) }

// Search runs the pipeline behind the tombstones and the gate.
func (u *SetUp) Search(ctx context.Context, request pipeline.Request) (pipeline.Result, error) {
	request.Excluded = u.excluded
	p := u.Pipeline
	if u.tuned != nil && u.tuned.overlay != nil {
		p = u.tuned.overlay.Tune(p, u.tuned.settings)
	}
	var found pipeline.Result
	err := u.file.read(func() (err error) {
		found, err = p.Search(ctx, request, u.gate.admits)
		return err
	})
	if u.tuned != nil && u.tuned.degradation != "" {
		found.Degradations = append(found.Degradations, u.tuned.degradation)
	}
	return found, cmp.Or(u.check(), err)
}

// check throws away a copy that was written to, and whatever was read from it.
func (u *SetUp) check() error {
	if u.file.intact() {
		return nil
	}
	u.cache.drop(u.file)
	return errChanged
}

// Close lets go of the index.
func (u *SetUp) Close() { u.file.release() }
