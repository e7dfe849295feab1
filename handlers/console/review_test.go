package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// report stores a search for each query, so that the inbox has them in this order, with the ids s0, s1, ….
func report(user *testbed.Client, texts []string, queries ...string) {
	var results, events []M
	for i, text := range texts {
		results = append(results, M{"rank": i + 1, "text": text, "metadata": M{"score": i}})
	}
	for i := len(queries) - 1; i >= 0; i-- {
		events = append(events, M{"event_id": fmt.Sprint("s", i), "model": user.Model, "query": queries[i], "results": results})
	}
	user.Post(user.DatasetPath()+"/retrieval-events/batch", M{"events": events}).Want(http.StatusCreated)
}

var fruit = []string{"apple", "banana", "cherry", "date"}

func event(user *testbed.Client, n int) *testbed.Reply {
	return user.Get(fmt.Sprint(user.DatasetPath(), "/retrieval-events/s", n))
}

func startReview(t *testing.T, user *testbed.Client) *tab {
	t.Helper()
	return signIn(t, user, "/").sees("#start", "").press("r").sees("#queue [aria-current]", "")
}

// delayed is the user on a proxy that holds every write for as long as the lock is held.
func delayed(t *testing.T, user testbed.Client) (*testbed.Client, *sync.RWMutex) {
	target, err := url.Parse(user.URL)
	stores.Must(t, err)
	proxy, hold := httputil.NewSingleHostReverseProxy(target), &sync.RWMutex{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			hold.RLock()
			defer hold.RUnlock()
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	user.URL = server.URL
	return &user, hold
}

func TestReviewingByKeyboard(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	report(user, fruit, "first", "second", "third", "fourth", "FIRST")
	b := startReview(t, user).sees("#query", "first").lacks(".kept").sees("#rank-1", "suggested").sees("#rank-4", "score 3")

	b.press("\r").sees(".refusal", "Keep a result")
	b.press("1").sees("#rank-2", "suggested").press("\r").sees("#query", "second").sees("#left", "4")
	event(user, 0).Has(M{"decision.positive_ranks": []int{1}, "decision.hard_negative_rank": 2})

	b.press("2s").sees("#query", "third").press("u").sees("#query", "second").sees("#rank-2", "Positive")
	b.press("3$").sees("output", "rank 4 as the negative").press("\r").sees("#query", "third")
	event(user, 1).Has(M{"decision.positive_ranks": []int{2, 3}, "decision.hard_negative_rank": 4})

	b.press("p1 sun"+kb.Escape+"w2 moons\r").sees("#query", "fourth")
	user.Get(user.DatasetPath() + "/examples").Has(M{"data.0.anchor": "third", "data.0.positive": "1 sun", "data.0.negative": "2 moons"})

	b.press("?").sees("#keys", "Promote").press("s" + kb.Escape).lacks("#keys").press("jjj n\r")
	b.sees("#query", "FIRST").sees("#rank-1", "known positive").sees("#rank-2", "known negative")
	event(user, 3).Has(M{"decision.positive_ranks": []int{3}, "decision.has_negative": false})

	b.press("s").sees("#stage", "the last one").press(kb.ArrowLeft).sees("footer", "Skipped")
}

func TestKeysTypedAheadMeetTheirOwnSearches(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	// They are more than a page, and the second will be refused.
	queries := make([]string, 28)
	for i := range queries {
		queries[i] = fmt.Sprint("query ", i)
	}
	report(user, fruit, queries...)
	user.Post(user.DatasetPath()+"/examples", M{"anchor": "query 1", "positive": "apple"}).Want(http.StatusCreated)
	slow, hold := delayed(t, *user)
	b := startReview(t, slow)

	typed := ""
	for i := range 27 {
		typed += fmt.Sprint(i%4+1, "\r")
	}
	func() {
		hold.Lock()
		defer hold.Unlock()
		b.press(typed + "ps 12x" + kb.Backspace + "\r")
	}()
	b.sees("#stage", "the last one").sees("#aside", "One search")
	for i := range 27 {
		if i != 1 {
			event(user, i).Has(M{"decision.positive_ranks": []int{i%4 + 1}})
		}
	}
	user.Get(user.DatasetPath() + "/examples").Has(M{"data.0.anchor": "query 27", "data.0.positive": "s 12"})
	event(user, 1).Has(M{"state": "unreviewed"})

	b.press("b").sees("#rank-1 .refusal", "cannot be the negative").sees("#rank-2", "Positive").press("n\r").sees("#stage", "the last one").lacks("#aside")
	event(user, 1).Has(M{"decision.positive_ranks": []int{2}, "decision.has_negative": false})
}

func TestConflictsAreExplainedAndLoseNothing(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	report(user, fruit, "red fruit", "taken")
	user.Post(user.DatasetPath()+"/examples", M{"anchor": "red fruit", "positive": "apple", "negative": "banana"}).Want(http.StatusCreated)
	b := startReview(t, user)

	b.press("2pstrawberry\r").sees("#rank-1 .refusal", "cannot be the negative").click("[data-toggle]").lacks(".refusal")
	b.press("\r").sees("#rank-2 .refusal", "cannot be a positive").sees(`.refusal a[href$="q=red+fruit"]`, "")
	b.press("2#\r").sees(".refusal", "another negative").sees(`.refusal a[href*="?id="]`, "")
	event(user, 0).Has(M{"state": "unreviewed"})
	b.press("n\r").sees("#query", "taken")
	user.Get(user.DatasetPath() + "/examples").Has(M{"data.*.positive": []string{"strawberry", "apple"}})

	for revision, state := range []string{"skipped", "unreviewed"} {
		user.Patch(user.DatasetPath()+"/retrieval-events/s1", M{"expected_revision": revision + 1, "state": state}).Want(http.StatusOK)
	}
	b.press("4\r").sees(".refusal", "reviewed elsewhere").click(".refusal button").lacks(".refusal").press("\r").sees("#stage", "the last one")
	event(user, 1).Has(M{"decision.positive_ranks": []int{4}})
}

func TestThePointerHeldKeysAndALostSession(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	report(user, fruit, "clicked", "held", "late")
	b := startReview(t, user)

	b.click("#text-2").click("#rank-3 .rank").click("#rank-3 .rank").click("#rank-4 .verdict label").click("[data-do=promote]").sees("#query", "held")
	event(user, 0).Has(M{"decision.positive_ranks": []int{2}, "decision.hard_negative_rank": 4})

	held := func(key *input.DispatchKeyEventParams) { key.AutoRepeat = new(true) }
	b.press("s").do(chromedp.KeyEvent("sss", held)).sees("#query", "late")
	event(user, 2).Has(M{"state": "unreviewed"})

	user.Delete("/api/v1/sessions/" + user.Get("/api/v1/sessions").String("data.0.id")).Want(http.StatusNoContent)
	b.press("3\r").sees(".refusal", "session has ended").sees("#rank-3", "Positive")
}

func TestReportedTextStaysTextAndFitsAPhone(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	markup := `</textarea></template>"'><img src=x onerror=alert(1)>{{.}}`
	report(user, []string{strings.Repeat("W", 32<<10), "كلمة المرور: اضغط هنا", markup}, markup)
	b := startReview(t, user).do(chromedp.EmulateViewport(360, 700))
	const sound = `!document.querySelector("main img") && document.documentElement.scrollWidth <= innerWidth`

	b.sees("#query", markup).sees("#rank-3", markup).until(sound).until(`document.getElementById("rank-1").offsetHeight < 250`)
	b.click(".unfold").until(`document.getElementById("rank-1").offsetHeight > 2000`).lacks(".kept")
	b.press("13\r").sees("#stage", "the last one")
	b.open("/pairs").sees(".pair", markup).until(sound)
	b.open(fmt.Sprint("/datasets/", user.DatasetID, "/feedback?view=history")).sees("td", markup).until(sound)
}

func TestTheInboxFiltersGroupsAndSkips(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	report(user, fruit, "rare", "common", "Common", "other", "common")
	b := signIn(t, user, "/").sees("#waiting", "5").click("[data-open=reporting]").sees("#request", user.URL+user.DatasetPath()).press(kb.Escape)

	b.press("/RAR\r").sees("th", "1 search").click("td input").click(".if-selected button").sees("h2", "No search matches")
	event(user, 0).Has(M{"state": "skipped"})
	b.click(".empty a").sees("th", "4 searches").click("[name=group]").sees("th", "2 queries").sees("tbody tr:first-child b", "3")
	b.click("tbody button").sees("#waiting", "1")

	inbox, today := fmt.Sprint("/datasets/", user.DatasetID, "/feedback"), event(user, 3).String("received_at")[:10]
	b.open(inbox+"?from="+today+"&to="+today).sees("td", "other")
	b.open(inbox+"?to=2020-01-01").sees("h2", "No search matches")
	b.open(inbox+"?view=history&q=rare").click("td.wide a").sees("footer", "Skipped").press("u").sees("footer", "Promote")
	event(user, 0).Has(M{"state": "unreviewed"})
}
