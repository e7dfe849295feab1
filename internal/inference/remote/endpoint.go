// Package remote reaches models over HTTP: OpenAI-style /embeddings and Cohere-style /rerank.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/hashicorp/go-retryablehttp"

	"rankloop/internal/inference"
)

const (
	// DefaultWindow is in bytes. It keeps ordinary text within a model of 512 tokens.
	DefaultWindow = 1200
	// ShortestWindow is the least that Options.Window may be.
	ShortestWindow = 64

	attemptLimit = 2 * time.Minute
	replyLimit   = 64 << 20 // bytes
	firstBackoff = 100 * time.Millisecond
	longestWait  = time.Minute
	// A live search retries less than work that waits.
	liveRetries, patientRetries = 2, 6
)

// Options says where a model is and how to use it.
type Options struct {
	// URL is the endpoint, or the base below which it lies, such as http://localhost:11434/v1.
	URL        *url.URL
	Model, Key string
	// Window is the most bytes of a text that are sent as one input.
	Window                      int
	QueryPrefix, DocumentPrefix string
	Languages                   inference.Languages
}

// endpoint posts JSON to one address. Its errors never quote a reply, which may echo a user's text.
type endpoint struct {
	address, key string
	client       *http.Client
}

func newEndpoint(options Options, name string) endpoint {
	address := options.URL
	if path.Base(address.Path) != name {
		address = address.JoinPath(name)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return endpoint{address: address.String(), key: options.Key, client: &http.Client{
		Transport: transport,
		Timeout:   attemptLimit,
		// Users' text goes only where the operator said.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// post retries what may pass, after the wait that the service asks for, unless that would outlast ctx.
func (e endpoint) post(ctx context.Context, request, reply any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return inference.Fail(inference.ErrUnavailable, "the text is not valid UTF-8", nil)
	}
	retries := liveRetries
	if inference.IsPatient(ctx) {
		retries = patientRetries
	}
	for attempt := 0; ; attempt++ {
		response, data, err := e.send(ctx, body) //nolint:bodyclose // send has read and closed it
		if ctx.Err() != nil {
			return inference.Interrupted(ctx)
		}
		if err == nil && response.StatusCode == http.StatusOK {
			if json.Unmarshal(data, reply) != nil {
				return badReply("is not the expected JSON")
			}
			return nil
		}
		failure, passing := classify(response, err)
		wait := retryablehttp.DefaultBackoff(firstBackoff, longestWait, attempt, response)
		wait += rand.N(firstBackoff)
		deadline, limited := ctx.Deadline()
		if !passing || attempt == retries || wait > longestWait+firstBackoff || limited && wait > time.Until(deadline) {
			return failure
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return inference.Interrupted(ctx)
		}
	}
}

func (e endpoint) send(ctx context.Context, body []byte) (*http.Response, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.address, bytes.NewReader(body))
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if e.key != "" {
		request.Header.Set("Authorization", "Bearer "+e.key)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return nil, nil, cmp.Or(errors.Unwrap(err), err) // less the address, which may hold a key
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, replyLimit))
	return response, data, err
}

// classify names a failed attempt, and says whether another may do better.
func classify(response *http.Response, err error) (failure *inference.Error, passing bool) {
	if errors.Is(err, context.DeadlineExceeded) {
		return &inference.Error{Kind: inference.ErrTimeout, Cause: inference.ErrTimeout.Error(), Detail: err}, true
	}
	if err != nil {
		return &inference.Error{Kind: inference.ErrUnavailable, Cause: "the model's service cannot be reached", Detail: err}, true
	}
	status := response.StatusCode
	if status == http.StatusTooManyRequests {
		return &inference.Error{Kind: inference.ErrOverloaded, Cause: inference.ErrOverloaded.Error()}, true
	}
	failure = &inference.Error{Kind: inference.ErrUnavailable, Cause: "the model's service answered " + strconv.Itoa(status)}
	if status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity {
		failure.Detail = errors.New("check the backend's MODEL, and that its WINDOW fits the model")
	}
	return failure, status == http.StatusRequestTimeout || status == http.StatusConflict || status >= http.StatusInternalServerError
}

func badReply(what string) error {
	return inference.Fail(inference.ErrBadReply, fmt.Sprintf("the reply of the model's service %s", what), nil)
}

// inOrder puts a reply's items in the order of the request, and checks that each input has exactly one.
func inOrder[T any](items []T, inputs int, index func(T) *int) ([]T, error) {
	if len(items) != inputs {
		return nil, badReply(fmt.Sprintf("has %d results for %d texts", len(items), inputs))
	}
	ordered, seen := make([]T, inputs), make([]bool, inputs)
	for _, item := range items {
		i := index(item)
		if i == nil || *i < 0 || *i >= inputs || seen[*i] {
			return nil, badReply("does not number its results by text")
		}
		ordered[*i], seen[*i] = item, true
	}
	return ordered, nil
}
