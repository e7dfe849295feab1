package handlers_test

import (
	"regexp"
	"strings"
	"testing"

	"rankloop/handlers"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

var ginParameter = regexp.MustCompile(`[:*](\w+)`)

func TestTheDocumentAndTheRoutesAgree(t *testing.T) {
	t.Parallel()
	contract, err := testbed.Contract()
	stores.Must(t, err)
	stores.Must(t, contract.Validate(t.Context()))
	described := map[string]bool{}
	for path, item := range contract.Paths.Map() {
		for method := range item.Operations() {
			described[method+" "+path] = true
		}
	}

	engine, err := handlers.New(testbed.Start(t).App)
	stores.Must(t, err)
	for _, route := range engine.Routes() {
		name := route.Method + " " + ginParameter.ReplaceAllString(route.Path, "{$1}")
		if strings.HasPrefix(route.Path, "/api/") && !described[name] {
			t.Errorf("%s is missing from the OpenAPI document", name)
		}
		delete(described, name)
	}
	for name := range described {
		t.Errorf("%s is described but not served", name)
	}
}
