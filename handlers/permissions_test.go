package handlers_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"rankloop/handlers"
	"rankloop/internal/access"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// Who may call a route that names the owner's things, given its scopes.
const (
	public   = ""
	anyone   = "owner admin member stranger operator"
	atHome   = "owner stranger operator" // whose keys are for their own workspaces
	insiders = "owner admin member"
	leaders  = "owner admin"
	owner    = "owner"
	operator = "operator"
)

// permissions has every route of the API. P, D and C are a project's, a dataset's and a collection's path.
var permissions = []struct{ who, scopes, routes string }{
	{public, "", "GET /healthz, GET /readyz, GET /api/v1/openapi.json, POST /api/v1/sessions"},
	{anyone, "", "GET /api/v1/account, GET /api/v1/projects"},
	{anyone, access.AccountManage, "GET /api/v1/keys, POST /api/v1/keys, DELETE /api/v1/keys/:id, GET /api/v1/backends"},
	{atHome, access.AccountManage, `PUT /api/v1/account/password, GET /api/v1/sessions, PATCH /api/v1/sessions/:id, DELETE /api/v1/sessions/:id,
		GET /api/v1/workspaces, POST /api/v1/projects`},
	{anyone, access.ModelsUse, "POST /api/openai/v1/embeddings"},
	{anyone, access.CollectionsRead, "GET /api/v1/collections"},
	{anyone, access.CollectionsWrite, "POST /api/v1/collections"},

	{operator, access.AccountManage, `GET /api/v1/admin/accounts, POST /api/v1/admin/accounts, DELETE /api/v1/admin/accounts/:account,
		PATCH /api/v1/admin/workspaces/:workspace, PATCH D/retrieval-settings, GET /metrics,
		GET /admin/queues, GET /admin/queues/*rest, POST /admin/queues/*rest, DELETE /admin/queues/*rest`},
	{insiders, access.AccountManage, "GET /api/v1/workspaces/:workspace/members"},
	{leaders, access.AccountManage, "PUT /api/v1/workspaces/:workspace/members/:account, DELETE /api/v1/workspaces/:workspace/members/:account"},

	{owner, "", "GET P, GET P/datasets, GET P/models, GET P/models/:model/revisions"},
	{owner, access.AccountManage, "PATCH P, DELETE P, POST P/datasets, DELETE D, POST P/models, DELETE P/models/:model, POST P/models/:model/revisions"},
	{owner, access.ModelsUse, "POST /api/projects/:owner/:project/openai/v1/embeddings"},
	{owner, access.FeedbackReport, "POST D/retrieval-events, POST D/retrieval-events/batch"},
	{owner, access.FeedbackReview, `GET D/retrieval-events, GET D/retrieval-events/:event, PATCH D/retrieval-events/:event,
		POST D/retrieval-events/:event/promote, POST D/retrieval-skips, GET D/retrieval-settings, GET D/retrieval-export,
		GET D/examples, POST D/examples, POST D/examples/import, GET D/examples/export, GET D/examples/:id, PATCH D/examples/:id, DELETE D/examples/:id,
		GET D/erasures, POST D/erasures, GET D/erasures/:id, DELETE D/erasures/:id, GET D/evaluations, POST D/evaluations, GET D/evaluations/:id`},

	{insiders, access.CollectionsRead, `GET C, GET C/documents, GET C/sources/:digest, POST C/search,
		GET C/worlds, GET C/worlds/:version, GET C/worlds/:version/changes`},
	{insiders, access.CollectionsWrite, "POST C/documents, DELETE C/documents, POST C/worlds"},
	{leaders, access.CollectionsCompile, `PATCH C, POST C/worlds/:version/activate, DELETE C/worlds/:version, POST C/retrieval-index, POST C/erasures, GET C/erasures/:id,
		GET C/tunings, POST C/tunings, GET C/tunings/:id, POST C/tunings/:id/activate, POST C/tunings/:id/inbox, DELETE C/active-tuning,
		GET C/evaluations, POST C/evaluations, GET C/evaluations/:id, DELETE C/evaluations/:id, POST C/evaluations/:id/inbox`},
	{leaders, access.CollectionsCompile + " " + access.AccountManage, "DELETE C"},
}

var spellOut = strings.NewReplacer(
	" P", " /api/v1/projects/:owner/:project", " D", " /api/v1/projects/:owner/:project/datasets/:dataset", " C", " /api/v1/collections/:collection")

// hidden are the answers that say "not yours" in the words of "not there".
var hidden = []string{"project_not_found", "retrieval_dataset_not_found", "workspace_not_found", "COLLECTION_NOT_FOUND"}

// world is one owner's things, and everyone who might ask for them.
type world struct {
	owner   *testbed.Client
	callers map[string]*testbed.Client
	path    *strings.Replacer
}

func newWorld(bed *testbed.Bed) *world {
	w := &world{owner: bed.Account()}
	w.callers = map[string]*testbed.Client{"owner": w.owner, "stranger": bed.Account(), "operator": bed.Operator}
	for _, role := range []string{access.Admin, access.Member} {
		person := bed.Account()
		w.owner.Do(http.MethodPut, "/api/v1/workspaces/"+w.owner.Account+"/members/"+person.Account, testbed.M{"role": role}).Want(200)
		w.callers[role] = person.WithKey(testbed.M{"workspace": w.owner.Account})
	}
	w.furnish()
	return w
}

// furnish makes a project and a collection. What lies below those is named so that it does not exist, and no call can change it.
func (w *world) furnish() {
	project := testbed.Fresh("project")
	w.owner.Post("/api/v1/projects", testbed.M{"slug": project}).Want(201)
	dataset := w.owner.Get("/api/v1/projects/" + w.owner.Account + "/" + project + "/datasets").String("data.0.id")
	w.path = strings.NewReplacer(":owner", w.owner.Account, ":workspace", w.owner.Account, ":project", project, ":dataset", dataset,
		":collection", w.owner.Collection().ID, ":version", "9", ":id", "0", ":account", "absent", ":model", "absent", ":event", "absent",
		":digest", "sha256:"+strings.Repeat("0", 64), "*rest", "api/queues/absent")
}

// refused calls a route, and reports whether it was turned away for who called.
func (w *world) refused(caller *testbed.Client, route string) bool {
	method, path, _ := strings.Cut(route, " ")
	var body any
	if method != http.MethodGet && method != http.MethodDelete {
		body = testbed.M{"query": "q", "workspace": w.owner.Account}
	}
	if strings.Contains(path, "/sessions") || strings.HasSuffix(path, "/keys") {
		body = testbed.M{"workspace": caller.Account}
	}
	reply := caller.Do(method, w.path.Replace(path), body)
	if method == http.MethodDelete && reply.Status == http.StatusNoContent {
		w.furnish()
	}
	return reply.Status == http.StatusForbidden || strings.EqualFold(reply.Code(), "unauthenticated") || slices.Contains(hidden, reply.Code())
}

func TestEveryRouteAsEveryone(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	w, keys := newWorld(bed), map[string]*testbed.Client{}
	withScopes := func(who string, scopes []string) *testbed.Client {
		name := fmt.Sprint(who, scopes)
		if keys[name] == nil {
			keys[name] = w.callers[who].WithScopes(scopes...)
		}
		return keys[name]
	}
	forged := *w.owner
	forged.APIKey += "A"

	covered := map[string]bool{}
	for _, rule := range permissions {
		allowed, needed := strings.Fields(rule.who), strings.Fields(rule.scopes)
		for route := range strings.SplitSeq(rule.routes, ",") {
			route = spellOut.Replace(strings.TrimSpace(route))
			covered[route] = true
			expect := func(name string, caller *testbed.Client, may bool) {
				if w.refused(caller, route) == may {
					t.Errorf("%s as %s: allowed should be %v", route, name, may)
				}
			}
			expect("nobody", w.owner.Anonymous(), rule.who == public)
			if rule.who == public {
				continue
			}
			expect("a forged key", &forged, false)
			for name, caller := range w.callers {
				expect(name, caller, slices.Contains(allowed, name))
			}
			for _, scope := range access.Scopes {
				others := slices.DeleteFunc(slices.Clone(access.Scopes), func(s string) bool { return s == scope })
				expect("only "+scope, withScopes(allowed[0], []string{scope}), len(needed) == 0 || slices.Equal(needed, []string{scope}))
				if slices.Contains(needed, scope) {
					expect("all but "+scope, withScopes(allowed[0], others), false)
				}
			}
		}
	}

	engine, err := handlers.New(bed.App)
	stores.Must(t, err)
	for _, route := range engine.Routes() {
		name := route.Method + " " + route.Path
		switch {
		case covered[name], covered[route.Method+" /api"+route.Path], strings.HasPrefix(route.Path, "/assets/"):
		case route.Method == http.MethodGet && !strings.Contains(route.Path, "/v1/"):
			checkPage(t, w, route.Path)
		default:
			t.Errorf("%s is missing from the permissions", name)
		}
	}
}

// checkPage sees that a page of the console asks nobody to sign in, and shows a stranger nothing of the owner's.
func checkPage(t *testing.T, w *world, path string) {
	address := w.path.Replace(path)
	if page := w.owner.Anonymous().Get(address); !strings.Contains(string(page.Body), `type="password"`) {
		t.Errorf("%s answered nobody with %d and no sign-in form", path, page.Status)
	}
	if w.callers["stranger"].Cookie == nil {
		w.callers["stranger"] = w.callers["stranger"].SignedIn()
	}
	page := w.callers["stranger"].Get(address)
	if (address != path || path == "/operators") && page.Status != http.StatusNotFound && page.Status != http.StatusForbidden {
		t.Errorf("%s answered a stranger with %d", path, page.Status)
	}
}
