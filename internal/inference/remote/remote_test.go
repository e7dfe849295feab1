package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"rankloop/internal/inference"
	"rankloop/internal/inference/inferencetest"
)

type fault = inferencetest.Fault

func start(t *testing.T) (*inferencetest.Server, Options) {
	t.Helper()
	server := inferencetest.NewServer()
	t.Cleanup(server.Close)
	address, err := url.Parse(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return server, Options{URL: address, Model: "m", Window: 100}
}

func TestEmbedsInBatchesWhateverTheOrderOfTheReply(t *testing.T) {
	server, options := start(t)
	server.SetFault(fault{Reversed: true})
	texts := []string{""}
	for i := range 69 {
		texts = append(texts, fmt.Sprint("text ", i))
	}
	got, err := NewEmbedder(options).Embed(t.Context(), inference.Document, texts)
	if err != nil {
		t.Fatal(err)
	}
	tokens := 0
	for i, embedding := range got {
		tokens += embedding.Tokens
		if inference.Dot(embedding.Pooled(), inferencetest.Vector("", texts[i])) < 0.9999 {
			t.Errorf("text %d has another's vector", i)
		}
	}
	if server.Requests() != 3 || tokens != 2*69 {
		t.Errorf("%d requests, %d tokens", server.Requests(), tokens)
	}
}

func TestEachWindowHasThePrefixOnce(t *testing.T) {
	server, options := start(t)
	options.QueryPrefix, options.DocumentPrefix = "query: ", "passage: "
	options.URL = options.URL.JoinPath("embeddings")
	embedder, long := NewEmbedder(options), strings.Repeat("filler ", 40)+"answer"
	documents, err := embedder.Embed(t.Context(), inference.Document, []string{"passage: " + long})
	if err != nil {
		t.Fatal(err)
	}
	sent := server.Texts()
	if len(documents[0].Windows) != len(sent) || len(sent) < 3 || !strings.HasSuffix(sent[len(sent)-1], "answer") ||
		slices.ContainsFunc(sent, func(s string) bool { return strings.LastIndex(s, "passage: ") != 0 }) {
		t.Errorf("%d windows for %q", len(documents[0].Windows), sent)
	}
	queries, err := embedder.Embed(t.Context(), inference.Query, []string{long})
	if err != nil || len(queries[0].Windows) != 1 || !strings.HasPrefix(server.Texts()[len(sent)], "query: filler") {
		t.Errorf("got %v, %v", queries, err)
	}
}

func TestFaults(t *testing.T) {
	for name, c := range map[string]struct {
		fault    fault
		want     error
		requests int
		rerank   bool
	}{
		"too few":      {fault{DropOne: true}, inference.ErrBadReply, 1, true},
		"NaN":          {fault{NaN: true}, inference.ErrBadReply, 1, true},
		"wrong length": {fault{WrongLength: true}, inference.ErrBadReply, 1, false},
		"zeros":        {fault{Zeros: true}, inference.ErrBadReply, 1, false},
		"not JSON":     {fault{Status: http.StatusOK, Times: 9}, inference.ErrBadReply, 1, true},
		"refused":      {fault{Status: http.StatusBadRequest, Times: 9}, inference.ErrUnavailable, 1, true},
		"down":         {fault{Status: http.StatusServiceUnavailable, Times: 9}, inference.ErrUnavailable, 3, true},
		"a blip":       {fault{Status: http.StatusServiceUnavailable, Times: 2}, nil, 3, true},
		"a long wait":  {fault{Status: http.StatusTooManyRequests, RetryAfter: "50", Times: 9}, inference.ErrOverloaded, 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
			defer cancel()
			server, options := start(t)
			texts := []string{"private one", "private two", "private three"}
			check := func(err error, requests int) {
				if !errors.Is(err, c.want) || server.Requests() != requests || strings.Contains(fmt.Sprint(err), "private") {
					t.Errorf("%d requests: %v", server.Requests(), err)
				}
			}
			server.SetFault(c.fault)
			_, err := NewEmbedder(options).Embed(ctx, inference.Document, texts)
			check(err, c.requests)
			if c.rerank {
				server.SetFault(c.fault)
				_, err = NewReranker(options).Rerank(ctx, "private", texts)
				check(err, 2*c.requests)
			}
		})
	}
}

func TestWaitsAsLongAsAskedButNotPastTheDeadline(t *testing.T) {
	t.Parallel()
	server, options := start(t)
	server.SetFault(fault{Status: http.StatusTooManyRequests, RetryAfter: "1", Times: 1})
	began := time.Now()
	if _, err := NewReranker(options).Rerank(t.Context(), "q", []string{"p"}); err != nil || time.Since(began) < time.Second {
		t.Errorf("after %v: %v", time.Since(began), err)
	}
	server.SetFault(fault{Delay: time.Hour})
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := NewReranker(options).Rerank(ctx, "q", []string{"p"}); !errors.Is(err, inference.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestAnotherModelBehindTheSameNameIsNoticed(t *testing.T) {
	server, options := start(t)
	identify := func(e *Embedder) inference.Identity {
		identity, err := e.Identity(inference.Patient(t.Context()))
		if err != nil {
			t.Fatal(err)
		}
		return identity
	}
	embedder := NewEmbedder(options)
	before := identify(embedder)
	if other := identify(NewEmbedder(options)); other.Key() != before.Key() || before.Dimensions != inferencetest.Dimensions {
		t.Errorf("one model has two identities: %v and %v", before, other)
	}
	server.Swap("retrained")
	if after := identify(embedder); after.Same(before) || after.Key() == before.Key() {
		t.Error("the swap went unnoticed")
	}
}

func TestALongPassageScoresAsItsBestWindow(t *testing.T) {
	server, options := start(t)
	server.SetFault(fault{Reversed: true})
	scores, err := NewReranker(options).Rerank(t.Context(), "fog horn",
		[]string{"", strings.Repeat("a b c d e f g h i j ", 200) + strings.Repeat("fog horn ", 25), "a horn"})
	if err != nil || len(scores) != 3 || scores[1] < 0.9 || scores[0] >= scores[2] {
		t.Errorf("got %v, %v", scores, err)
	}
}

func TestWindowsLoseNoText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("ab é密🚀\n")), 0, 400, -1).Draw(t, "text")
		size := rapid.IntRange(ShortestWindow, 200).Draw(t, "size")
		parts := windows(text, size)
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(strings.Join(parts, "")) != squeeze(text) ||
			slices.ContainsFunc(parts, func(p string) bool { return len(p) > size || !utf8.ValidString(p) }) {
			t.Fatalf("cut into %q", parts)
		}
	})
}
