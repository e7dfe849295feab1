package testbed

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json"

	"rankloop/internal/config"
	"rankloop/internal/testbed/stores"
)

// M is a JSON object.
type M = map[string]any

// Client calls the API as one account. It is safe for concurrent use.
type Client struct {
	config.Credentials
	// Cookie, if set, is a session's.
	Cookie *http.Cookie
	t      testing.TB
}

// In is the same client, failing another test: a subtest.
func (c Client) In(t testing.TB) *Client {
	c.t = t
	return &c
}

// On is the same client, calling another replica.
func (c Client) On(replica *Bed) *Client {
	c.URL = replica.URL
	return &c
}

// Anonymous sends no credentials.
func (c Client) Anonymous() *Client {
	c.APIKey, c.Cookie = "", nil
	return &c
}

// WithKey makes a key from the fields of POST /api/v1/keys, and calls with that.
func (c Client) WithKey(fields M) *Client {
	c.t.Helper()
	fields["name"] = "test"
	c.APIKey = c.Post("/api/v1/keys", fields).Want(http.StatusCreated).String("api_key")
	return &c
}

// WithScopes calls with a key of just those scopes.
func (c Client) WithScopes(scopes ...string) *Client {
	c.t.Helper()
	return c.WithKey(M{"scopes": scopes})
}

// SignedIn calls with a session instead of a key.
func (c Client) SignedIn() *Client {
	c.t.Helper()
	client := c.Anonymous()
	reply := client.Post("/api/v1/sessions", M{"account": c.Account, "password": c.Password}).Want(http.StatusCreated)
	var err error
	client.Cookie, err = http.ParseSetCookie(reply.Header.Get("Set-Cookie"))
	stores.Must(c.t, err)
	return client
}

// ProjectPath is the account's first project.
func (c *Client) ProjectPath() string { return "/api/v1/projects/" + c.Account + "/" + c.Project }

// DatasetPath is that project's first dataset.
func (c *Client) DatasetPath() string {
	return fmt.Sprintf("%s/datasets/%d", c.ProjectPath(), c.DatasetID)
}

// Get is Do with GET.
func (c *Client) Get(path string) *Reply {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Post is Do with POST.
func (c *Client) Post(path string, body any, headers ...string) *Reply {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body, headers...)
}

// Patch is Do with PATCH.
func (c *Client) Patch(path string, body any) *Reply {
	c.t.Helper()
	return c.Do(http.MethodPatch, path, body)
}

// Delete is Do with DELETE.
func (c *Client) Delete(path string) *Reply {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, nil)
}

// Do sends a request. A string or []byte body goes as it is, and any other as
// JSON. headers are names and values in turn.
func (c *Client) Do(method, path string, body any, headers ...string) *Reply {
	c.t.Helper()
	var raw []byte
	switch body := body.(type) {
	case nil:
	case string:
		raw = []byte(body)
	case []byte:
		raw = body
	default:
		var err error
		raw, err = json.Marshal(body)
		stores.Must(c.t, err)
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.URL+path, bytes.NewReader(raw))
	stores.Must(c.t, err)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+c.APIKey)
	}
	if c.Cookie != nil {
		request.AddCookie(c.Cookie)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	stores.Must(c.t, err)
	defer response.Body.Close()
	reply := &Reply{Status: response.StatusCode, Header: response.Header, t: c.t, request: method + " " + path}
	reply.Body, err = io.ReadAll(response.Body)
	stores.Must(c.t, err)
	if err := conforms(request, reply); err != nil {
		c.t.Errorf("%s answered %d, which the OpenAPI document does not allow: %v", reply.request, reply.Status, err)
	}
	return reply
}

// Finish starts a job by POST, and returns it once it has completed.
func (c *Client) Finish(jobs string, body any) (job *Reply) {
	c.t.Helper()
	path := jobs + "/" + c.Post(jobs, body).Want(http.StatusAccepted).String("id")
	Until(c.t, "the job ends", func() bool {
		job = c.Get(path).Want(http.StatusOK)
		return job.String("status") == "completed" || job.String("status") == "failed"
	})
	return job.Has(M{"status": "completed"})
}
