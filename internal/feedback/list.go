package feedback

import (
	"context"
	"time"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/pairs"
	"rankloop/internal/wire"
	"rankloop/models"
)

// The views.
const (
	Inbox   = "inbox"
	History = "history"
)

const (
	pairsOfEvent = "SELECT FROM pairs p WHERE p.query_key = e.query_key AND p.dataset_id = e.dataset_id"
	// labelled holds for an event e whose query has a pair.
	labelled = "EXISTS (" + pairsOfEvent + ")"
	// labelledInTurn asks for one event after another, and never joins the whole tables.
	labelledInTurn = "EXISTS (" + pairsOfEvent + " OFFSET 0)"
)

const rowColumns = "e.event_id, e.query, e.model, e.state, e.revision, e.received_at, e.decided_at, e.search_target"

// Filter chooses a page of events.
type Filter struct {
	View string
	// Q is part of the query, in any case.
	Q, Model                      string
	ReceivedAfter, ReceivedBefore time.Time
	// Group gives one row a query, the most frequent first. Unlabelled leaves out queries that have pairs.
	Group, Unlabelled bool
	wire.Paging

	// fillsEarly says that unlabelled events are common, so that the newest few make a page. The planner cannot tell.
	fillsEarly bool
}

// ParseFilter reads a list's query parameters.
func ParseFilter(query *wire.Query) (Filter, error) {
	filter := Filter{
		View: query.Enum("view", Inbox, History), Q: query.String("q", pairs.MaxQueryBytes), Model: query.String("model", maxModelBytes),
		ReceivedAfter: query.Time("received_after"), ReceivedBefore: query.Time("received_before"),
		Group: query.Enum("group", "none", "query") == "query", Unlabelled: query.Bool("unlabelled"), Paging: query.Paging(),
	}
	if base, ok := catalog.BaseModel(filter.Model); ok {
		filter.Model = base.Slug
	}
	return filter, query.Err()
}

// counted reports whether the snapshot has the filter's total, so that no rows need counting.
func (f Filter) counted() bool {
	return f.Q == "" && f.Model == "" && f.ReceivedAfter.IsZero() && f.ReceivedBefore.IsZero()
}

func (f Filter) total(s models.CountSnapshot) int64 {
	type view struct{ inbox, group, unlabelled bool }
	return map[view]int64{
		{true, false, false}: s.Waiting, {false, false, false}: s.Skipped + s.Promoted,
		{true, true, false}: s.WaitingQueries, {false, true, false}: s.DecidedQueries,
		{true, false, true}: s.UnlabelledWaiting, {false, false, true}: s.UnlabelledDecided,
		{true, true, true}: s.UnlabelledWaitingQueries, {false, true, true}: s.UnlabelledDecidedQueries,
	}[view{f.View == Inbox, f.Group, f.Unlabelled}]
}

// inView is the condition of a view's partial indexes, for an event e.
func inView(view string) string {
	if view == Inbox {
		return "e.decided_at IS NULL"
	}
	return "e.decided_at IS NOT NULL"
}

func (f Filter) matching(db *gorm.DB, datasetID int64) *gorm.DB {
	db = db.Table("events e").Where("e.dataset_id = ?", datasetID).Where(inView(f.View))
	if f.Q != "" {
		db = db.Where(pairs.Containing(f.Q, "e.query"))
	}
	if f.Model != "" {
		db = db.Where("e.model = ?", f.Model)
	}
	if !f.ReceivedAfter.IsZero() {
		db = db.Where("e.received_at > ?", f.ReceivedAfter)
	}
	if !f.ReceivedBefore.IsZero() {
		db = db.Where("e.received_at < ?", f.ReceivedBefore)
	}
	if f.Unlabelled && f.fillsEarly {
		db = db.Where("NOT " + labelledInTurn)
	} else if f.Unlabelled {
		db = db.Where("NOT " + labelled)
	}
	return db
}

// Row is an event in a list. In a grouped list it is the newest of Count events with the same query.
type Row struct {
	EventID      string     `json:"event_id"`
	Query        string     `json:"query"`
	Model        string     `json:"model"`
	State        string     `json:"state"`
	Revision     int64      `json:"revision"`
	ReceivedAt   time.Time  `json:"received_at"`
	DecidedAt    *time.Time `json:"decided_at"`
	SearchTarget string     `json:"search_target,omitzero"`
	Count        int64      `json:"count,omitzero"`
	// Latest and QueryKey follow Count in the list's order, and Groups is a filtered list's total.
	Latest   int64 `json:"-"`
	QueryKey int64 `json:"-"`
	Groups   int64 `json:"-"`
}

// List pages through the inbox or the history, newest first.
func (s *Service) List(ctx context.Context, dataset catalog.Dataset, f Filter) (page wire.Page[Row], err error) {
	cursors := wire.CursorsFor("events", dataset.ID, f.View, f.Q, f.Model, f.ReceivedAfter.UnixMicro(), f.ReceivedBefore.UnixMicro(), f.Group, f.Unlabelled)
	before, err := cursors.Read(f.Cursor, 3)
	if err != nil {
		return page, err
	}
	db := s.db.WithContext(ctx)
	switch {
	case f.counted():
		var snapshot models.CountSnapshot
		snapshot, err = s.tally.Current(ctx, dataset.ID)
		page.TotalCount = f.total(snapshot)
		f.fillsEarly = 10*page.TotalCount > Filter{View: f.View}.total(snapshot)
	case !f.Group:
		err = f.matching(db, dataset.ID).Count(&page.TotalCount).Error
	}
	// Filtered groups are counted by the statement that finds them, since grouping is most of its cost.
	countedLater := f.Group && !f.counted()
	if err != nil || (page.TotalCount == 0 && !countedLater) {
		return page, err
	}
	rows := f.matching(db, dataset.ID).Select(rowColumns+", e.seq AS latest").Where("e.seq < ?", before[1]).Order("e.seq DESC").Limit(f.Limit + 1)
	if f.Group {
		rows = f.groups(db, dataset.ID, before)
	}
	if err := rows.Scan(&page.Data).Error; err != nil {
		return page, err
	}
	if countedLater && len(page.Data) > 0 {
		page.TotalCount = page.Data[0].Groups
	}
	if len(page.Data) > f.Limit {
		page.Data = page.Data[:f.Limit]
		last := page.Data[f.Limit-1]
		page.NextCursor = cursors.At(last.Count, last.Latest, last.QueryKey)
	}
	return page, nil
}

// groups finds a page of queries, and then the newest event of each.
func (f Filter) groups(db *gorm.DB, datasetID int64, before []int64) *gorm.DB {
	const order = "count DESC, latest DESC, query_key DESC"
	counts := f.matching(db, datasetID).Select("e.query_key, count(*) AS count, max(e.seq) AS latest, count(*) OVER () AS groups").Group("e.query_key")
	if f.counted() {
		column := map[string]string{Inbox: "waiting", History: "decided"}[f.View]
		counts = db.Table("query_counts").Select("query_key, "+column+" AS count, latest").Where("dataset_id = ? AND "+column+" > 0", datasetID)
		if f.Unlabelled {
			counts = counts.Where("pairs = 0")
		}
	}
	page := db.Table("(?) c", counts).Where("(count, latest, query_key) < (?, ?, ?)", before[0], before[1], before[2]).Order(order).Limit(f.Limit + 1)
	// Naming the key twice, as a range, leaves the planner only the index that starts with it.
	newest := f.matching(db, datasetID).Select(rowColumns).Where("e.query_key BETWEEN g.query_key AND g.query_key").
		Order("e.query_key DESC, e.dataset_id DESC, e.seq DESC").Limit(1)
	return db.Raw("SELECT * FROM (?) g, LATERAL (?) newest ORDER BY "+order, page, newest)
}
