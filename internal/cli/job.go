package cli

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

type job struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	Error  struct {
		Class   string `json:"class"`
		Message string `json:"message"`
	} `json:"error"`
	Progress progress `json:"progress"`
}

// runJob starts one of the jobs at path and follows it to its end. The job goes
// on if this program is interrupted.
func runJob[T any](ctx context.Context, s *session, label, path string, request any) (result reply[T], err error) {
	started, err := call[job](ctx, s, http.MethodPost, path, request)
	if err != nil {
		return result, err
	}
	return awaitJob[T](ctx, s, label, path, started)
}

func awaitJob[T any](ctx context.Context, s *session, label, path string, started job) (result reply[T], err error) {
	bar, began := s.bar(), time.Now()
	ended, err := poll(ctx, s, path+"/"+started.ID, func(j job) bool {
		bar.set(fmt.Sprintf("%s: %s, %s", label, j.Status, time.Since(began).Round(time.Second)), j.Progress.Done, j.Progress.Total)
		return j.Status == "completed" || j.Status == "failed"
	})
	bar.clear()
	if err != nil {
		return result, err
	}
	if ended.v.Status == "failed" {
		return result, fmt.Errorf("%s failed: %s (%s)", strings.ToLower(label), ended.v.Error.Message, ended.v.Error.Class)
	}
	err = json.Unmarshal(ended.raw, &result)
	return result, err
}
