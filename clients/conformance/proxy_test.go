package conformance

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// proxy stands between a client and the server. It records the requests, and
// does to them what a network or a load balancer might.
type proxy struct {
	t        *testing.T
	url      string
	server   http.Handler
	released chan struct{}
	release  func()

	mu        sync.Mutex
	mishaps   []string
	always    bool
	exchanges []exchange
}

type exchange struct {
	at     time.Time
	body   []byte
	status int // zero for no reply
}

// traffic is what a proxy should have seen. Each field is optional.
type traffic struct {
	Sizes      []int // events in each request
	Statuses   []int
	SameBody   bool  `json:"same_body"`
	FirstGapMs int64 `json:"first_gap_ms"`
	LeastGapMs int64 `json:"least_gap_ms"`
}

func newProxy(t *testing.T, serverURL string) *proxy {
	target, err := url.Parse(serverURL)
	stores.Must(t, err)
	p := &proxy{t: t, server: httputil.NewSingleHostReverseProxy(target), released: make(chan struct{})}
	p.release = sync.OnceFunc(func() { close(p.released) })
	listener := httptest.NewServer(p)
	t.Cleanup(listener.Close)
	t.Cleanup(p.release)
	p.url = listener.URL
	return p
}

func (p *proxy) plan(mishaps []string, always bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mishaps, p.always = mishaps, always
}

func (p *proxy) arrive(body []byte) (index int, mishap string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.exchanges = append(p.exchanges, exchange{at: time.Now(), body: body})
	mishap = "none"
	if len(p.mishaps) > 0 {
		mishap = p.mishaps[0]
		if !p.always || len(p.mishaps) > 1 {
			p.mishaps = p.mishaps[1:]
		}
	}
	return len(p.exchanges) - 1, mishap
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	index, mishap := p.arrive(body)
	reply := httptest.NewRecorder()
	p.answer(reply, r, mishap)
	p.mu.Lock()
	p.exchanges[index].status = reply.Code
	p.mu.Unlock()
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (p *proxy) answer(w http.ResponseWriter, r *http.Request, mishap string) {
	switch mishap {
	case "none":
		p.server.ServeHTTP(w, r)
	case "hang":
		<-p.released
		p.server.ServeHTTP(w, r)
	case "lose_reply":
		p.server.ServeHTTP(w, r)
		panic(http.ErrAbortHandler)
	case "one_second": // the server's own waits are too long for a test
		p.server.ServeHTTP(w, r)
		w.Header().Set("Retry-After", "1")
	case "wrong_key":
		r.Header.Set("Authorization", "Bearer fnf_wrong")
		p.server.ServeHTTP(w, r)
	case "unavailable_for_an_hour":
		w.Header().Set("Retry-After", "3600")
		fallthrough
	case "unavailable":
		http.Error(w, "<h1>No upstream</h1>", http.StatusServiceUnavailable)
	case "too_large":
		http.Error(w, "<h1>Too large</h1>", http.StatusRequestEntityTooLarge)
	case "redirect":
		http.Redirect(w, r, "/healthz", http.StatusFound)
	case "not_rankloop":
		_, _ = io.WriteString(w, `{"ok": true}`)
	default:
		p.t.Errorf("no such mishap: %s", mishap)
	}
}

func (p *proxy) check(want traffic) {
	var seen []exchange
	testbed.Until(p.t, "the requests arrive", func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		seen = slices.Clone(p.exchanges)
		return len(seen) >= len(want.Sizes)
	})
	var sizes, statuses []int
	for i, e := range seen {
		var batch struct{ Events []json.RawMessage }
		stores.Must(p.t, json.Unmarshal(e.body, &batch))
		sizes, statuses = append(sizes, len(batch.Events)), append(statuses, e.status)
		if i == 0 {
			continue
		}
		if want.SameBody && !bytes.Equal(e.body, seen[0].body) {
			p.t.Errorf("request %d is not the same as the first", i+1)
		}
		if gap := e.at.Sub(seen[i-1].at).Milliseconds(); gap < want.LeastGapMs || i == 1 && gap < want.FirstGapMs {
			p.t.Errorf("request %d came after only %d ms", i+1, gap)
		}
	}
	if want.Sizes != nil && !slices.Equal(sizes, want.Sizes) || want.Statuses != nil && !slices.Equal(statuses, want.Statuses) {
		p.t.Fatalf("want %+v, got sizes %v and statuses %v", want, sizes, statuses)
	}
}
