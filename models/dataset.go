package models

import "time"

// Dataset holds a project's events and Training pairs. Every write to those
// locks this row first. Its limits take their defaults from the schema.
type Dataset struct {
	ID        int64
	ProjectID int64
	Name      string
	CreatedAt time.Time

	SettingsRevision     int64
	MaxRetainedEvents    int64
	MaxRetainedTextBytes int64
	MaxTrainingExamples  int64
	RequestsPerMinute    int64
	EventsPerMinute      int64

	// Changes rises whenever something counted changes; PairChanges when a pair's text comes, goes or changes.
	Changes, PairChanges int64
	// ReceivedEvents never falls: it numbers the events.
	ReceivedEvents int64
	// These three are what the quotas are checked against, so writers keep them exact.
	RetainedEvents, RetainedTextBytes, LivePairs int64
	// PromotedPairs is how many pairs promotions have made, deleted since or not.
	PromotedPairs int64
}

// Event is a reported search and its review.
type Event struct {
	DatasetID int64  `gorm:"primaryKey"`
	EventID   string `gorm:"primaryKey"`
	// Seq is the order of receipt within the dataset.
	Seq      int64
	Query    string
	QueryKey int64
	// Results is JSON, kept as text so that Postgres need not parse it.
	Results       []byte
	TextBytes     int64
	Model         string
	ModelRevision int64
	// ModelRevisionID is zero for a base model, and outlives a deleted one.
	ModelRevisionID int64
	SearchTarget    string
	OccurredAt      *time.Time
	ReceivedAt      time.Time

	State    string
	Revision int64
	// DecidedAt is nil exactly while the event is unreviewed.
	DecidedAt *time.Time
	Promotion *Promotion `gorm:"serializer:json"`
}

// Promotion links an event to the pairs that its review made or reused. It holds no text.
type Promotion struct {
	// Digest is the request's, by which a replay is known.
	Digest           []byte  `json:"digest"`
	PairIDs          []int64 `json:"pair_ids"`
	PositiveRanks    []int   `json:"positive_ranks"`
	HardNegativeRank *int    `json:"hard_negative_rank"`
	HasNegative      bool    `json:"has_negative"`
}

// Pair is a Training pair. What it does not have is empty or zero.
type Pair struct {
	DatasetID                              int64 `gorm:"primaryKey"`
	ID                                     int64 `gorm:"primaryKey"`
	Anchor, Positive, Negative             string
	QueryKey, PositiveKey, NegativeKey     int64
	PositiveExternalID, NegativeExternalID string
	Tags                                   []string `gorm:"serializer:json"`
	Revision                               int64
	SourceKind, SourceEventID              string
	SourceRank                             int
	CreatedAt                              time.Time
}

// CountSnapshot is a dataset's counters as of one change number.
type CountSnapshot struct {
	DatasetID int64 `gorm:"primaryKey"`
	Changes   int64

	RetainedTextBytes, LivePairs, PromotedPairs int64
	Waiting, Skipped, Promoted                  int64
	// Distinct queries among the waiting events, and among the skipped and promoted ones.
	WaitingQueries, DecidedQueries int64
	// The same counts again, less the queries that have pairs.
	UnlabelledWaiting, UnlabelledDecided               int64
	UnlabelledWaitingQueries, UnlabelledDecidedQueries int64
}

// DatasetErasure is an erasure's request and progress. Its ID is its job's.
type DatasetErasure struct {
	ID                   string
	DatasetID            int64
	DueAt                time.Time
	DryRun, IncludePairs bool
	// Selection is JSON that may hold the very text to erase, so it goes when the erasure ends.
	Selection []byte
	// AfterEvent and AfterPair are where another attempt resumes.
	AfterEvent string
	AfterPair  int64
	// Events and Pairs count what has matched, and Derived what went with it, by store.
	Events, Pairs int64
	Derived       map[string]int64 `gorm:"serializer:json"`
}
