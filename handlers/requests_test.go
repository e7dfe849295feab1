package handlers_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"rankloop/handlers"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

func TestASessionWorksBehindAProxy(t *testing.T) {
	t.Parallel()
	user := testbed.Start(t).Account()
	const proxyPassword = "Basic Z2F0ZTpvcGVu"
	user.SignedIn().Do(http.MethodGet, "/api/v1/account", nil, "Authorization", proxyPassword).Want(200)
	user.Anonymous().Do(http.MethodGet, "/api/v1/account", nil, "Authorization", proxyPassword).Want(401)
	user.SignedIn().Post("/api/v1/keys", testbed.M{"name": "n"}, "Authorization", proxyPassword, "Sec-Fetch-Site", "cross-site").Want(403)

	for schemes, secure := range map[string]bool{"https": true, "https, http": true, "http": false} {
		reply := user.Anonymous().Post("/api/v1/sessions", testbed.M{"account": user.Account, "password": user.Password}, "X-Forwarded-Proto", schemes)
		if cookie, err := http.ParseSetCookie(reply.Header.Get("Set-Cookie")); err != nil || cookie.Secure != secure {
			t.Errorf("behind %q: %v", schemes, err)
		}
	}
}

func TestPairsAndDocumentsTakeTheSameTables(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Collection()
	for mediaType, file := range map[string]string{
		"text/tab-separated-values": "id\ttext\tanchor\tpositive\na\tb\tc\td\n",
		"application/jsonl":         `{"id": "a", "text": "b", "anchor": "c", "positive": "d"}`,
	} {
		for _, path := range []string{c.Path + "/documents", c.DatasetPath() + "/examples/import"} {
			c.Post(path, file, "Content-Type", mediaType).Want(200)
			c.Post(path, file, "Content-Type", mediaType, "Content-Encoding", "gzip").Want(415)
			c.Post(path, file, "Content-Type", "text/plain").Want(415)
		}
	}
}

// timedRecorder stands for a connection.
type timedRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (r *timedRecorder) SetWriteDeadline(at time.Time) error {
	r.deadline = at
	return nil
}

func TestNoAnswerWaitsForEverToBeRead(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	c := bed.Operator.Publish(sealed)
	engine, err := handlers.New(bed.App)
	stores.Must(t, err)
	source := c.Path + "/sources/" + c.Post(c.Path+"/search", testbed.M{"query": "ledger"}).String("results.0.evidence.digest")
	for _, path := range []string{"/", "/api/v1/openapi.json", "/metrics", c.Path, source, c.DatasetPath() + "/examples/export?format=csv"} {
		request, connection := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil), &timedRecorder{ResponseRecorder: httptest.NewRecorder()}
		request.Header.Set("Authorization", "Bearer "+c.APIKey)
		if engine.ServeHTTP(connection, request); connection.Code != 200 || connection.deadline.IsZero() {
			t.Errorf("%s answered %d, with the deadline %v", path, connection.Code, connection.deadline)
		}
	}
}
