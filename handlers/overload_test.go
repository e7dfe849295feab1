package handlers_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"rankloop/handlers"
	"rankloop/internal/testbed"
	"rankloop/internal/testbed/stores"
)

// announce sends a request's head alone, and returns the first status: 100 if the server asks for the body.
func announce(t *testing.T, c *testbed.Client, path, mediaType string, length int) (int, net.Conn) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(c.URL, "http://"))
	stores.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer %s\r\nContent-Type: %s\r\n"+
		"Expect: 100-continue\r\nContent-Length: %d\r\n\r\n", path, c.APIKey, mediaType, length)
	stores.Must(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	stores.Must(t, err)
	stores.Must(t, response.Body.Close())
	return response.StatusCode, conn
}

func TestBodiesShareACappedMemory(t *testing.T) {
	t.Parallel()
	bed := testbed.Start(t)
	greedy, other := bed.Account().Collection(), bed.Account().Collection()
	const manifest = 64 << 20
	var first net.Conn
	for i, want := range []int{100, 100, 100, 100, 503} {
		status, conn := announce(t, greedy.Client, greedy.Path+"/worlds", "application/json", manifest)
		if status != want {
			t.Fatalf("body %d met %d, not %d", i, status, want)
		}
		if i == 0 {
			first = conn
		}
	}
	if status, _ := announce(t, greedy.Client, greedy.Path+"/evaluations", "multipart/form-data; boundary=b", manifest); status != 503 {
		t.Errorf("a form met %d", status)
	}
	other.Post(other.Path+"/worlds", testbed.M{"label": "served"}).Want(201)
	stores.Must(t, first.Close())
	testbed.Until(t, "the room is given back", func() bool {
		return greedy.Post(greedy.Path+"/worlds", testbed.M{"label": "again"}).Status == 201
	})
}

func TestHostileBodiesAreRefused(t *testing.T) {
	t.Parallel()
	c := testbed.Start(t).Account().Collection()
	if status, _ := announce(t, c.Client, c.Path+"/search", "application/json", 1<<40); status != 413 {
		t.Errorf("an over-size body met %d before it was sent", status)
	}
	deep := strings.Repeat("[", 50_000) + strings.Repeat("]", 50_000)
	c.Post(c.Path+"/search", `{"query":"a","filter":`+deep+`}`).Want(400)
	c.Post(c.DatasetPath()+"/retrieval-events", `{"unknown":`+deep+`}`).Want(400)
	c.Post(c.Path+"/worlds", `{"manifest":[`+strings.Repeat("{},", 5<<20)+`{}]}`).Want(413)
}

func TestStoppingLetsARequestFinish(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	stores.Must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error)
	go func() {
		served <- handlers.Serve(ctx, listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			stop()
			testbed.Until(t, "the listener closes", func() bool { return listener.(*net.TCPListener).SetDeadline(time.Time{}) != nil })
			_, _ = fmt.Fprint(w, r.Context().Err() == nil)
		}))
	}()
	response, err := http.Get("http://" + listener.Addr().String())
	stores.Must(t, err)
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); string(body) != "true" {
		t.Errorf("the request was cut off: %q, %v", body, err)
	}
	stores.Must(t, <-served)
}
