package models

import "time"

// A job's statuses.
const (
	JobQueued    = "queued"
	JobRunning   = "running"
	JobCompleted = "completed"
	JobFailed    = "failed"
)

// Job is one piece of background work. Args and Result are JSON of ids and
// counts: users' text belongs in the subject's own tables, where erasure finds it.
type Job struct {
	ID          string
	Kind        string
	Lane        string
	WorkspaceID int64
	Subject     string
	Key         *string
	Status      string
	// Attempt rises whenever the job is queued again, which fences off the attempt before.
	Attempt  int
	Failures int
	Args     []byte
	Result   []byte
	// Done and Total are progress, in the kind's own unit.
	Done, Total  int64
	ErrorClass   string
	ErrorMessage string
	Keep         bool
	CreatedAt    time.Time
	NotBefore    time.Time
	EnqueuedAt   *time.Time
	HeartbeatAt  *time.Time
	FinishedAt   *time.Time
}
