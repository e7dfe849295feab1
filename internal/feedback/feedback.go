// Package feedback stores the searches that application servers report, and
// the owner's review of them. It runs no model and connects to nothing that an event names.
package feedback

import (
	"net/http"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/coalesce"
	"rankloop/internal/fault"
	"rankloop/internal/pairs"
	"rankloop/internal/ratelimit"
	"rankloop/internal/tally"
)

// Limits that no operator changes.
const (
	MaxEventBytes = 128 << 10 // of a single request's body, and of any event's texts together
	MaxBatchBytes = 1 << 20
	MaxBatch      = 50
	MaxResults    = 20
)

// An event's states. Erased is only ever seen on a receipt.
const (
	Unreviewed = "unreviewed"
	Skipped    = "skipped"
	Promoted   = "promoted"
	Erased     = "erased"
)

// roundSize caps the requests that commit together, and with it a round's memory.
const roundSize = 64

// Refusals.
var (
	ErrInvalid       = fault.New(http.StatusBadRequest, "invalid_retrieval_event", "")
	ErrEventNotFound = fault.New(http.StatusNotFound, "retrieval_event_not_found", "The dataset has no such event.")
	ErrModelNotFound = fault.New(http.StatusNotFound, "retrieval_model_not_found", "The model is neither one of the project's nor a base model, or has no such revision.")
	ErrConflict      = fault.New(http.StatusConflict, "idempotency_conflict", "An event with this id has other content. Give each search an id of its own.")
	ErrNotPromotable = fault.New(http.StatusConflict, "retrieval_event_not_promotable", "The event has been reviewed. A skip can be undone, and a promotion's pairs can be edited.")
	ErrTooLarge      = fault.New(http.StatusRequestEntityTooLarge, "retrieval_payload_too_large", "An event's query and results may hold 128 KiB of text together.")
	ErrMediaType     = fault.New(http.StatusUnsupportedMediaType, "unsupported_retrieval_media_type", "")
	ErrRateLimited   = fault.New(http.StatusTooManyRequests, "retrieval_ingest_rate_limited", "")
	ErrQuota         = fault.New(http.StatusTooManyRequests, "retrieval_dataset_quota_exceeded",
		"The dataset is full. Erase some events, or ask the operator for more room.").After(time.Hour).With("retry_after_seconds", 3600)
)

// Parts are what the service builds on.
type Parts struct {
	DB      *gorm.DB
	Catalog *catalog.Service
	Pairs   *pairs.Service
	Tally   *tally.Service
	Limiter *ratelimit.Limiter
}

// Service takes reports and reviews. A catalog.Dataset is its proof that the caller may.
type Service struct {
	// Now chooses the minute that a request counts toward. Tests replace it.
	Now func() time.Time

	db       *gorm.DB
	catalog  *catalog.Service
	pairs    *pairs.Service
	tally    *tally.Service
	limiter  *ratelimit.Limiter
	requests *coalesce.Group[int64, int64, error]
	reports  *coalesce.Group[int64, submission, outcome]
}

// New makes the service.
func New(parts Parts) *Service {
	s := &Service{Now: time.Now, db: parts.DB, catalog: parts.Catalog, pairs: parts.Pairs, tally: parts.Tally, limiter: parts.Limiter}
	s.requests = coalesce.New(roundSize, s.countRequests)
	s.reports = coalesce.New(roundSize, s.store)
	return s
}
