package tally_test

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"gorm.io/gorm"

	"rankloop/internal/catalog"
	"rankloop/internal/jobs"
	"rankloop/internal/tally"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
	"rankloop/models"
)

func record(db *gorm.DB, datasetID int64, change tally.Change) error {
	return catalog.WriteDataset(db, datasetID, func(tx *gorm.DB, _ *models.Dataset) error { return tally.Record(tx, datasetID, change) })
}

// start gives a service beside the installation's own, whose worker folds the same backlog meanwhile.
func start(t *testing.T) (*testbed.Bed, *tally.Service) {
	bed := testbed.Start(t)
	return bed, tally.New(bed.DB, jobs.New(bed.DB, nil, jobs.Settings{}))
}

// recount is the snapshot's plain twin.
func recount(queries map[int64]tally.Step) (s models.CountSnapshot) {
	for _, q := range queries {
		waiting, decided := int64(q.Waiting), int64(q.Skipped+q.Promoted)
		s.Waiting, s.Skipped, s.Promoted, s.LivePairs = s.Waiting+waiting, s.Skipped+int64(q.Skipped), s.Promoted+int64(q.Promoted), s.LivePairs+int64(q.Pairs)
		s.WaitingQueries, s.DecidedQueries = s.WaitingQueries+min(waiting, 1), s.DecidedQueries+min(decided, 1)
		if q.Pairs == 0 {
			s.UnlabelledWaiting, s.UnlabelledDecided = s.UnlabelledWaiting+waiting, s.UnlabelledDecided+decided
			s.UnlabelledWaitingQueries, s.UnlabelledDecidedQueries = s.UnlabelledWaitingQueries+min(waiting, 1), s.UnlabelledDecidedQueries+min(decided, 1)
		}
	}
	return s
}

func TestASnapshotAgreesWithARecount(t *testing.T) {
	t.Parallel()
	bed, counts := start(t)
	id, random := bed.Account().DatasetID, rand.New(rand.NewPCG(3, 3))
	steps := []tally.Step{
		{Waiting: 1}, {Waiting: -1}, {Waiting: -1, Skipped: 1}, {Waiting: 1, Skipped: -1}, {Waiting: -1, Promoted: 1},
		{Skipped: -1}, {Promoted: -1}, {Pairs: 1}, {Pairs: -1}, {Pairs: -1},
	}
	queries := map[int64]tally.Step{}
	for turn := range 400 {
		change := tally.Change{Step: steps[random.IntN(len(steps))]}
		for range 3 {
			key := random.Int64N(6) - 3
			q := queries[key]
			q = tally.Step{Waiting: q.Waiting + change.Waiting, Skipped: q.Skipped + change.Skipped, Promoted: q.Promoted + change.Promoted, Pairs: q.Pairs + change.Pairs}
			if min(q.Waiting, q.Skipped, q.Promoted, q.Pairs) < 0 {
				continue
			}
			change.QueryKeys, queries[key] = append(change.QueryKeys, key), q
			if q == (tally.Step{}) {
				delete(queries, key)
			}
		}
		stores.Must(t, record(bed.DB, id, change))
		if random.IntN(5) > 0 {
			continue
		}
		got, err := counts.Current(t.Context(), id)
		var keys int64
		stores.Must(t, errors.Join(err, bed.DB.Table("query_counts").Count(&keys).Error))
		if got.DatasetID, got.Changes = 0, 0; got != recount(queries) || keys != int64(len(queries)) {
			t.Fatalf("turn %d: %+v of %d queries, but a recount gives %+v of %d", turn, got, keys, recount(queries), len(queries))
		}
	}
}

func TestEachWriterReadsItsOwnWrite(t *testing.T) {
	t.Parallel()
	bed, counts := start(t)
	id := bed.Account().DatasetID
	const writers, each = 4, 20
	var all sync.WaitGroup
	for range writers {
		all.Go(func() {
			var seen int64
			for key := range int64(each) {
				err := record(bed.DB, id, tally.Change{Step: tally.Step{Waiting: 1}, QueryKeys: []int64{key}, TextBytes: 3})
				got, errRead := counts.Current(t.Context(), id)
				if err = errors.Join(err, errRead); err != nil || got.Waiting <= seen || got.RetainedTextBytes != 3*got.Waiting {
					t.Errorf("after %d came %+v, %v", seen, got, err)
				}
				seen = got.Waiting
			}
		})
	}
	all.Wait()
	if got, err := counts.Current(t.Context(), id); err != nil || got.Waiting != writers*each || got.WaitingQueries != each {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := counts.Current(t.Context(), id+100); !errors.Is(err, catalog.ErrDatasetNotFound) {
		t.Errorf("a missing dataset gives %v", err)
	}
}
