package models

import "time"

// Project groups datasets and hosted models.
type Project struct {
	ID           int64
	WorkspaceID  int64
	Slug         string
	Capabilities []string `gorm:"serializer:json"`
	CreatedAt    time.Time
}

// HostedModel is a project's name for a line of model revisions.
type HostedModel struct {
	ID        int64
	ProjectID int64
	Slug      string
	Revision  int // the current one
	CreatedAt time.Time
}

// ModelRevision is one set of weights and settings.
type ModelRevision struct {
	ID       int64
	ModelID  int64
	Revision int
	// Backend is empty for a label on embeddings that are made elsewhere.
	Backend string
	// Build is the backend's identity as JSON, from when it was first known.
	Build     []byte
	CreatedAt time.Time
}
