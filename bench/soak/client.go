//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
)

type object = map[string]any

var httpClient = &http.Client{Timeout: 20 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 2048}}

// reply has status 0 and an err if there was no whole answer.
type reply struct {
	request string
	status  int
	body    []byte
	took    time.Duration
	err     error
}

// send sends body as JSON, or as it is if it is a reader.
func send(ctx context.Context, to *server, key, method, path string, body any) (r reply) {
	r.request = method + " " + path + " on " + to.name
	content, given := body.(io.Reader)
	if !given && body != nil {
		var encoded []byte
		if encoded, r.err = json.Marshal(body); r.err != nil {
			return r
		}
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, to.url+path, content)
	if r.err = err; err != nil {
		return r
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+key)
	defer func(started time.Time) { r.took = time.Since(started) }(time.Now())
	response, err := httpClient.Do(request)
	if r.err = err; err != nil {
		return r
	}
	defer response.Body.Close()
	if r.body, r.err = io.ReadAll(response.Body); r.err == nil {
		r.status = response.StatusCode
	}
	return r
}

// undecided says that the request may or may not have taken effect.
func (r reply) undecided() bool { return r.status == 0 || r.status == http.StatusServiceUnavailable }

func (r reply) want(statuses ...int) error {
	if r.err != nil {
		return fmt.Errorf("%s: %w", r.request, r.err)
	}
	return expect(slices.Contains(statuses, r.status), "%s: want %v, got %d %.400s", r.request, statuses, r.status, r.body)
}

func (r reply) into(v any, statuses ...int) error {
	if err := r.want(statuses...); err != nil {
		return err
	}
	return json.Unmarshal(r.body, v)
}

// account calls the API as one workspace.
type account struct {
	Name      string `json:"account"`
	Key       string `json:"api_key"`
	DatasetID int64  `json:"dataset_id"`

	apis []*server
	turn atomic.Uint64
}

func (c *cluster) newAccount(ctx context.Context, name string, flags ...string) (*account, error) {
	cmd := exec.CommandContext(ctx, c.apis[0].command[0], append([]string{"account", "create", name}, flags...)...)
	cmd.Env = c.workers[0].env
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("making account %s: %w", name, err)
	}
	a := &account{apis: c.apis}
	return a, json.Unmarshal(printed, a)
}

func (a *account) project() string { return "/api/v1/projects/" + a.Name + "/default" }

func (a *account) dataset() string { return fmt.Sprint(a.project(), "/datasets/", a.DatasetID) }

// A caller makes a request: once on a chosen replica, or until it is decided.
type caller func(ctx context.Context, method, path string, body any) reply

// on tries one replica, once.
func (a *account) on(api *server) caller {
	return func(ctx context.Context, method, path string, body any) reply {
		return send(ctx, api, a.Key, method, path, body)
	}
}

// call tries the replicas in turn until one decides, as a client behind a load balancer would.
func (a *account) call(ctx context.Context, method, path string, body any) reply {
	for deadline := time.Now().Add(patience); ; {
		r := a.on(a.apis[a.turn.Add(1)%uint64(len(a.apis))])(ctx, method, path, body)
		if !r.undecided() || time.Now().After(deadline) || !pause(ctx, 100*time.Millisecond) {
			return r
		}
	}
}

// settle polls a job, or a collection, until its status is completed or failed.
func (a *account) settle(ctx context.Context, path string) (completed bool, err error) {
	err = until(ctx, path+" ends", func() error {
		var state struct {
			Status string `json:"status"`
		}
		if err := a.call(ctx, http.MethodGet, path, nil).into(&state, http.StatusOK); err != nil {
			return err
		}
		completed = state.Status == "completed"
		return expect(completed || state.Status == "failed", "it is %s", state.Status)
	})
	return completed, err
}

// erase starts an erasure, calls accepted on its 202, and sees it through.
func (a *account) erase(ctx context.Context, path string, selection object, accepted func()) error {
	var job struct {
		ID string `json:"id"`
	}
	if err := a.call(ctx, http.MethodPost, path+"/erasures", selection).into(&job, http.StatusAccepted); err != nil {
		return err
	}
	accepted()
	completed, err := a.settle(ctx, path+"/erasures/"+job.ID)
	if err != nil {
		return err
	}
	return expect(completed, "erasure %s of %s failed", job.ID, path)
}
