// Package compile turns a World into an index, and moves a collection's one
// pointer to it once it is whole.
package compile

import (
	"gorm.io/gorm"

	"rankloop/internal/catalog"
)

// Service compiles, and keeps the pointers.
type Service struct {
	db      *gorm.DB
	catalog *catalog.Service
}

// New makes the service.
func New(db *gorm.DB, catalog *catalog.Service) *Service { return &Service{db: db, catalog: catalog} }
