package catalog

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

// Refusals.
var (
	ErrModelNotFound = fault.New(http.StatusNotFound, "model_not_found", "The project has no such model, or no such revision of it.")
	ErrModelExists   = fault.New(http.StatusConflict, "model_exists", "A model of the project has this slug already.")
	ErrModelInUse    = fault.New(http.StatusConflict, "model_in_use", "A collection uses this model. Change or delete the collection first.")
)

// Revision is one revision of a hosted model, or a base model.
type Revision struct {
	// ID and ProjectID are zero for a base model.
	ID        int64  `json:"-"`
	ProjectID int64  `json:"-"`
	Slug      string `json:"slug"`
	Revision  int    `json:"revision"`
	// Backend is empty for a label on embeddings that are made elsewhere.
	Backend string `json:"backend,omitzero"`
	// Build holds the weights and settings, as far as they are known.
	Build     jsontext.Value `json:"build,omitzero"`
	CreatedAt time.Time      `json:"created_at"`
}

func revisions(db *gorm.DB) *gorm.DB {
	return db.Table("model_revisions r").Joins("JOIN hosted_models m ON m.id = r.model_id").
		Select("r.id, m.project_id, m.slug, r.revision, r.backend, r.build, r.created_at")
}

// Revision finds a revision of a project's hosted model. Number 0 is the current one.
func (s *Service) Revision(ctx context.Context, projectID int64, slug string, number int) (revision Revision, err error) {
	err = revisions(s.db.WithContext(ctx)).
		Take(&revision, "m.project_id = ? AND m.slug = ? AND r.revision = coalesce(nullif(?::bigint, 0), m.revision)", projectID, slug, number).Error
	return revision, models.OrMissing(err, ErrModelNotFound)
}

// RevisionByID finds a revision that another row refers to.
func (s *Service) RevisionByID(ctx context.Context, id int64) (revision Revision, err error) {
	err = revisions(s.db.WithContext(ctx)).Take(&revision, "r.id = ?", id).Error
	return revision, models.OrMissing(err, ErrModelNotFound)
}

// Builds gives those of the revisions' builds that are known, by id, less the probe's many numbers.
func Builds(db *gorm.DB, ids []int64) (map[int64]jsontext.Value, error) {
	var rows []Revision
	err := db.Raw("SELECT id, build - 'probe' AS build FROM model_revisions WHERE id = ANY($1) AND build IS NOT NULL", ids).Scan(&rows).Error
	builds := make(map[int64]jsontext.Value, len(rows))
	for _, row := range rows {
		builds[row.ID] = row.Build
	}
	return builds, err
}

// Models lists the current revision of each of a project's models.
func (s *Service) Models(ctx context.Context, project Project) (all []Revision, err error) {
	err = revisions(s.db.WithContext(ctx)).Where("m.project_id = ? AND r.revision = m.revision", project.ID).Order("m.id").Scan(&all).Error
	return all, err
}

// Revisions lists a model's history, oldest first.
func (s *Service) Revisions(ctx context.Context, project Project, slug string) (all []Revision, err error) {
	found := revisions(s.db.WithContext(ctx)).Where("m.project_id = ? AND m.slug = ?", project.ID, slug).Order("r.revision").Scan(&all)
	return all, models.Touched(found, ErrModelNotFound)
}

// CreateModel adds a hosted model at revision 1.
func (s *Service) CreateModel(ctx context.Context, caller access.Caller, project Project, slug, backend string) (Revision, error) {
	if err := caller.Require(access.AccountManage); err != nil {
		return Revision{}, err
	}
	problems := s.checkBackend(backend)
	problems.Slug(fault.Body("slug"), slug)
	if err := problems.Err(); err != nil {
		return Revision{}, err
	}
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error { return createModel(tx, project.ID, slug, backend) })
	if models.IsDuplicate(err) {
		err = ErrModelExists
	}
	if err != nil {
		return Revision{}, err
	}
	return s.Revision(ctx, project.ID, slug, 1)
}

func createModel(tx *gorm.DB, projectID int64, slug, backend string) error {
	model := models.HostedModel{ProjectID: projectID, Slug: slug, Revision: 1}
	if err := tx.Create(&model).Error; err != nil {
		return err
	}
	return tx.Create(&models.ModelRevision{ModelID: model.ID, Revision: 1, Backend: backend}).Error
}

// AddRevision makes a model's next revision its current one. Collections stay on theirs.
func (s *Service) AddRevision(ctx context.Context, caller access.Caller, project Project, slug, backend string) (Revision, error) {
	if err := caller.Require(access.AccountManage); err != nil {
		return Revision{}, err
	}
	if err := s.checkBackend(backend).Err(); err != nil {
		return Revision{}, err
	}
	var id int64
	err := models.Touched(s.db.WithContext(ctx).Raw(`
		WITH model AS (UPDATE hosted_models SET revision = revision + 1 WHERE project_id = ? AND slug = ? RETURNING id, revision)
		INSERT INTO model_revisions (model_id, revision, backend, created_at) SELECT id, revision, ?, now() FROM model RETURNING id`,
		project.ID, slug, backend).Scan(&id), ErrModelNotFound)
	if err != nil {
		return Revision{}, err
	}
	return s.RevisionByID(ctx, id)
}

func (s *Service) checkBackend(name string) (problems fault.Problems) {
	if _, err := s.backends.Embedder(name); name != "" && err != nil {
		problems.Add(fault.Body("backend"), "enum", "Must name a backend that the operator has set up.")
	}
	return problems
}

// DeleteModel removes a model and its history, unless a collection uses it. Events keep its name.
func (s *Service) DeleteModel(ctx context.Context, caller access.Caller, project Project, slug string) error {
	if err := caller.Require(access.AccountManage); err != nil {
		return err
	}
	err := models.Touched(s.db.WithContext(ctx).Delete(&models.HostedModel{}, "project_id = ? AND slug = ?", project.ID, slug), ErrModelNotFound)
	if models.IsReferenced(err) {
		return ErrModelInUse
	}
	return err
}
