package models_test

import (
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"rankloop/internal/testbed/stores"
	"rankloop/models"
)

func TestServersThatStartTogetherMigrateOnce(t *testing.T) {
	t.Parallel()
	url := stores.DatabaseURL(t)
	var starts errgroup.Group
	for range 4 {
		db := open(t, url)
		starts.Go(func() error { return models.Migrate(t.Context(), db) })
	}
	stores.Must(t, starts.Wait())
	var repeats int
	stores.Must(t, open(t, url).Raw("SELECT count(*) - count(DISTINCT version_id) FROM goose_db_version").Scan(&repeats).Error)
	if repeats != 0 {
		t.Errorf("%d migrations ran again", repeats)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	t.Parallel()
	db := stores.Database(t)
	stores.Must(t, db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)").Error)
	if err := models.Migrate(t.Context(), db); err == nil || !strings.Contains(err.Error(), "run a newer Rankloop") {
		t.Errorf("got %v", err)
	}
}
