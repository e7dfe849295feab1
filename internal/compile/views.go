package compile

import (
	"context"
	"database/sql"
	"strconv"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/access"
	"rankloop/internal/corpus"
	"rankloop/models"
)

// maxProblems bounds the list in a World's detail. The count is always whole.
const maxProblems = 1000

// SetUp is a run with what it compiles.
type SetUp struct {
	Model struct {
		Slug     string `json:"slug"`
		Revision int    `json:"revision"`
	} `json:"model"`
	// Language is null for the documents' own, which the profile then names.
	Language       *string        `json:"language"`
	RetrievalIndex RetrievalIndex `json:"retrievalIndex"`
	Progress       *Progress      `json:"progress"`
}

// Progress counts documents while a run extracts, and regions while it embeds.
type Progress struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// Collection is a collection as clients see it.
type Collection struct {
	ID      string `json:"id"`
	Project string `json:"project"`
	SetUp
	ActiveVersion *int    `json:"activeVersion"`
	NewestVersion *int    `json:"newestVersion"`
	TuningID      *string `json:"tuningId"`
	// Change is the last accepted one, while it compiles or if it has failed.
	Change *Change `json:"change"`
	// Status is the last accepted change's, in a job's words.
	Status      string    `json:"status"`
	StoredBytes int64     `json:"storedBytes"`
	CreatedAt   time.Time `json:"createdAt"`
}

// Change is a set-up that the pointer has not reached.
type Change struct {
	Version int `json:"version"`
	SetUp
}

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

func versionOrNull(version int) *int {
	if version == 0 {
		return nil
	}
	return &version
}

// snapshot reads rows that change together, such as a pointer and its run, as of one instant.
func (s *Service) snapshot(ctx context.Context, read func(tx *gorm.DB) error) error {
	return s.db.WithContext(ctx).Transaction(read, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

func (s *Service) describe(ctx context.Context, run models.Run) (view SetUp, err error) {
	p := Pointer{Run: Run{ID: run.ID, Status: run.Status, ErrorClass: run.ErrorClass, ErrorMessage: run.ErrorMessage}}
	if p.Run.Profile, err = decodeProfile(run.Profile); err == nil && run.ModelRevisionID != 0 {
		p.Revision, err = s.revisionOf(ctx, run)
	}
	if err != nil {
		return view, err
	}
	view.Model.Slug, view.Model.Revision = p.Revision.Slug, p.Revision.Revision
	view.Language, view.RetrievalIndex = orNull(run.Language), s.RetrievalIndex(ctx, p)
	if run.Status == models.RunCompiling {
		view.Progress = &Progress{Stage: run.Stage, Done: run.Done, Total: run.Total}
	}
	return view, nil
}

// Create makes a collection.
func (s *Service) Create(ctx context.Context, caller access.Caller, request corpus.NewCollection) (Collection, error) {
	c, err := s.corpus.Create(ctx, caller, request)
	if err != nil {
		return Collection{}, err
	}
	return s.collection(ctx, c.ID)
}

// Collection reads one of the workspace's collections.
func (s *Service) Collection(ctx context.Context, caller access.Caller, slug string) (Collection, error) {
	c, err := s.corpus.Find(ctx, caller, slug, access.CollectionsRead)
	if err != nil {
		return Collection{}, err
	}
	return s.collection(ctx, c.ID)
}

// Collections lists a page of the workspace's collections, by id. The cursor is the last id of the page before.
func (s *Service) Collections(ctx context.Context, caller access.Caller, cursor string, limit int) (page corpus.Page[Collection], err error) {
	if err := caller.RequireOnCollections(access.CollectionsRead); err != nil {
		return page, err
	}
	all := s.db.WithContext(ctx).Model(&models.Collection{}).Where("workspace_id = ?", caller.WorkspaceID).Session(&gorm.Session{})
	var ids []int64
	page.TotalCount = new(int64)
	if err := all.Count(page.TotalCount).Error; err != nil {
		return page, err
	}
	if err := all.Where("slug > ?", cursor).Order("slug").Limit(limit+1).Pluck("id", &ids).Error; err != nil {
		return page, err
	}
	for _, id := range ids[:min(len(ids), limit)] {
		view, err := s.collection(ctx, id)
		if err != nil {
			return page, err
		}
		page.Data = append(page.Data, view)
	}
	if len(ids) > limit {
		page.NextCursor = &page.Data[limit-1].ID
	}
	return page, nil
}

func (s *Service) collection(ctx context.Context, id int64) (view Collection, err error) {
	var (
		c              models.Collection
		active, change models.Run
	)
	err = s.snapshot(ctx, func(tx *gorm.DB) (err error) {
		if err := tx.Take(&c, id).Error; err != nil {
			return models.OrMissing(err, corpus.ErrCollectionNotFound)
		}
		if active, err = findRun(tx, c.RunID); err != nil {
			return err
		}
		if change, err = findRun(tx, c.ChangeRunID); err != nil {
			return err
		}
		return tx.Raw(`SELECT p.slug FROM model_revisions r JOIN hosted_models m ON m.id = r.model_id JOIN projects p ON p.id = m.project_id
			WHERE r.id = ?`, c.ModelRevisionID).Scan(&view.Project).Error
	})
	if err != nil {
		return view, err
	}
	view.ID, view.TuningID, view.StoredBytes, view.CreatedAt = c.Slug, c.TuningID, c.StoredBytes, c.CreatedAt
	view.ActiveVersion, view.NewestVersion = versionOrNull(c.ActiveVersion), versionOrNull(c.NewestVersion)
	active.ModelRevisionID, active.Language = c.ModelRevisionID, c.Language
	view.Status = jobStatus(active)
	if view.SetUp, err = s.describe(ctx, active); err == nil && change.ID != "" {
		view.Change, view.Status = &Change{Version: change.Version}, jobStatus(change)
		view.Change.SetUp, err = s.describe(ctx, change)
	}
	return view, err
}

func jobStatus(run models.Run) string {
	switch {
	case run.Status == models.RunFailed:
		return models.JobFailed
	case run.Status != models.RunCompiling:
		return models.JobCompleted
	case run.Stage == stageQueued:
		return models.JobQueued
	}
	return models.JobRunning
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
