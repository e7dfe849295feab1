package catalog

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

// SearchFeedback is the capability that opens a project's datasets to reporting and review.
const SearchFeedback = "dataset.search_feedback"

// Refusals.
var (
	ErrProjectNotFound = fault.New(http.StatusNotFound, "project_not_found", "You own no such project.")
	ErrProjectExists   = fault.New(http.StatusConflict, "project_exists", "A project has this slug already.")
)

// Project is a project that its holder has been allowed to see.
type Project struct {
	ID           int64     `json:"-"`
	WorkspaceID  int64     `json:"-"`
	Owner        string    `json:"owner_slug"`
	Slug         string    `json:"slug"`
	Type         string    `json:"type"`
	Capabilities []string  `json:"capabilities" gorm:"serializer:json"`
	CreatedAt    time.Time `json:"created_at"`
}

func projects(db *gorm.DB) *gorm.DB {
	return db.Table("projects p").Joins("JOIN workspaces w ON w.id = p.workspace_id").
		Select("p.*, w.slug AS owner, 'embedding' AS type")
}

// Project finds one of the caller's own projects.
func (s *Service) Project(ctx context.Context, caller access.Caller, owner, slug string) (project Project, err error) {
	if !caller.Owns(owner) {
		return project, ErrProjectNotFound
	}
	err = projects(s.db.WithContext(ctx)).Take(&project, "w.slug = ? AND p.slug = ?", owner, slug).Error
	return project, models.OrMissing(err, ErrProjectNotFound)
}

// Projects lists the caller's own projects, oldest first.
func (s *Service) Projects(ctx context.Context, caller access.Caller) (all []Project, err error) {
	if caller.Owns(caller.Account) {
		err = projects(s.db.WithContext(ctx)).Where("w.slug = ?", caller.Account).Order("p.id").Scan(&all).Error
	}
	return all, err
}

// CreateProject makes a project in the caller's own workspace, with a dataset and the hosted model "default".
func (s *Service) CreateProject(ctx context.Context, caller access.Caller, slug string) (Project, error) {
	if err := caller.Require(access.AccountManage); err != nil {
		return Project{}, err
	}
	if caller.Role != access.Owner {
		return Project{}, access.ErrForbidden.Saying("Only the workspace's owner may make a project in it.")
	}
	var problems fault.Problems
	problems.Slug(fault.Body("slug"), slug)
	if err := problems.Err(); err != nil {
		return Project{}, err
	}
	if err := s.createProject(ctx, caller.WorkspaceID, slug); err != nil {
		return Project{}, err
	}
	return s.Project(ctx, caller, caller.Workspace, slug)
}

func (s *Service) createProject(ctx context.Context, workspaceID int64, slug string) error {
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		row := models.Project{WorkspaceID: workspaceID, Slug: slug, Capabilities: []string{SearchFeedback}}
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		if _, err := createDataset(tx, workspaceID, row.ID, Default); err != nil {
			return err
		}
		return createModel(tx, row.ID, Default, Default)
	})
	if models.IsDuplicate(err) {
		return ErrProjectExists
	}
	return err
}

// SetCapabilities replaces a project's capabilities. Nothing stored is touched.
func (s *Service) SetCapabilities(ctx context.Context, caller access.Caller, project Project, capabilities []string) (Project, error) {
	if err := caller.Require(access.AccountManage); err != nil {
		return project, err
	}
	var problems fault.Problems
	if capabilities == nil {
		problems.Add(fault.Body("capabilities"), "missing", "Is required.")
	}
	for i, capability := range capabilities {
		fault.OneOf(&problems, fault.Body("capabilities", i), capability, SearchFeedback)
	}
	if err := problems.Err(); err != nil {
		return project, err
	}
	project.Capabilities = slices.Compact(capabilities)
	changed := s.db.WithContext(ctx).Select("capabilities").Updates(&models.Project{ID: project.ID, Capabilities: project.Capabilities})
	return project, models.Touched(changed, ErrProjectNotFound)
}

// DeleteProject removes a project with its datasets and models, unless a collection uses one of those.
func (s *Service) DeleteProject(ctx context.Context, caller access.Caller, project Project) error {
	if err := caller.Require(access.AccountManage); err != nil {
		return err
	}
	err := s.db.WithContext(ctx).Delete(&models.Project{ID: project.ID}).Error
	if models.IsReferenced(err) {
		return ErrModelInUse
	}
	return err
}

// WorkspaceProject finds a project for one of the workspace's collections,
// which any member may make. Without a slug it is the first project, made if there is none.
func (s *Service) WorkspaceProject(ctx context.Context, workspaceID int64, slug string) (project Project, err error) {
	find := func() error {
		err := projects(s.db.WithContext(ctx)).Order("p.id").Take(&project, "w.id = ? AND ? IN ('', p.slug)", workspaceID, slug).Error
		return models.OrMissing(err, ErrProjectNotFound)
	}
	if err = find(); slug != "" || !errors.Is(err, ErrProjectNotFound) {
		return project, err
	}
	if err := s.createProject(ctx, workspaceID, Default); err != nil && !errors.Is(err, ErrProjectExists) {
		return project, err
	}
	err = find()
	return project, err
}
