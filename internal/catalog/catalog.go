// Package catalog keeps a workspace's projects, their datasets, and their
// hosted models with revisions. Only the workspace's owner reaches them.
package catalog

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/coalesce"
	"rankloop/internal/inference/backends"
)

// Default names the project, dataset, hosted model and backend that exist without being asked for.
const Default = "default"

// Service manages the catalog.
type Service struct {
	db          *gorm.DB
	backends    *backends.Set
	datasetByID func(ctx context.Context, id int64) (Dataset, error)
}

// New makes the service.
func New(db *gorm.DB, set *backends.Set) *Service {
	s := &Service{db: db, backends: set}
	s.datasetByID = coalesce.Lookup(s.readDataset)
	return s
}
