package catalog

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/fault"
	"rankloop/models"
)

const (
	maxDatasetNameBytes = 128
	// maxDatasets, in a workspace, bounds what its events and pairs can store: only an operator raises a dataset's own limits.
	maxDatasets = 1000
)

// Refusals.
var (
	// ErrDatasetNotFound is the one answer to every way of not owning a dataset.
	ErrDatasetNotFound     = fault.New(http.StatusNotFound, "retrieval_dataset_not_found", "You own no such dataset.")
	ErrFeedbackUnavailable = fault.New(http.StatusConflict, "retrieval_feedback_unavailable",
		"The project lacks the capability "+SearchFeedback+". What it has stored is kept.")
	ErrTooManyDatasets = fault.New(http.StatusConflict, "dataset_limit_reached",
		"A workspace holds at most "+strconv.Itoa(maxDatasets)+" datasets, and each project comes with one. Delete one first.")
)

// DatasetRef names a dataset. Owner and Project are empty where a request gives only the id.
type DatasetRef struct {
	Owner, Project string
	ID             int64
}

// Dataset is a dataset that its holder has been allowed to use, as it was when found.
type Dataset struct {
	models.Dataset
	WorkspaceID    int64
	Owner, Project string
	Capabilities   []string `gorm:"serializer:json"`
}

// RequireFeedback refuses a dataset whose project lacks SearchFeedback.
func (d Dataset) RequireFeedback() error {
	if slices.Contains(d.Capabilities, SearchFeedback) {
		return nil
	}
	return ErrFeedbackUnavailable
}

// Dataset finds one of the caller's own datasets, and then requires the scope.
func (s *Service) Dataset(ctx context.Context, caller access.Caller, ref DatasetRef, scope access.Scope) (Dataset, error) {
	dataset, err := s.findDataset(ctx, ref)
	if err != nil {
		return Dataset{}, err
	}
	if !caller.Owns(dataset.Owner) {
		return Dataset{}, ErrDatasetNotFound
	}
	return dataset, caller.Require(scope)
}

// FeedbackDataset is Dataset, and then requires the capability.
func (s *Service) FeedbackDataset(ctx context.Context, caller access.Caller, ref DatasetRef, scope access.Scope) (Dataset, error) {
	dataset, err := s.Dataset(ctx, caller, ref, scope)
	if err != nil {
		return Dataset{}, err
	}
	return dataset, dataset.RequireFeedback()
}

// DatasetSubject is the subject of the jobs that are about a dataset.
func DatasetSubject(id int64) string { return "dataset:" + strconv.FormatInt(id, 10) }

// DatasetAsOperator finds anyone's dataset for an operator. Others learn no more than from Dataset.
func (s *Service) DatasetAsOperator(ctx context.Context, caller access.Caller, ref DatasetRef) (Dataset, error) {
	dataset, err := s.findDataset(ctx, ref)
	if err != nil {
		return Dataset{}, err
	}
	if !caller.Operator && !caller.Owns(dataset.Owner) {
		return Dataset{}, ErrDatasetNotFound
	}
	return dataset, caller.RequireOperator()
}

const selectDatasets = `
	SELECT d.*, p.workspace_id, w.slug AS owner, p.slug AS project, p.capabilities
	FROM datasets d JOIN projects p ON p.id = d.project_id JOIN workspaces w ON w.id = p.workspace_id `

func (s *Service) readDataset(ctx context.Context, id int64) (dataset Dataset, err error) {
	err = models.Touched(s.db.WithContext(ctx).Raw(selectDatasets+"WHERE d.id = ?", id).Scan(&dataset), ErrDatasetNotFound)
	return dataset, err
}

// OwnDatasets lists the datasets of the caller's own projects, by project, oldest first. It requires no scope,
// so they are for naming: Dataset finds one to use.
func (s *Service) OwnDatasets(ctx context.Context, caller access.Caller) (all []Dataset, err error) {
	if caller.Owns(caller.Account) {
		err = s.db.WithContext(ctx).Raw(selectDatasets+"WHERE w.slug = ? ORDER BY p.id, d.id", caller.Account).Scan(&all).Error
	}
	return all, err
}

func (s *Service) findDataset(ctx context.Context, ref DatasetRef) (Dataset, error) {
	dataset, err := s.datasetByID(ctx, ref.ID)
	if err == nil && ref != (DatasetRef{ID: ref.ID}) && (ref.Owner != dataset.Owner || ref.Project != dataset.Project) {
		err = ErrDatasetNotFound
	}
	return dataset, err
}

// DatasetEntry is a dataset in its project's list.
type DatasetEntry struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	// ArchivedAt is always null: clients of the published contract read it.
	ArchivedAt *time.Time `json:"archived_at"`
	CreatedAt  time.Time  `json:"created_at"`
}

func entry(row models.Dataset) DatasetEntry {
	return DatasetEntry{ID: row.ID, Name: row.Name, Kind: "embedding", CreatedAt: row.CreatedAt}
}

// Datasets lists a project's datasets, oldest first.
func (s *Service) Datasets(ctx context.Context, project Project) ([]DatasetEntry, error) {
	var rows []models.Dataset
	err := s.db.WithContext(ctx).Order("id").Find(&rows, "project_id = ?", project.ID).Error
	entries := make([]DatasetEntry, len(rows))
	for i, row := range rows {
		entries[i] = entry(row)
	}
	return entries, err
}

// CreateDataset adds a dataset to a project.
func (s *Service) CreateDataset(ctx context.Context, caller access.Caller, project Project, name string) (DatasetEntry, error) {
	if err := caller.Require(access.AccountManage); err != nil {
		return DatasetEntry{}, err
	}
	var problems fault.Problems
	problems.Text(fault.Body("name"), name, maxDatasetNameBytes)
	if err := problems.Err(); err != nil {
		return DatasetEntry{}, err
	}
	var row models.Dataset
	err := s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) (err error) {
		row, err = createDataset(tx, project.WorkspaceID, project.ID, name)
		return err
	})
	return entry(row), err
}

func createDataset(tx *gorm.DB, workspaceID, projectID int64, name string) (row models.Dataset, err error) {
	// One at a time keeps the count exact.
	if err := tx.Exec("SELECT FROM workspaces WHERE id = ? FOR NO KEY UPDATE", workspaceID).Error; err != nil {
		return row, err
	}
	err = models.Touched(tx.Raw(`INSERT INTO datasets (project_id, name) SELECT ?, ?
		WHERE (SELECT count(*) FROM datasets d JOIN projects p ON p.id = d.project_id WHERE p.workspace_id = ?) < ? RETURNING *`,
		projectID, name, workspaceID, maxDatasets).Scan(&row), ErrTooManyDatasets)
	return row, err
}

// DeleteDataset removes a dataset with its events and pairs.
func (s *Service) DeleteDataset(ctx context.Context, caller access.Caller, ref DatasetRef) error {
	dataset, err := s.Dataset(ctx, caller, ref, access.AccountManage)
	if err != nil {
		return err
	}
	return s.db.WithContext(ctx).Delete(&models.Dataset{ID: dataset.ID}).Error
}
