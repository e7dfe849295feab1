package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	rankloop "rankloop/clients/go"
	"rankloop/internal/local"
)

// A session holds the flags of every command, the streams and the server.
type session struct {
	URL  string `env:"RANKLOOP_URL" placeholder:"URL" help:"The server. Default: the local one."`
	Key  string `env:"RANKLOOP_API_KEY" placeholder:"KEY" help:"An API key. Prefer the variable: other users can read arguments."`
	Data string `env:"RANKLOOP_DATA" placeholder:"DIR" help:"The local server's data folder. Default: ~/.local/share/rankloop/data."`
	JSON bool   `help:"Print the result as JSON."`

	in       io.Reader
	out, err io.Writer
	api      *rankloop.Client
	// saved is zero unless the server was found through the data folder.
	saved local.Credentials
}

func (s *session) dataFolder() string { return cmp.Or(s.Data, local.DefaultFolder()) }

// connect finds the server. The data folder's key goes to no other address
// than the one that was saved with it.
func (s *session) connect() error {
	if s.api != nil {
		return nil
	}
	if s.URL == "" {
		saved, err := local.ReadCredentials(s.dataFolder())
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s is missing: start a server with `rankloop up`, name another data folder with --data, or set RANKLOOP_URL and RANKLOOP_API_KEY",
				local.CredentialsPath(s.dataFolder()))
		} else if err != nil {
			return err
		}
		// Another program may have its port by now.
		if local.Stopped(s.dataFolder()) {
			return fmt.Errorf("no Rankloop is running on %s: start it with `rankloop up`", s.dataFolder())
		}
		s.saved, s.URL, s.Key = saved, saved.URL, cmp.Or(s.Key, saved.APIKey)
	}
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return usage("the server's URL must look like https://search.example.com")
	}
	if s.Key == "" {
		return usage("a server named by its URL needs a key: set RANKLOOP_API_KEY")
	}
	s.api = rankloop.New(s.URL, s.Key)
	return nil
}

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

// pages reads a whole list of a collection's. The path ends in ? or &.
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

var adviceByCode = map[string]string{
	"unauthenticated":             "Check RANKLOOP_API_KEY; `rankloop keys create` makes a key.",
	"UNAUTHENTICATED":             "Check RANKLOOP_API_KEY; `rankloop keys create` makes a key.",
	"COLLECTION_NOT_FOUND":        "`rankloop collections` lists them, and `rankloop sync` makes one.",
	"WORLD_NOT_ACTIVATED":         "`rankloop worlds` lists the Worlds, and `rankloop activate` makes one answer.",
	"RETRIEVAL_RUN_NOT_FOUND":     "`rankloop rebuild` waits for the index, and compiles it again if need be.",
	"RETRIEVAL_PROFILE_NOT_FOUND": "`rankloop rebuild` compiles the index again.",
	"ACTIVE_WORLD_CHANGED":        "Someone else has activated a World meanwhile: see `rankloop worlds`.",
}

// advice says what to do about an error, where the error itself does not.
func advice(err error) string {
	if dial, ok := errors.AsType[*net.OpError](err); ok && dial.Op == "dial" {
		return "Is Rankloop running there? `rankloop up` starts one, and RANKLOOP_URL names another."
	}
	if e := refusal(err); e.Status != 0 && e.Code == "" {
		return "That answer did not come from Rankloop: check the URL, and any proxy on the way."
	}
	return adviceByCode[refusal(err).Code]
}
