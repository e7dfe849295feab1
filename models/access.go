package models

import "time"

// Account is a person who can sign in.
type Account struct {
	ID           int64
	Slug         string
	PasswordHash []byte
	Operator     bool
	CreatedAt    time.Time
}

// Workspace is a tenant: the owner of projects and collections.
type Workspace struct {
	ID              int64
	AccountID       int64
	Slug            string
	Plan            string
	MaxStorageBytes int64
}

// Member gives an account a role in a workspace.
type Member struct {
	WorkspaceID int64 `gorm:"primaryKey"`
	AccountID   int64 `gorm:"primaryKey"`
	Role        string
}

// APIKey keeps a key's SHA-256, and enough of its start to recognise it by.
type APIKey struct {
	ID          int64
	WorkspaceID int64
	AccountID   int64
	Name        string
	Prefix      string
	Hash        []byte
	Scopes      []string `gorm:"serializer:json"`
	CreatedAt   time.Time
}

// Session keeps a cookie's SHA-256, and the workspace that it is looking at.
type Session struct {
	ID          int64
	WorkspaceID int64
	AccountID   int64
	Hash        []byte
	CreatedAt   time.Time
	ExpiresAt   time.Time
}
