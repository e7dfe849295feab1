package models

import "time"

// Evaluation compares two set-ups. Its id is its job's, whose result is the outcome.
type Evaluation struct {
	ID   string
	Kind string
	// CollectionID is nil where reported ranks are judged, and DatasetID for uploaded judgments.
	CollectionID, DatasetID *int64
	// TestSet is equal for tries on the same queries, Footing for the same baseline, and Inputs for the same outcome.
	TestSet, Footing, Inputs string
	Baseline                 SetUp `gorm:"serializer:json"`
	Candidate                SetUp `gorm:"serializer:json"`
	// RunID is the index that the candidate's results came from.
	RunID     string
	CreatedAt time.Time
}

// SetUp names what a search runs against.
type SetUp struct {
	WorldVersion  int     `json:"worldVersion"`
	Model         string  `json:"model"`
	ModelRevision int     `json:"modelRevision"`
	TuningID      *string `json:"tuningId"`
}

// EvaluationQuery is one judged query. It is a pair's, an event's, or was uploaded with its Grades.
type EvaluationQuery struct {
	EvaluationID string `gorm:"primaryKey"`
	Number       int    `gorm:"primaryKey;autoIncrement:false"`
	PairID       int64
	EventID      string
	Query        string
	Grades       map[string]int `gorm:"serializer:json"`
	// Baseline and Candidate are nDCG. Unjudged is the share of the candidate's Regions that have no grade.
	Baseline, Candidate, Unjudged float64
	Regions                       []int `gorm:"serializer:json"`
}
