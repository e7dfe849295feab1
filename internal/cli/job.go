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
	// Error is a sentence, or an object with one under "message".
	Error    any      `json:"error"`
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
		reason := ended.v.Error
		if fields, ok := reason.(map[string]any); ok {
			reason = fields["message"]
		}
		return result, fmt.Errorf("%s failed: %v", strings.ToLower(label), reason)
	}
	err = json.Unmarshal(ended.raw, &result)
	return result, err
}

type progress struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}
