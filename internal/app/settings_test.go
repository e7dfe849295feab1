package app_test

import (
	"maps"
	"strings"
	"testing"

	"rankloop/handlers"
	"rankloop/internal/app"
	"rankloop/internal/testbed/stores"
	"rankloop/tasks"
)

func TestASettingThatCannotWorkIsNamedAtStart(t *testing.T) {
	t.Parallel()
	valid := environment(t, stores.DatabaseURL(t))
	bad := map[string][]string{
		"DATABASE_URL": {"", "postgres://user:hunter2@host:port"}, "REDIS_URL": {"", "http://user:hunter2@host"},
		"RANKLOOP_LOG_LEVEL": {"loud"}, "RANKLOOP_SERVE": {"both"}, "RANKLOOP_TRUSTED_PROXIES": {"everyone"}, "RANKLOOP_JOB_LEASE": {"1ns", "0", "-1s"},
	}
	for _, count := range []string{"DATABASE_CONNECTIONS", "SEARCHES_IN_FLIGHT", "BULK_IN_FLIGHT", "PASSWORD_COST", "WORKSPACE_STORAGE_BYTES"} {
		bad["RANKLOOP_"+count] = []string{"0", "-1", "20 GiB"}
	}
	for _, duration := range []string{"DATABASE_WAIT", "RATE_LIMIT_TIMEOUT", "REBUILD_EVERY", "REBUILD_WAIT"} {
		bad["RANKLOOP_"+duration] = []string{"0", "-1s", "15"}
	}
	for name, values := range bad {
		for _, value := range values {
			env := maps.Clone(valid)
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
