package erasure

import (
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/feedback"
	"rankloop/internal/jobs"
	"rankloop/internal/pairs"
	"rankloop/internal/wire"
	"rankloop/models"
)

// listedErasures is how many of a dataset's newest erasures its list shows.
const listedErasures = 100

var datasetKind = jobs.Kind{Name: "erase:dataset", Lane: jobs.Erasure, Keep: true}

// ErrStarted refuses to call off an erasure that is no longer waiting.
var ErrStarted = fault.New(http.StatusConflict, "erasure_started", "The erasure has fallen due, and cannot be called off.")

// Datasets erases events and pairs.
type Datasets struct {
	db       *gorm.DB
	feedback *feedback.Service
	pairs    *pairs.Service
	jobs     *jobs.Service
}

// NewDatasets makes the service, and gives the worker its job.
func NewDatasets(db *gorm.DB, events *feedback.Service, labels *pairs.Service, queue *jobs.Service) *Datasets {
	d := &Datasets{db: db, feedback: events, pairs: labels, jobs: queue}
	queue.Handle(datasetKind, jobs.Handler{Do: d.run, Failed: func(tx *gorm.DB, job models.Job) error { return forget(tx, job.ID) }})
	return d
}

// DatasetRequest chooses all events, or those that meet every condition which is set.
type DatasetRequest struct {
	All            bool                 `json:"all"`
	EventIDs       wire.Field[[]string] `json:"event_ids"`
	Containing     wire.Field[string]   `json:"containing"`
	State          wire.Field[string]   `json:"state"`
	ReceivedBefore wire.Field[string]   `json:"received_before"`
	// IncludePairs also erases those events' pairs, and any pair that holds the text.
	IncludePairs bool               `json:"include_pairs"`
	NotBefore    wire.Field[string] `json:"not_before"`
	DryRun       wire.Field[bool]   `json:"dry_run"`

	Unknown jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option of the JSON library
}

// check refuses null conditions and unknown members: passing over a misspelt dry_run or condition would erase more than was meant.
func (r DatasetRequest) check() (selection feedback.Selection, notBefore time.Time, err error) {
	var problems fault.Problems
	if len(r.Unknown) > 0 {
		problems.Add(fault.Body(), "extra_forbidden",
			"Must have no members but all, event_ids, containing, state, received_before, include_pairs, not_before and dry_run.")
	}
	if loc := fault.Body("event_ids"); r.EventIDs.Optional(&problems, loc) {
		feedback.CheckEventIDs(&problems, loc, r.EventIDs.Value)
	}
	if loc := fault.Body("containing"); r.Containing.Optional(&problems, loc) {
		problems.Text(loc, r.Containing.Value, pairs.MaxSearchBytes)
	}
	if loc := fault.Body("state"); r.State.Optional(&problems, loc) {
		fault.OneOf(&problems, loc, r.State.Value, feedback.Unreviewed, feedback.Skipped, feedback.Promoted)
	}
	selection = feedback.Selection{EventIDs: r.EventIDs.Value, Containing: r.Containing.Value, State: r.State.Value, ReceivedBefore: endOfTime}
	if loc := fault.Body("received_before"); r.ReceivedBefore.Optional(&problems, loc) {
		selection.ReceivedBefore = wire.Time(&problems, loc, r.ReceivedBefore.Value)
	}
	if loc := fault.Body("not_before"); r.NotBefore.Optional(&problems, loc) {
		notBefore = wire.Time(&problems, loc, r.NotBefore.Value)
	}
	r.DryRun.Optional(&problems, fault.Body("dry_run"))
	if narrowed := r.EventIDs.Set || r.Containing.Set || r.State.Set || r.ReceivedBefore.Set; narrowed == r.All && len(problems) == 0 {
		problems.Add(fault.Body("all"), "selection", "Send either all: true, or some of event_ids, containing, state and received_before.")
	}
	return selection, notBefore, problems.Err()
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// DatasetReceipt counts what an erasure has removed so far, or in a dry run would. It holds none of the text.
type DatasetReceipt struct {
	ID           string    `json:"id"`
	Status       string    `json:"status"`
	DryRun       bool      `json:"dry_run"`
	IncludePairs bool      `json:"include_pairs"`
	DueAt        time.Time `json:"due_at"`
	ErasedEvents int64     `json:"erased_events"`
	ErasedPairs  int64     `json:"erased_pairs"`
	// KeptPairs came from those events or hold the text, and stay for want of include_pairs.
	KeptPairs int64 `json:"kept_pairs"`
	// Derived counts what went with them, by store.
	Derived map[string]int64 `json:"derived"`
	Remains []string         `json:"remains"`
	Error   string           `json:"error,omitzero"`
}

// Start schedules an erasure. It covers what is received before it falls due.
func (d *Datasets) Start(ctx context.Context, dataset catalog.Dataset, request DatasetRequest) (DatasetReceipt, error) {
	selection, notBefore, err := request.check()
	if err != nil {
		return DatasetReceipt{}, err
	}
	var id string
	// The lock puts the erasure after every report that has been given its time.
	err = catalog.WriteDataset(d.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, _ *models.Dataset) error {
		job, err := d.jobs.Add(tx, jobs.Spec{Kind: datasetKind, WorkspaceID: dataset.WorkspaceID, Subject: catalog.DatasetSubject(dataset.ID), NotBefore: notBefore})
		if err != nil {
			return err
		}
		if id = job.ID; job.NotBefore.Before(selection.ReceivedBefore) {
			selection.ReceivedBefore = job.NotBefore
		}
		row := models.DatasetErasure{
			ID: id, DatasetID: dataset.ID, DueAt: job.NotBefore, DryRun: request.DryRun.Value, IncludePairs: request.IncludePairs, Derived: map[string]int64{},
		}
		if row.Selection, err = json.Marshal(selection); err != nil {
			return err
		}
		return tx.Create(&row).Error
	})
	if err != nil {
		return DatasetReceipt{}, err
	}
	d.jobs.Dispatch(ctx, dataset.WorkspaceID)
	return d.Get(ctx, dataset, id)
}

// Get reads one of a dataset's erasures.
func (d *Datasets) Get(ctx context.Context, dataset catalog.Dataset, id string) (DatasetReceipt, error) {
	found, err := receipts(d.db.WithContext(ctx).Where("e.id = ?", id), dataset.ID)
	if err == nil && len(found) == 0 {
		err = jobs.ErrNotFound
	}
	if err != nil {
		return DatasetReceipt{}, err
	}
	return found[0], nil
}

// List gives a dataset's erasures, the last to fall due first.
func (d *Datasets) List(ctx context.Context, dataset catalog.Dataset) ([]DatasetReceipt, error) {
	return receipts(d.db.WithContext(ctx), dataset.ID)
}

// CallOff deletes an erasure that has not fallen due.
func (d *Datasets) CallOff(ctx context.Context, dataset catalog.Dataset, id string) error {
	if _, err := d.Get(ctx, dataset, id); err != nil {
		return err
	}
	return models.Touched(d.db.WithContext(ctx).Exec("DELETE FROM jobs j USING dataset_erasures e WHERE j.id = ? AND e.id = j.id AND e.due_at > now()", id), ErrStarted)
}

func receipts(db *gorm.DB, datasetID int64) ([]DatasetReceipt, error) {
	var rows []struct {
		models.DatasetErasure
		Status, ErrorMessage string
	}
	err := db.Table("dataset_erasures e").Joins("JOIN jobs j USING (id)").Select("e.*, j.status, j.error_message").
		Where("e.dataset_id = ?", datasetID).Order("e.due_at DESC").Limit(listedErasures).Scan(&rows).Error
	all := make([]DatasetReceipt, len(rows))
	for i, row := range rows {
		all[i] = DatasetReceipt{
			ID: row.ID, Status: row.Status, DryRun: row.DryRun, IncludePairs: row.IncludePairs, DueAt: row.DueAt,
			ErasedEvents: row.Events, ErasedPairs: row.Pairs, Derived: row.Derived, Error: row.ErrorMessage,
			Remains: []string{"a hash of each erased event's id, so that a late retry stores nothing", "copies outside Rankloop, such as backups and exports"},
		}
		if !row.IncludePairs && row.Pairs > 0 {
			all[i].ErasedPairs, all[i].KeptPairs = 0, row.Pairs
			all[i].Remains = append(all[i].Remains, "the Training pairs that came from these events or hold the text")
		}
	}
	return all, err
}
