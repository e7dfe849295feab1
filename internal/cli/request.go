package cli

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	rankloop "rankloop/clients/go"
)

// A reply is an answer both as its fields and as it came, which is what --json
// prints, with the fields that this program does not know.
type reply[T any] struct {
	v   T
	raw []byte
}

func (r *reply[T]) UnmarshalJSON(data []byte) error {
	*r = reply[T]{raw: append([]byte(nil), data...)}
	return json.Unmarshal(data, &r.v)
}

func (r reply[T]) MarshalJSON() ([]byte, error) { return r.raw, nil }

func call[T any](ctx context.Context, s *session, method, path string, body any) (answer T, err error) {
	if err := s.connect(); err != nil {
		return answer, err
	}
	err = s.api.Do(ctx, method, path, body, &answer)
	return answer, err
}

// pages reads a whole list of the collections' routes. The path ends in ? or &.
func pages[T any](ctx context.Context, s *session, path string) (all []T, err error) {
	for cursor := ""; ; {
		page, err := call[struct {
			Data       []T
			NextCursor string
		}](ctx, s, http.MethodGet, path+"cursor="+url.QueryEscape(cursor), nil)
		if all, cursor = append(all, page.Data...), page.NextCursor; err != nil || cursor == "" {
			return all, err
		}
	}
}

// upload posts a body that is not JSON, and reads the answer.
func upload[T any](ctx context.Context, s *session, path, contentType string, body io.Reader) (answer T, err error) {
	response, err := s.api.Stream(ctx, http.MethodPost, path, contentType, body)
	if err != nil {
		return answer, err
	}
	defer func() { _ = response.Body.Close() }()
	err = json.UnmarshalRead(response.Body, &answer)
	return answer, err
}

// refusal is the server's error, or one with no status if it gave none.
func refusal(err error) *rankloop.Error {
	if e, ok := errors.AsType[*rankloop.Error](err); ok {
		return e
	}
	return &rankloop.Error{}
}

// outageTries and their doubling pauses ride out half a minute.
const outageTries = 8

// patiently repeats a call that is safe to repeat, through a short outage.
func patiently(ctx context.Context, try func() error) error {
	pause := 250 * time.Millisecond
	for tries := 1; ; tries++ {
		err := try()
		_, unreachable := errors.AsType[*url.Error](err)
		if tries == outageTries || !unreachable && refusal(err).Status < http.StatusBadGateway {
			return err
		}
		if err := sleep(ctx, max(pause, refusal(err).RetryAfter)); err != nil {
			return err
		}
		pause *= 2
	}
}

// poll reads path until done holds.
func poll[T any](ctx context.Context, s *session, path string, done func(T) bool) (answer reply[T], err error) {
	for pause := 25 * time.Millisecond; ; pause = min(2*pause, 400*time.Millisecond) {
		err = patiently(ctx, func() (err error) {
			answer, err = call[reply[T]](ctx, s, http.MethodGet, path, nil)
			return err
		})
		if err != nil || done(answer.v) {
			return answer, err
		}
		if err := sleep(ctx, pause); err != nil {
			return answer, err
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}

type list[T any] struct {
	Data []T `json:"data"`
}
