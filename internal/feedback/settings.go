package feedback

import (
	"context"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/fault"
	"rankloop/internal/pairs"
	"rankloop/internal/wire"
	"rankloop/models"
)

// maxLimit is the largest integer that every JSON reader holds exactly.
const maxLimit = 1 << 53

// Settings are a dataset's counters and limits.
type Settings struct {
	Object   string `json:"object"`
	Revision int64  `json:"revision"`
	Workflow struct {
		WaitingEvents  int64 `json:"waiting_events"`
		PromotedEvents int64 `json:"promoted_events"`
		SkippedEvents  int64 `json:"skipped_events"`
		// TrainingExamplesAdded counts the pairs that promotions have made, deleted since or not.
		TrainingExamplesAdded int64 `json:"training_examples_added"`
		TrainingExamples      int64 `json:"training_examples"`
		RetainedEvents        int64 `json:"retained_events"`
	} `json:"workflow"`
	Storage struct {
		RetainedTextBytes    int64 `json:"retained_text_bytes"`
		MaxRetainedEvents    int64 `json:"max_retained_events"`
		MaxRetainedTextBytes int64 `json:"max_retained_text_bytes"`
		MaxTrainingExamples  int64 `json:"max_training_examples"`
	} `json:"storage"`
	IngestLimits struct {
		RequestsPerMinute int64 `json:"requests_per_utc_minute"`
		EventsPerMinute   int64 `json:"events_per_utc_minute"`
		EventsPerBatch    int   `json:"events_per_batch"`
		ResultsPerEvent   int   `json:"results_per_event"`
	} `json:"ingest_limits"`
}

// Settings counts every write that has committed.
func (s *Service) Settings(ctx context.Context, dataset catalog.Dataset) (Settings, error) {
	counts, err := s.tally.Current(ctx, dataset.ID)
	all := Settings{Object: "retrieval_settings", Revision: dataset.SettingsRevision}
	w, storage, limits := &all.Workflow, &all.Storage, &all.IngestLimits
	w.WaitingEvents, w.PromotedEvents, w.SkippedEvents = counts.Waiting, counts.Promoted, counts.Skipped
	w.TrainingExamplesAdded, w.TrainingExamples = counts.PromotedPairs, counts.LivePairs
	w.RetainedEvents = counts.Waiting + counts.Promoted + counts.Skipped
	storage.RetainedTextBytes, storage.MaxTrainingExamples = counts.RetainedTextBytes, dataset.MaxTrainingExamples
	storage.MaxRetainedEvents, storage.MaxRetainedTextBytes = dataset.MaxRetainedEvents, dataset.MaxRetainedTextBytes
	limits.RequestsPerMinute, limits.EventsPerMinute = dataset.RequestsPerMinute, dataset.EventsPerMinute
	limits.EventsPerBatch, limits.ResultsPerEvent = MaxBatch, MaxResults
	return all, err
}

// Limits changes those that it sets. Lowering one deletes nothing.
type Limits struct {
	ExpectedRevision wire.Field[int64] `json:"expected_revision"`
	Storage          struct {
		MaxRetainedEvents    wire.Field[int64] `json:"max_retained_events"`
		MaxRetainedTextBytes wire.Field[int64] `json:"max_retained_text_bytes"`
		MaxTrainingExamples  wire.Field[int64] `json:"max_training_examples"`
	} `json:"storage"`
	IngestLimits struct {
		RequestsPerMinute wire.Field[int64] `json:"requests_per_utc_minute"`
		EventsPerMinute   wire.Field[int64] `json:"events_per_utc_minute"`
	} `json:"ingest_limits"`
}

// SetLimits is for a dataset from catalog's DatasetAsOperator.
func (s *Service) SetLimits(ctx context.Context, dataset catalog.Dataset, limits Limits) (Settings, error) {
	var problems fault.Problems
	limits.ExpectedRevision.Required(&problems, fault.Body("expected_revision"))
	changes := map[string]any{"settings_revision": limits.ExpectedRevision.Value + 1}
	set := func(column string, limit wire.Field[int64], loc fault.Loc) {
		if limit.Optional(&problems, loc) {
			problems.Range(loc, limit.Value, 0, maxLimit)
			changes[column] = limit.Value
		}
	}
	set("max_retained_events", limits.Storage.MaxRetainedEvents, fault.Body("storage", "max_retained_events"))
	set("max_retained_text_bytes", limits.Storage.MaxRetainedTextBytes, fault.Body("storage", "max_retained_text_bytes"))
	set("max_training_examples", limits.Storage.MaxTrainingExamples, fault.Body("storage", "max_training_examples"))
	set("requests_per_minute", limits.IngestLimits.RequestsPerMinute, fault.Body("ingest_limits", "requests_per_utc_minute"))
	set("events_per_minute", limits.IngestLimits.EventsPerMinute, fault.Body("ingest_limits", "events_per_utc_minute"))
	if err := problems.Err(); err != nil {
		return Settings{}, err
	}
	err := catalog.WriteDataset(s.db.WithContext(ctx), dataset.ID, func(tx *gorm.DB, locked *models.Dataset) error {
		if err := pairs.CheckRevision(limits.ExpectedRevision.Value, locked.SettingsRevision); err != nil {
			return err
		}
		err := tx.Model(locked).Updates(changes).Error
		dataset.Dataset = *locked
		return err
	})
	if err != nil {
		return Settings{}, err
	}
	return s.Settings(ctx, dataset)
}
