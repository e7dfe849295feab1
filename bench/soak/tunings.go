//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
)

// tuner fits tunings for one account's collection, and switches to them and back.
type tuner struct {
	*shelf
	// datasetID is one of its own, since the ledger holds the account's first to its record.
	datasetID int64
	pairs     int
}

func newTuner(ctx context.Context, worlds *shelf) (*tuner, error) {
	var dataset struct {
		ID int64 `json:"id"`
	}
	err := worlds.call(ctx, http.MethodPost, worlds.project()+"/datasets", object{"name": "tunings"}).into(&dataset, http.StatusCreated)
	return &tuner{shelf: worlds, datasetID: dataset.ID}, err
}

// fit adds a pair first, as the same pairs would give the last tuning back. It returns "" if the job failed, as it may without the model.
func (t *tuner) fit(ctx context.Context) (id string, err error) {
	t.pairs++
	pair := object{"anchor": fmt.Sprint(commonWord, " question ", t.pairs), "positive": t.steadyText()}
	var job struct {
		ID string `json:"id"`
	}
	if err := errors.Join(
		t.call(ctx, http.MethodPost, fmt.Sprint(t.project(), "/datasets/", t.datasetID, "/examples"), pair).want(http.StatusCreated, http.StatusOK),
		t.call(ctx, http.MethodPost, collection+"/tunings", object{"datasetId": t.datasetID}).into(&job, http.StatusAccepted),
	); err != nil {
		return "", err
	}
	if completed, err := t.settle(ctx, collection+"/tunings/"+job.ID); !completed {
		return "", err
	}
	return job.ID, nil
}

// follows expects the very next search, on whichever replica, to use that tuning.
func (t *tuner) follows(ctx context.Context, id string) error {
	found, err := t.mustSearch(ctx, t.call)
	if err != nil {
		return err
	}
	return expect(found.TuningID == id, "%s searched with tuning %q after a switch to %q", t.Name, found.TuningID, id)
}

// work switches to a new tuning, and sometimes back to none.
func (t *tuner) work(ctx context.Context, random *rand.Rand) error {
	id, err := t.fit(ctx)
	if id == "" {
		t.record.count("tunings that failed", 1)
		return err
	}
	err = t.call(ctx, http.MethodPost, collection+"/tunings/"+id+"/activate", object{"force": true}).want(http.StatusOK)
	t.record.count("tunings switched to", 1)
	if err := errors.Join(err, t.follows(ctx, id)); err != nil || random.IntN(2) == 0 {
		return err
	}
	return errors.Join(t.call(ctx, http.MethodDelete, collection+"/active-tuning", nil).want(http.StatusOK), t.follows(ctx, ""))
}
