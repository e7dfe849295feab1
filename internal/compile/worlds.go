package compile

import (
	"context"
	"strconv"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/corpus"
	"rankloop/models"
)

// maxProblems bounds the list in a World's detail. The count is always whole.
const maxProblems = 1000

// World is a World as clients see it.
type World struct {
	WorldName
	Status    string `json:"status"`
	Label     string `json:"label"`
	Documents int    `json:"documents"`
	Changes   struct {
		Added   int `json:"added"`
		Changed int `json:"changed"`
		Removed int `json:"removed"`
	} `json:"changes"`
	Regions        int            `json:"regions"`
	RetrievalIndex RetrievalIndex `json:"retrievalIndex"`
	Progress       *Progress      `json:"progress"`
	CreatedAt      time.Time      `json:"createdAt"`
	// Problems, which a list leaves out, are the documents that a compile has found to give no text, or none on some pages.
	Problems     []Problem `json:"problems,omitzero"`
	ProblemCount *int      `json:"problemCount,omitzero"`
}

// Problem is why a document gave no text.
type Problem struct {
	ID    string `json:"id"`
	Class string `json:"class"`
	Cause string `json:"cause"`
}

// Made answers a request for a World.
type Made struct {
	World
	Created bool     `json:"-"`
	Erased  []string `json:"erased"`
}

// Snapshot makes a World of the draft or of a manifest.
func (s *Service) Snapshot(ctx context.Context, caller access.Caller, slug string, request corpus.NewWorld) (Made, error) {
	snapshot, err := s.corpus.Snapshot(ctx, caller, slug, request)
	if err != nil {
		return Made{}, err
	}
	world, err := s.world(ctx, snapshot.World.CollectionID, snapshot.World.Version)
	return Made{World: world, Created: snapshot.Created, Erased: snapshot.Erased}, err
}

// World reads one of a collection's Worlds, with its problems.
func (s *Service) World(ctx context.Context, caller access.Caller, slug string, version int) (World, error) {
	c, err := s.corpus.Find(ctx, caller, slug, access.CollectionsRead)
	if err != nil {
		return World{}, err
	}
	return s.world(ctx, c.ID, version)
}

func (s *Service) world(ctx context.Context, collectionID int64, version int) (World, error) {
	found, err := s.worlds(ctx, collectionID, 1, "version = ?::bigint", version)
	if err != nil {
		return World{}, err
	}
	if len(found) == 0 {
		return World{}, corpus.ErrWorldNotFound
	}
	view := found[0]
	view.Problems, view.ProblemCount = []Problem{}, new(int)
	problems, err := models.QuerySet(s.db.WithContext(ctx), func(p *Problem) []any { return []any{&p.ID, &p.Class, &p.Cause, view.ProblemCount} }, `
		SELECT c.document_id, x.problem_class, x.problem, count(*) OVER () FROM extractions x,
		LATERAL (SELECT document_id FROM contents WHERE id = x.content_id OFFSET 0) c,
		LATERAL (SELECT FROM world_entries WHERE collection_id = $1 AND document_id = c.document_id
		         AND since <= $2 AND until > $2 AND content_id = x.content_id OFFSET 0) e
		WHERE x.collection_id = $1 AND x.problem_class <> '' AND x.reader = $3 ORDER BY c.document_id LIMIT $4`,
		collectionID, version, reader, maxProblems)
	view.Problems = append(view.Problems, problems...)
	return view, err
}

// Worlds lists a page of a collection's Worlds, newest first, from below a version.
func (s *Service) Worlds(ctx context.Context, caller access.Caller, slug string, below, limit int) (page corpus.Page[World], err error) {
	c, err := s.corpus.Find(ctx, caller, slug, access.CollectionsRead)
	if err != nil {
		return page, err
	}
	if page.Data, err = s.worlds(ctx, c.ID, limit+1, "version < ?", below); err != nil {
		return page, err
	}
	if len(page.Data) > limit {
		page.Data, page.NextCursor = page.Data[:limit], new(strconv.Itoa(page.Data[limit-1].Version))
	}
	page.TotalCount = new(int64)
	return page, s.db.WithContext(ctx).Model(&models.World{}).Where("collection_id = ?", c.ID).Count(page.TotalCount).Error
}

func (s *Service) worlds(ctx context.Context, collectionID int64, limit int, condition string, version int) ([]World, error) {
	var (
		rows []models.World
		runs []models.Run
	)
	err := s.snapshot(ctx, func(tx *gorm.DB) error {
		if err := tx.Where("collection_id = ?", collectionID).Where(condition, version).Order("version DESC").Limit(limit).Find(&rows).Error; err != nil {
			return err
		}
		for _, row := range rows {
			run, err := findRun(tx, row.RunID)
			if err != nil {
				return err
			}
			runs = append(runs, run)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	views := make([]World, len(rows))
	for i, row := range rows {
		run := runs[i]
		setUp, err := s.describe(ctx, run)
		if err != nil {
			return nil, err
		}
		views[i] = World{
			WorldName: WorldName{row.Version, row.ManifestDigest}, Status: row.Status, Label: row.Label, Documents: row.Documents,
			Regions: run.Regions, RetrievalIndex: setUp.RetrievalIndex, Progress: setUp.Progress, CreatedAt: row.CreatedAt,
		}
		views[i].Changes.Added, views[i].Changes.Changed, views[i].Changes.Removed = row.Added, row.Changed, row.Removed
	}
	return views, nil
}
