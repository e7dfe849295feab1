// Package corpus keeps a workspace's collections: the documents of their
// drafts, their Worlds, and the tombstones of what was erased.
package corpus

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/analysis"
	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/models"
)

// Refusals.
var (
	ErrCollectionNotFound = fault.New(http.StatusNotFound, "collection_not_found", "The workspace has no such collection.")
	ErrCollectionExists   = fault.New(http.StatusConflict, "collection_exists", "A collection of the workspace has this id already.")
)

// ErrErased refuses a write of what was read before an erasure. Read again, and repeat the work.
var ErrErased = errors.New("documents were erased meanwhile")

// Service manages collections and their documents.
type Service struct {
	db      *gorm.DB
	catalog *catalog.Service
	// uploading counts the bytes of uploads that this process holds.
	uploading atomic.Int64
}

// New makes the service.
func New(db *gorm.DB, catalog *catalog.Service) *Service { return &Service{db: db, catalog: catalog} }

// NewCollection asks for a collection.
type NewCollection struct {
	ID       string `json:"id"`
	Project  string `json:"project"`
	Model    string `json:"model"`
	Language string `json:"language"`
}

// Create makes an empty collection, pinned to its model's current revision.
func (s *Service) Create(ctx context.Context, caller access.Caller, request NewCollection) (models.Collection, error) {
	if err := caller.RequireOnCollections(access.CollectionsWrite); err != nil {
		return models.Collection{}, err
	}
	var problems fault.Problems
	problems.Slug(fault.Body("id"), request.ID)
	row := models.Collection{WorkspaceID: caller.WorkspaceID, Slug: request.ID, Language: Language(&problems, request.Language)}
	if err := problems.Err(); err != nil {
		return row, err
	}
	project, err := s.catalog.WorkspaceProject(ctx, caller.WorkspaceID, request.Project)
	if err != nil {
		return row, err
	}
	if request.Model == "" {
		request.Model = catalog.Default
	}
	revision, err := s.catalog.Revision(ctx, project.ID, request.Model, 0)
	if err != nil {
		return row, err
	}
	row.ModelRevisionID = revision.ID
	if err = s.db.WithContext(ctx).Create(&row).Error; models.IsDuplicate(err) {
		err = ErrCollectionExists
	}
	return row, err
}

// Language reads a request's language tag. Empty stays empty, and means the documents' own.
func Language(problems *fault.Problems, tag string) string {
	code, ok := analysis.ParseLanguage(tag)
	if !ok && tag != "" {
		problems.Add(fault.Body("language"), "language", "Must be a language tag, such as en, de or pt-BR.")
	}
	return code
}

// Find reads one of the workspace's collections for a caller who passes the scope's bar.
func (s *Service) Find(ctx context.Context, caller access.Caller, slug string, scope access.Scope) (row models.Collection, err error) {
	if err := caller.RequireOnCollections(scope); err != nil {
		return row, err
	}
	err = s.db.WithContext(ctx).Take(&row, "workspace_id = ? AND slug = ?", caller.WorkspaceID, slug).Error
	return row, models.OrMissing(err, ErrCollectionNotFound)
}

// Change finds a collection, and runs change in a transaction that has locked it.
func (s *Service) Change(ctx context.Context, caller access.Caller, slug string, scope access.Scope,
	change func(tx *gorm.DB, collection *models.Collection) error,
) error {
	found, err := s.Find(ctx, caller, slug, scope)
	if err != nil {
		return err
	}
	return Locked(s.db.WithContext(ctx), found.ID, change)
}

// Locked runs change in a transaction that has locked the collection.
func Locked(db *gorm.DB, id int64, change func(tx *gorm.DB, collection *models.Collection) error) error {
	return db.Transaction(func(tx *gorm.DB) error {
		collection, err := Lock(tx, id)
		if err != nil {
			return err
		}
		return change(tx, collection)
	})
}

// Lock reads a collection and keeps other changes out. Writes behind a Fence go on.
func Lock(tx *gorm.DB, id int64) (*models.Collection, error) { return lock(tx, id, "NO KEY UPDATE") }

// LockOut is Lock that also waits for fenced writes and keeps them out.
func LockOut(tx *gorm.DB, id int64) (*models.Collection, error) { return lock(tx, id, "UPDATE") }

// Fence goes first in a transaction that writes something derived from documents.
// It fails with ErrErased unless the collection is still in the epoch in which they were read.
func Fence(tx *gorm.DB, id, epoch int64) error {
	now, err := HoldEpoch(tx, id)
	if err == nil && now != epoch {
		return ErrErased
	}
	return err
}

// FenceContents is Fence for what derives from some distinct contents alone. The erasure of others does not stop it.
func FenceContents(tx *gorm.DB, id, epoch int64, contents []int64) error {
	if err := Fence(tx, id, epoch); !errors.Is(err, ErrErased) {
		return err
	}
	left, err := Surviving(tx, contents)
	if err == nil && len(left) < len(contents) {
		return ErrErased
	}
	return err
}

// HoldEpoch reads a collection's epoch, and keeps erasures out until the transaction ends.
func HoldEpoch(tx *gorm.DB, id int64) (int64, error) {
	collection, err := lock(tx, id, "KEY SHARE")
	return collection.Epoch, err
}

func lock(tx *gorm.DB, id int64, strength string) (*models.Collection, error) {
	var row models.Collection
	return &row, models.Touched(tx.Raw(`SELECT * FROM collections WHERE id = ? FOR `+strength, id).Scan(&row), ErrCollectionNotFound)
}

// Subject is what a collection's jobs are about. They are dropped with it.
func Subject(id int64) string { return "collection:" + strconv.FormatInt(id, 10) }
