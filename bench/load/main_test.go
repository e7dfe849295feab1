package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
)

func echo(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer right" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.Copy(w, r.Body)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestRepliesKeepTheOrderOfTheRequests(t *testing.T) {
	var in, out bytes.Buffer
	want := []string{""}
	in.WriteString(`{"method": "GET", "path": "/", "body": null}`)
	for i := range 100 {
		want = append(want, fmt.Sprintf(`{"n":%d}`, i))
		fmt.Fprintf(&in, "\n"+`{"method": "POST", "path": "/", "body": %s}`, want[i+1])
	}
	if err := run(t.Context(), &in, &out, echo(t), "right", 8); err != nil {
		t.Fatal(err)
	}
	var got timings
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(got.Replies, want) || slices.Min(got.Milliseconds) <= 0 || slices.Max(got.Milliseconds) > got.Seconds*1000 {
		t.Errorf("got %+v", got)
	}
}

func TestARefusalIsNotTimed(t *testing.T) {
	var out bytes.Buffer
	err := run(t.Context(), strings.NewReader(`{"method": "GET", "path": "/"}`), &out, echo(t), "wrong", 1)
	if err == nil || !strings.Contains(err.Error(), "401") || out.Len() > 0 {
		t.Errorf("got %v and %q", err, &out)
	}
}
