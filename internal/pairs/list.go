package pairs

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/wire"
	"rankloop/models"
)

// Filter chooses a page of pairs.
type Filter struct {
	// Q is part of the anchor, positive or negative, in any case.
	Q, Tag string
	wire.Paging
}

// ParseFilter reads q, tag, limit and cursor.
func ParseFilter(query *wire.Query) (Filter, error) {
	filter := Filter{Q: query.String("q", MaxSearchBytes), Tag: cleanTag(query.String("tag", MaxSearchBytes)), Paging: query.Paging()}
	return filter, query.Err()
}

// List pages through pairs, newest first.
func (s *Service) List(ctx context.Context, dataset catalog.Dataset, filter Filter) (page wire.Page[Pair], err error) {
	cursors := wire.CursorsFor("pairs", dataset.ID, filter.Q, filter.Tag)
	before, err := cursors.Read(filter.Cursor, 1)
	if err != nil {
		return page, err
	}
	read := filter.matching
	if filter.Q == "" && filter.Tag == "" {
		read = filter.all
	}
	rows, total, err := read(s.db.WithContext(ctx), dataset.ID, before[0])
	if len(rows) > filter.Limit {
		rows = rows[:filter.Limit]
		page.NextCursor = cursors.At(rows[filter.Limit-1].ID)
	}
	page.Data, page.TotalCount = presentAll(rows), total
	return page, err
}

// all reads a page and one row more.
func (f Filter) all(db *gorm.DB, datasetID, before int64) (rows []models.Pair, total int64, err error) {
	err = models.ByIndex(db, func(tx *gorm.DB) error {
		if err := tx.Raw("SELECT live_pairs FROM datasets WHERE id = ?", datasetID).Scan(&total).Error; err != nil {
			return err
		}
		return tx.Order("id DESC").Limit(f.Limit+1).Find(&rows, "dataset_id = ? AND id < ?", datasetID, before).Error
	})
	return rows, total, err
}

// matching is all for a filter. Testing the texts is nearly the whole cost, so one pass both counts and finds the page.
func (f Filter) matching(db *gorm.DB, datasetID, before int64) (rows []models.Pair, total int64, err error) {
	matches := db.Table("pairs").Select("id").Where("dataset_id = ?", datasetID)
	if f.Tag != "" {
		matches = matches.Where("jsonb_exists(tags, ?)", f.Tag)
	}
	if f.Q != "" {
		matches = matches.Where(Containing(f.Q, "anchor", "positive", "negative"))
	}
	var found struct {
		Total int64
		Page  []int64 `gorm:"serializer:json"`
	}
	err = db.Raw(`WITH matches AS MATERIALIZED (?) SELECT count(*) AS total,
		to_json(ARRAY(SELECT id FROM matches WHERE id < ? ORDER BY id DESC LIMIT ?)) AS page FROM matches`, matches, before, f.Limit+1).Scan(&found).Error
	if err == nil {
		err = db.Raw("SELECT found.* FROM "+byIDs+" ORDER BY id DESC", datasetID, found.Page).Scan(&rows).Error
	}
	return rows, found.Total, err
}
