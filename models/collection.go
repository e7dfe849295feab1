package models

import "time"

// Collection holds documents, and the one pointer that says what its searches run against.
type Collection struct {
	ID          int64
	WorkspaceID int64
	Slug        string

	// The pointer. ActiveVersion is 0 until a World is activated, and an empty Language is detected.
	ActiveVersion   int
	RunID           string
	ModelRevisionID int64
	Language        string
	TuningID        *string
	// TuningRevision rises whenever the active tuning loses a label.
	TuningRevision int64

	// PreviousRunID is kept whole for a rollback.
	PreviousRunID string
	// ChangeRunID compiles the last accepted change, or failed to.
	ChangeRunID string
	// RebuildRunID compiles the active set-up again while RunID still answers.
	RebuildRunID string

	NewestVersion int
	// Epoch counts erasures. Whatever was read in one epoch may be written only in that epoch.
	Epoch       int64
	StoredBytes int64
	// DisplacedAt is when a content last lost its place in the draft or a World.
	DisplacedAt *time.Time
	CreatedAt   time.Time
}

// A World's statuses.
const (
	WorldCandidate  = "candidate"
	WorldActivating = "activating"
	WorldActive     = "active"
	WorldRetired    = "retired"
	WorldFailed     = "failed"
	WorldSuperseded = "superseded"
)

// World is a snapshot of a collection's documents. Only erasure changes what it holds.
type World struct {
	CollectionID   int64 `gorm:"primaryKey;autoIncrement:false"`
	Version        int   `gorm:"primaryKey;autoIncrement:false"`
	ManifestDigest string
	Label          string
	Status         string
	// RunID is the run that last served it or tried to.
	RunID string
	// Documents is its size when it was made, and the others compare it with the World before.
	Documents, Added, Changed, Removed int
	CreatedAt                          time.Time
}

// A run's statuses. A missing run had a file, which was let go or found damaged.
const (
	RunCompiling = "compiling"
	RunCompiled  = "compiled"
	RunFailed    = "failed"
	RunMissing   = "missing"
)

// A run's purposes.
const (
	RunServe = "serve"
	// RunPurge serves too. It repeats the active run less what was erased, from the caches alone.
	RunPurge = "purge"
	RunTrial = "trial"
)

// Run is one compile of a World with one model revision.
type Run struct {
	ID              string
	CollectionID    int64
	Purpose         string
	Version         int
	ModelRevisionID int64
	Language        string // as asked for: empty to detect
	Status          string
	ErrorClass      string
	ErrorMessage    string
	// Profile is JSON, and empty until the documents have been read.
	Profile string
	// EmbedderID is 0 for an index without vectors.
	EmbedderID int64
	// Done and Total count the stage's documents or regions. The batch that makes them equal is the last.
	Stage       string
	Done, Total int64
	// Epoch is the collection's when the index was assembled.
	Epoch     int64
	BlobID    int64
	Regions   int
	CreatedAt time.Time
	UpdatedAt time.Time
}
