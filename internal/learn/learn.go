// Package learn fits tunings on Training pairs, judges set-ups against the active one, and switches to what was proven.
package learn

import (
	"context"
	"errors"
	"net/http"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/catalog"
	"rankloop/internal/compile"
	"rankloop/internal/corpus"
	"rankloop/internal/fault"
	"rankloop/internal/feedback"
	"rankloop/internal/inference"
	"rankloop/internal/jobs"
	"rankloop/internal/labels"
	"rankloop/internal/pairs"
	"rankloop/internal/search"
	"rankloop/models"
)

var (
	tuneKind     = jobs.Kind{Name: "learn:tune", Lane: jobs.Learning, Keep: true}
	evaluateKind = jobs.Kind{Name: "learn:evaluate", Lane: jobs.Learning, Keep: true}
	reorderKind  = jobs.Kind{Name: "learn:reorder", Lane: jobs.Learning, Keep: true}
	// Searches wait for a carry, so it does not queue behind evaluations.
	carryKind = jobs.Kind{Name: "learn:carry", Lane: jobs.Compile}
)

// Refusals.
var (
	ErrTuningNotFound     = fault.New(http.StatusNotFound, "tuning_not_found", "The collection has no such tuning.")
	ErrEvaluationNotFound = fault.New(http.StatusNotFound, "evaluation_not_found", "There is no such evaluation.")
	ErrTuningNotReady     = fault.New(http.StatusConflict, "tuning_not_ready", "The tuning has not completed, or is too old to have been kept. Start a new one.")
	ErrTuningNotProven    = fault.New(http.StatusConflict, "tuning_not_proven", "")
	ErrBusy               = fault.New(http.StatusTooManyRequests, "too_many_evaluations", "The workspace has too many tunings and evaluations under way. Wait for one to end.").
				With("limit", maxUnderWay)
)

// Parts are what the service builds on.
type Parts struct {
	DB       *gorm.DB
	Jobs     *jobs.Service
	Catalog  *catalog.Service
	Pairs    *pairs.Service
	Feedback *feedback.Service
	Corpus   *corpus.Service
	Compile  *compile.Service
	Search   *search.Service
}

// Service learns and judges.
type Service struct {
	parts Parts
	db    *gorm.DB
}

// New makes the service, and registers its jobs and the hooks that keep tunings in step.
func New(parts Parts) *Service {
	s := &Service{parts: parts, db: parts.DB}
	parts.Jobs.Handle(tuneKind, s.handler(s.tune))
	parts.Jobs.Handle(evaluateKind, s.handler(s.evaluate))
	parts.Jobs.Handle(reorderKind, s.handler(s.reorder))
	parts.Jobs.Handle(carryKind, jobs.Handler{Do: s.carry})
	parts.Compile.OnSwitch(s.onSwitch)
	parts.Pairs.OnWithdrawal(withdraw)
	return s
}

// work is one attempt at a tuning or an evaluation.
type work struct {
	*jobs.Attempt
	row  models.Evaluation
	args arguments
}

// arguments are the ids of the two set-ups' model revisions.
type arguments struct {
	Baseline  int64 `json:"baseline"`
	Candidate int64 `json:"candidate"`
}

func (s *Service) handler(do func(context.Context, *work) error) jobs.Handler {
	return jobs.Handler{Do: func(ctx context.Context, attempt *jobs.Attempt) error {
		w := &work{Attempt: attempt}
		if err := attempt.Args(&w.args); err != nil {
			return err
		}
		err := models.OrMissing(s.db.WithContext(ctx).Take(&w.row, "id = ?", attempt.Job.ID).Error, ErrEvaluationNotFound)
		if err == nil {
			err = do(inference.Patient(ctx), w)
		}
		return explain(err)
	}}
}

// explain words an attempt's error for the user, and says whether another attempt could help.
func explain(err error) error {
	refusal, refused := fault.As(err)
	_, ofModel := errors.AsType[*inference.Error](err)
	switch {
	case errors.Is(err, corpus.ErrErased), search.Stale(err):
		return jobs.Later(0)
	case errors.Is(err, labels.ErrGone):
		return &jobs.Failure{Class: "INPUT_GONE", Message: "A tuning that this needs has been deleted.", Permanent: true}
	case refused:
		return &jobs.Failure{Class: "INPUT_GONE", Message: refusal.Message, Permanent: refusal.Status < http.StatusInternalServerError, Cause: err}
	case ofModel:
		return &jobs.Failure{Class: "MODEL_UNAVAILABLE", Message: "A model failed: " + inference.Reason(err) + ".", Cause: err}
	}
	return err
}

// pointer reads a collection's for a caller who passes the bar of every route here.
func (s *Service) pointer(ctx context.Context, caller access.Caller, slug string) (compile.Pointer, error) {
	if err := caller.RequireOnCollections(access.CollectionsCompile); err != nil {
		return compile.Pointer{}, err
	}
	return s.parts.Compile.Pointer(ctx, caller.WorkspaceID, slug)
}

func (s *Service) dataset(ctx context.Context, caller access.Caller, id int64, scope access.Scope) (catalog.Dataset, error) {
	if id <= 0 {
		return catalog.Dataset{}, fault.Invalid(fault.Body("datasetId"), "missing", "Must be the id of a dataset.")
	}
	return s.parts.Catalog.Dataset(ctx, caller, catalog.DatasetRef{ID: id}, scope)
}
