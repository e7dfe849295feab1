// Package rankloop is the Go client of Rankloop: it searches collections,
// reports searches and reviews them. It imports only the standard library.
package rankloop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// Client calls one server with one key. It is safe for concurrent use. Calls
// are not retried, and only their contexts limit how long they take.
type Client struct {
	// HTTP sends the requests. It may be replaced before the first call.
	HTTP *http.Client

	url, apiKey string
}

// New makes a client of the server at a URL such as "http://127.0.0.1:8080".
func New(url, apiKey string) *Client {
	// Following a redirect would turn a POST into a GET, and hide a wrong URL.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{HTTP: &http.Client{CheckRedirect: stay}, url: strings.TrimRight(url, "/"), apiKey: strings.TrimSpace(apiKey)}
}

// Do calls any JSON route. The path begins with a slash and may hold a query
// string. Either of in and out may be nil. A refusal is an [*Error].
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	var body io.Reader
	if in != nil {
		encoded, err := encode(in)
		if err != nil {
			return err
		}
		body = bytes.NewReader(encoded)
	}
	response, err := c.Stream(ctx, method, path, "application/json", body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil || out == nil || response.StatusCode == http.StatusNoContent {
		return err
	}
	if err := json.Unmarshal(reply, out); err != nil {
		return fmt.Errorf("the reply is not what a Rankloop server sends: %w", err)
	}
	return nil
}

// Stream calls any route without holding either body in memory. The request's
// may be nil; the caller closes the response's. Any status but 2xx is an [*Error].
func (c *Client) Stream(ctx context.Context, method, path, contentType string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.apiKey)
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		defer response.Body.Close()
		return nil, readError(response)
	}
	return response, nil
}

func call[T any](ctx context.Context, c *Client, method, path string, in any) (*T, error) {
	var out T
	if err := c.Do(ctx, method, path, in, &out); err != nil {
		return nil, err
	}
	return &out, nil
}

// encode leaves <, > and & alone: escaped, they count six times toward a body's limit.
func encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
