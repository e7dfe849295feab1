// Package jobs keeps every piece of background work as a row. The queue only
// carries a job's id and attempt to a worker, so whatever it loses is sent again.
package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"gorm.io/gorm"

	"rankloop/internal/fault"
	"rankloop/models"
)

// ErrNotFound answers for a job that does not exist or is another subject's.
var ErrNotFound = fault.New(http.StatusNotFound, "job_not_found", "There is no such job.")

// Lane is a queue with workers of its own, so that no lane waits for another.
type Lane string

// The lanes.
const (
	// Bulk is for the batches of a compile. A workspace has only a few in flight.
	Bulk     Lane = "bulk"
	Compile  Lane = "compile"
	Learning Lane = "learning"
	Erasure  Lane = "erasure"
	Counters Lane = "counters"
)

// Queue carries an attempt to a worker, which calls Work. It may lose or repeat one.
type Queue interface {
	Enqueue(ctx context.Context, job models.Job) error
}

// Kind is a type of job.
type Kind struct {
	Name string
	Lane Lane
	// Keep says that users read the job after it has ended. Others are pruned.
	Keep bool
}

// Spec describes a job to add.
type Spec struct {
	Kind        Kind
	WorkspaceID int64
	// Subject is what the job is about, such as "dataset:42".
	Subject string
	// Key, if set, allows one queued or running job of this kind with that key.
	Key       string
	Args      any
	NotBefore time.Time
}

// Service adds, dispatches and runs jobs.
type Service struct {
	db       *gorm.DB
	queue    Queue
	settings Settings
	handlers map[string]Handler
	passes   []Pass
}

// Settings tune how work is shared out and recovered.
type Settings struct {
	// BulkInFlight is how many of a workspace's batches may be enqueued or running.
	BulkInFlight int `env:"RANKLOOP_BULK_IN_FLIGHT" envDefault:"8"`
	// Lease is how long a job may go without a heartbeat, or wait in a queue, before it is sent again.
	Lease time.Duration `env:"RANKLOOP_JOB_LEASE" envDefault:"15s"`
}

// Check refuses a lease too short to sweep by.
func (s *Settings) Check() error {
	if s.Lease < 100*time.Millisecond {
		return errors.New("RANKLOOP_JOB_LEASE must be at least 100ms")
	}
	return nil
}

// New makes the service. Register handlers and passes before any worker starts.
func New(db *gorm.DB, queue Queue, settings Settings) *Service {
	s := &Service{db: db, queue: queue, settings: settings, handlers: map[string]Handler{}}
	s.Every("jobs", settings.Lease/10, s.Sweep)
	return s
}

// Add writes a job in the caller's transaction, or returns the live one with
// the same key. Call Dispatch once that has committed.
func (s *Service) Add(tx *gorm.DB, spec Spec) (models.Job, error) {
	var job models.Job
	args, err := json.Marshal(spec.Args)
	if err != nil {
		return job, err
	}
	// Setting the key to itself makes the live twin come back.
	err = tx.Raw(`
		INSERT INTO jobs (id, kind, lane, workspace_id, subject, key, status, attempt, failures, args, done, total,
		                  error_class, error_message, keep, created_at, not_before)
		VALUES (?, ?, ?, ?, ?, nullif(?, ''), 'queued', 1, 0, ?, 0, 0, '', '', ?, now(), greatest(clock_timestamp(), ?))
		ON CONFLICT (kind, key) WHERE status IN ('queued', 'running') DO UPDATE SET key = excluded.key
		RETURNING *`,
		strings.ToLower(rand.Text()), spec.Kind.Name, spec.Kind.Lane, spec.WorkspaceID, spec.Subject, spec.Key,
		string(args), spec.Kind.Keep, spec.NotBefore).Scan(&job).Error
	return job, err
}

// Start adds a job on its own and dispatches it.
func (s *Service) Start(ctx context.Context, spec Spec) (models.Job, error) {
	job, err := s.Add(s.db.WithContext(ctx), spec)
	if err == nil {
		s.Dispatch(ctx, spec.WorkspaceID)
	}
	return job, err
}

// Get reads one of a subject's jobs.
func (s *Service) Get(ctx context.Context, kind Kind, subject, id string) (models.Job, error) {
	var job models.Job
	err := s.db.WithContext(ctx).Take(&job, "id = ? AND kind = ? AND subject = ?", id, kind.Name, subject).Error
	return job, models.OrMissing(err, ErrNotFound)
}

// Drop deletes a subject's jobs in the caller's transaction. A running one
// loses its fence and can write nothing more.
func Drop(tx *gorm.DB, subject string) error {
	return tx.Delete(&models.Job{}, "subject = ?", subject).Error
}
