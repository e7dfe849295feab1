package learn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"rankloop/internal/compile"
	"rankloop/internal/jobs"
	"rankloop/internal/search"
	"rankloop/models"
)

// maxUnderWay is how many tunings and evaluations of one workspace may wait or run.
const maxUnderWay = 16

// start adds an evaluation with its job and any uploaded queries, and returns its id: that of an earlier one with the same inputs, if there is one.
func (s *Service) start(ctx context.Context, spec jobs.Spec, row models.Evaluation, queries []models.EvaluationQuery) (id string, err error) {
	row.Kind, row.Inputs = spec.Kind.Name, digest(spec.Kind.Name, spec.Subject, row.TestSet, row.Footing, row.Inputs)
	spec.Key = row.Inputs
	err = s.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		err := tx.Raw(`SELECT e.id FROM evaluations e JOIN jobs j USING (id) WHERE (collection_id = ? OR dataset_id = ?) AND inputs = ?
			AND (status IN ('queued', 'running') OR status = 'completed' AND (e.kind <> ? OR e.id IN (SELECT id FROM tunings))) LIMIT 1`,
			row.CollectionID, row.DatasetID, row.Inputs, tuneKind.Name).Scan(&id).Error
		if err != nil || id != "" {
			return err
		}
		var underWay int64
		err = tx.Model(&models.Job{}).Where("workspace_id = ? AND lane = ? AND status IN ('queued', 'running')", spec.WorkspaceID, jobs.Learning).Count(&underWay).Error
		if err != nil {
			return err
		}
		if underWay >= maxUnderWay {
			return ErrBusy
		}
		job, err := s.parts.Jobs.Add(tx, spec)
		if err != nil {
			return err
		}
		if id, row.ID = job.ID, job.ID; spec.Kind == tuneKind {
			row.Candidate.TuningID = &id
		}
		// A twin request may have made this very job a moment ago.
		created := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&row)
		if created.Error != nil || created.RowsAffected == 0 {
			return created.Error
		}
		return saveQueries(tx, id, queries)
	})
	if err == nil {
		s.parts.Jobs.Dispatch(ctx, spec.WorkspaceID)
	}
	return id, err
}

func saveQueries(tx *gorm.DB, id string, queries []models.EvaluationQuery) error {
	for i := range queries {
		queries[i].EvaluationID, queries[i].Number = id, i
	}
	scores := clause.OnConflict{
		Columns:   []clause.Column{{Name: "evaluation_id"}, {Name: "number"}},
		DoUpdates: clause.AssignmentColumns([]string{"baseline", "candidate", "unjudged", "regions"}),
	}
	return tx.Clauses(scores).CreateInBatches(queries, 1000).Error
}

func digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

func setUpOf(p compile.Pointer) models.SetUp {
	return models.SetUp{WorldVersion: p.World.Version, Model: p.Revision.Slug, ModelRevision: p.Revision.Revision, TuningID: p.TuningID}
}

// footing names all that a verdict assumes of its baseline. A rebuild that gives the same index keeps it.
func footing(p compile.Pointer) string {
	profile := cmp.Or(p.Run.Profile, &compile.Profile{})
	return digest(p.World.Version, p.Epoch, p.Revision.ID, orEmpty(p.TuningID), profile.Language, profile.Analyser, profile.Splitter, search.EmbedderKey(profile))
}

func orEmpty(id *string) string { return *cmp.Or(id, new("")) }
