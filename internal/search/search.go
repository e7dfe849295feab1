// Package search answers a caller's query from a collection's active World. It
// reads the pointer, keeps the index files, and guards the pipeline with the World Gate.
package search

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/admission"
	"rankloop/internal/catalog"
	"rankloop/internal/compile"
	"rankloop/internal/fault"
	"rankloop/internal/feedback"
	"rankloop/internal/inference"
	"rankloop/internal/inference/backends"
	"rankloop/internal/pipeline"
)

// staleTries is how often one search follows a pointer that moves under it.
const staleTries = 4

// Settings are the operator's choices.
type Settings struct {
	// InFlight caps the searches that one server works on at once.
	InFlight int64 `env:"RANKLOOP_SEARCHES_IN_FLIGHT" envDefault:"256"`
}

// Parts are what the service builds on.
type Parts struct {
	DB       *gorm.DB
	Catalog  *catalog.Service
	Compile  *compile.Service
	Feedback *feedback.Service
	Backends *backends.Set
	CacheDir string
}

// Service searches.
type Service struct {
	catalog   *catalog.Service
	compile   *compile.Service
	feedback  *feedback.Service
	backends  *backends.Set
	cache     *cache
	pointers  pointers
	admission *admission.Capacity
	// serving is set by the first search: a process that has none fetches nothing ahead.
	serving atomic.Bool
	// logFailure keeps a model's outage to a line a second.
	logFailure rate.Sometimes
}

// New makes the service. Run Watch beside it.
func New(parts Parts, settings Settings) *Service {
	return &Service{
		catalog: parts.Catalog, compile: parts.Compile, feedback: parts.Feedback, backends: parts.Backends,
		cache:      &cache{db: parts.DB, dir: filepath.Join(parts.CacheDir, "indexes"), files: map[string]*file{}},
		pointers:   pointers{read: parts.Compile.Pointer, last: map[collectionName]compile.Pointer{}},
		admission:  admission.New(settings.InFlight),
		logFailure: rate.Sometimes{Interval: time.Second},
	}
}

// Search answers from the collection's active World, and stores nothing unless the request asks for a report.
func (s *Service) Search(ctx context.Context, caller access.Caller, collection string, request Request) (*Answer, error) {
	started := time.Now()
	if err := caller.RequireOnCollections(access.CollectionsRead); err != nil {
		return nil, err
	}
	checked, err := request.check()
	if err != nil {
		return nil, err
	}
	if !s.admission.Take(caller.WorkspaceID, 1) {
		return nil, fault.ErrOverloaded
	}
	defer s.admission.Return(caller.WorkspaceID, 1)

	s.serving.Store(true)
	ctx = inference.WithTenant(ctx, caller.Workspace)
	for range staleTries {
		pointer, found, err := s.search(ctx, collectionName{caller.WorkspaceID, collection}, checked)
		if Stale(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, failure := range found.Failures {
			s.logFailure.Do(func() { slog.WarnContext(ctx, "a search went without a model", "error", failure) })
		}
		answer := newAnswer(pointer, found, time.Since(started))
		count(answer)
		if request.Report != nil {
			answer.Report = s.report(ctx, caller, collection, request, answer)
		}
		return answer, nil
	}
	return nil, errDisk
}

func (s *Service) search(ctx context.Context, name collectionName, request pipeline.Request) (used compile.Pointer, found pipeline.Result, err error) {
	// A reranker may be an outside service, which must not be sent a passage that has just been erased.
	err = s.pointers.with(ctx, name, !request.Rerank, func(ctx context.Context, pointer compile.Pointer) error {
		setUp, err := s.Open(ctx, name.workspaceID, pointer)
		if err != nil {
			return err
		}
		defer setUp.Close()
		used = pointer
		found, err = setUp.Search(ctx, request)
		return err
	})
	return used, found, err
}
