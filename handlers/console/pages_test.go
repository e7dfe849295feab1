package console_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rankloop/internal/config"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

var (
	linkPattern   = regexp.MustCompile(`(?:href|src)="([^"]+)`)
	inlinePattern = regexp.MustCompile(`<style|\sstyle=|<script>|\son[a-z]+="|ZgotmplZ|&lt;nil&gt;|%![a-z]`)
)

// fetch reads a page with the client's session, after any redirects.
func fetch(t *testing.T, c *testbed.Client, path string) (*url.URL, int, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.URL+path, nil)
	stores.Must(t, err)
	if c.Cookie != nil {
		request.AddCookie(c.Cookie)
	}
	response, err := http.DefaultClient.Do(request)
	stores.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	stores.Must(t, err)
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/html") {
		return response.Request.URL, response.StatusCode, ""
	}
	if policy := response.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("%s has the policy %q", path, policy)
	}
	return response.Request.URL, response.StatusCode, string(body)
}

// crawl follows every link from the start but those that begin with a passed prefix, and returns the paths that it reached.
func crawl(t *testing.T, c *testbed.Client, passed ...string) map[string]bool {
	t.Helper()
	seen, reached := map[string]bool{"/": true, "/admin/queues": true}, map[string]bool{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		at, status, page := fetch(t, c, queue[0])
		if flaw := inlinePattern.FindString(page); status != http.StatusOK || flaw != "" {
			t.Errorf("%s answers %d, with %q", queue[0], status, flaw)
		}
		reached[at.Path] = true
		for _, match := range linkPattern.FindAllStringSubmatch(page, -1) {
			link, err := at.Parse(html.UnescapeString(match[1]))
			stores.Must(t, err)
			if link.Host != at.Host {
				t.Errorf("%s refers to %s", queue[0], link)
			} else if !seen[link.RequestURI()] && !slices.ContainsFunc(passed, func(prefix string) bool { return strings.HasPrefix(link.Path, prefix) }) {
				seen[link.RequestURI()], queue = true, append(queue, link.RequestURI())
			}
		}
	}
	return reached
}

func TestEveryLinkLeadsToAPage(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	owner, member := bed.Operator, bed.Account()
	docs := owner.Publish(testbed.Documents(manual))
	docs.Snapshot([]M{{"id": "empty.md", "text": ""}})
	report(owner, fruit, "waits", "skipped", "promoted")
	owner.Post(owner.DatasetPath()+"/retrieval-skips", M{"query": "skipped"}).Want(http.StatusOK)
	owner.Post(owner.DatasetPath()+"/retrieval-events/s2/promote", M{"expected_revision": 1, "kept_ranks": []int{2}, "negative_mode": "auto"}).Want(http.StatusOK)
	tuning := docs.Finish(docs.Path+"/tunings", M{"datasetId": owner.DatasetID}).String("id")
	owner.Post("/api/v1/projects", M{"slug": "second"}).Want(http.StatusCreated)

	// The member has given up its own project, and works in the owner's workspace.
	owner.Do(http.MethodPut, "/api/v1/workspaces/"+owner.Account+"/members/"+member.Account, M{"role": "member"}).Want(http.StatusOK)
	member.Delete(member.ProjectPath()).Want(http.StatusNoContent)
	guest := member.SignedIn()
	guest.Patch("/api/v1/sessions/current", M{"workspace": owner.Account}).Want(http.StatusNoContent)

	review, collection := fmt.Sprint("/datasets/", owner.DatasetID, "/review"), "/collections/"+docs.ID
	replica := func(serve string) *testbed.Client {
		return owner.SignedIn().On(bed.Replica(config.Environment{"RANKLOOP_SERVE": serve}))
	}
	for name, visit := range map[string]struct {
		client  *testbed.Client
		reaches map[string]bool
	}{
		"owner":    {owner.SignedIn(), map[string]bool{review: true, collection + "/tunings/" + tuning: true, "/operators": true}},
		"member":   {guest, map[string]bool{review: false, collection + "/worlds/2": true, "/operators": false}},
		"feedback": {replica("feedback"), map[string]bool{review: true, collection: false}},
		"search":   {replica("search"), map[string]bool{review: false, collection: true}},
	} {
		// These are the same for everyone, and slow to draw.
		passed := []string{"/reference", "/metrics", "/assets"}
		if name == "owner" {
			passed = nil
		}
		reached := crawl(t, visit.client, passed...)
		for path, want := range visit.reaches {
			if reached[path] != want {
				t.Errorf("%s: reaching %s is %v", name, path, !want)
			}
		}
	}
}

func TestABrowserAtAnUnknownAddressGetsAPage(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	signIn(t, user, "/colections/docs").sees("h1", "cannot be shown").click("main a").sees("h1", "Search feedback")
	user.SignedIn().Do(http.MethodGet, "/colections", nil, "Accept", "text/html").Want(http.StatusNotFound).Lacks(`"detail"`)
	user.Get("/colections").Want(http.StatusNotFound, "not_found")
	user.Do(http.MethodGet, "/api/v1/colections", nil, "Accept", "text/html, */*").Want(http.StatusNotFound, "not_found")
}

func TestPagesAreClosedToOthers(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	owner, stranger := bed.Account(), bed.Account().SignedIn()
	report(owner, fruit, "private query")
	dataset, collection := fmt.Sprint("/datasets/", owner.DatasetID), "/collections/"+owner.Collection().ID
	for path, want := range map[string]int{
		dataset + "/feedback": 404, dataset + "/review?event=s0": 404, dataset + "/pairs": 404, dataset + "/data": 404, dataset + "/evaluations": 404,
		collection: 404, collection + "/playground?query=x": 404, collection + "/learning": 404, "/operators": 403, "/operators?dataset_id=1": 403,
	} {
		if _, status, page := fetch(t, stranger, path); status != want || strings.Contains(page, "private query") {
			t.Errorf("%s answers a stranger %d", path, status)
		}
		if _, status, page := fetch(t, owner.Anonymous(), path); status != http.StatusUnauthorized || !strings.Contains(page, "Sign in") {
			t.Errorf("%s answers %d without a session", path, status)
		}
	}
	for _, path := range []string{
		dataset + "/feedback?q=%00", dataset + "/feedback?from=yesterday", dataset + "/feedback?cursor=x", dataset + "/review?event=%ff",
		dataset + "/pairs?id=9", "/datasets/x/pairs", collection + "/worlds/99999999999", collection + "/tunings/%00", collection + "/settings?erasure=x",
		"/reference?topic=x", "/assets/x/missing.js",
	} {
		if _, status, _ := fetch(t, owner.SignedIn(), path); status < 400 || status > 499 {
			t.Errorf("%s answers %d", path, status)
		}
	}
}
