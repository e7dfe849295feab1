package catalog

import (
	"context"

	"github.com/go-json-experiment/json"

	"rankloop/internal/access"
	"rankloop/internal/inference"
	"rankloop/models"
)

// Embedder is the backend of a revision. It fails with inference.ErrNotConfigured if there is none.
func (s *Service) Embedder(revision Revision) (inference.Embedder, error) {
	if revision.Backend == "" {
		return nil, inference.Fail(inference.ErrNotConfigured, "no embedder configured", nil)
	}
	return s.backends.Embedder(revision.Backend)
}

// BackendNames lists what a hosted model may name.
func (s *Service) BackendNames(caller access.Caller) ([]string, error) {
	return s.backends.Names(), caller.Require(access.AccountManage)
}

// RecordBuilds gives revisions the identity of their backend, once that is
// known, and returns how many it gave one.
func (s *Service) RecordBuilds(ctx context.Context) (int, error) {
	var names []string
	err := s.db.WithContext(ctx).Model(&models.ModelRevision{}).Distinct().Where("build IS NULL AND backend <> ''").Pluck("backend", &names).Error
	recorded := 0
	for _, name := range names {
		// A backend that is gone, loading or down is asked again on the next pass.
		if embedder, err := s.backends.Embedder(name); err == nil {
			if identity, err := embedder.Identity(ctx); err == nil {
				n, err := s.recordBuild(ctx, name, identity)
				if recorded += n; err != nil {
					return recorded, err
				}
			}
		}
	}
	return recorded, err
}

func (s *Service) recordBuild(ctx context.Context, backend string, identity inference.Identity) (int, error) {
	build, err := json.Marshal(identity)
	if err != nil {
		return 0, err
	}
	recorded := s.db.WithContext(ctx).Model(&models.ModelRevision{}).Where("build IS NULL AND backend = ?", backend).Update("build", string(build))
	return int(recorded.RowsAffected), recorded.Error
}
