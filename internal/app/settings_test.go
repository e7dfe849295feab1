package app_test

import (
	"strings"
	"testing"

	"rankloop/handlers"
	"rankloop/internal/app"
	"rankloop/internal/config"
	"rankloop/internal/testbed/stores"
	"rankloop/tasks"
)

func TestASettingThatCannotWorkIsNamedAtStart(t *testing.T) {
	t.Parallel()
	database, redis := stores.DatabaseURL(t), stores.RedisURL(t)
	bad := map[string][]string{
		"DATABASE_URL": {"", "postgres://user:hunter2@host:port"}, "REDIS_URL": {"", "http://user:hunter2@host"},
		"RANKLOOP_SERVE": {"both"}, "RANKLOOP_TRUSTED_PROXIES": {"everyone"}, "RANKLOOP_JOB_LEASE": {"1ns", "0", "-1s"},
	}
	for _, count := range []string{"DATABASE_CONNECTIONS", "SEARCHES_IN_FLIGHT", "BULK_IN_FLIGHT", "PASSWORD_COST", "WORKSPACE_STORAGE_BYTES"} {
		bad["RANKLOOP_"+count] = []string{"0", "-1"}
	}
	for _, duration := range []string{"RATE_LIMIT_TIMEOUT", "REBUILD_EVERY", "REBUILD_WAIT"} {
		bad["RANKLOOP_"+duration] = []string{"0", "-1s"}
	}
	for name, values := range bad {
		for _, value := range values {
			env := config.Environment{
				"DATABASE_URL": database, "REDIS_URL": redis, "RANKLOOP_CACHE_DIR": t.TempDir(),
				"RANKLOOP_EMBEDDER": "none", "RANKLOOP_RERANKER": "none", "RANKLOOP_PASSWORD_COST": "4",
			}
			env[name] = value
			a, err := app.Open(t.Context(), env, app.Parts{Queue: tasks.NewQueue})
			if err == nil {
				_, err = handlers.New(a)
				a.Close()
			}
			if err == nil || !strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s=%s gave %v", name, value, err)
			}
		}
	}
}
