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
}
