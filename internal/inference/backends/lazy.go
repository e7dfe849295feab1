package backends

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"rankloop/internal/inference"
	"rankloop/internal/inference/hub"
	"rankloop/internal/inference/inprocess"
)

const (
	// grace is how long after its start a load holds live callers: enough for a cached model, not for a download.
	grace = 5 * time.Second
	// retryAfter is how long a failure is repeated to callers before the next one tries again.
	retryAfter = 5 * time.Second
)

// lazy loads a model once, in the background, when it is first wanted.
type lazy[M any] struct {
	name string
	open func() (M, error)

	mu     sync.Mutex
	latest *attempt[M]
}

// attempt is one try at loading. The fields after done are set when it closes.
type attempt[M any] struct {
	started time.Time
	// earlier is the failure before this try. Live callers get it at once, instead of waiting on each retry.
	earlier error
	done    chan struct{}
	ended   time.Time
	model   M
	err     error
}

func (l *lazy[M]) warm() { l.attempt() }

// attempt returns the current try, and starts one if there is none or the last has failed a while ago.
func (l *lazy[M]) attempt() *attempt[M] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if a := l.latest; a != nil && (!a.over() || a.err == nil || time.Since(a.ended) < retryAfter) {
		return a
	}
	a := &attempt[M]{started: time.Now(), done: make(chan struct{})}
	if l.latest != nil {
		a.earlier = l.latest.err
	}
	l.latest = a
	go func() {
		defer close(a.done)
		model, err := l.open()
		if err != nil && !errors.Is(err, context.Canceled) {
			slog.Warn("model not loaded", "model", l.name, "error", err)
		}
		a.model, a.err, a.ended = model, explain(err), time.Now()
	}()
	return a
}

func (a *attempt[M]) over() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

func (l *lazy[M]) get(ctx context.Context) (model M, err error) {
	a := l.attempt()
	if a.over() {
		return a.model, a.err
	}
	var giveUp <-chan time.Time
	if !inference.IsPatient(ctx) {
		if a.earlier != nil {
			return model, a.earlier
		}
		giveUp = time.After(grace - time.Since(a.started))
	}
	select {
	case <-a.done:
		return a.model, a.err
	case <-giveUp:
	case <-ctx.Done():
		if inference.IsPatient(ctx) || errors.Is(ctx.Err(), context.Canceled) {
			return model, inference.Interrupted(ctx)
		}
	}
	return model, inference.Fail(inference.ErrLoading, "", nil)
}

// explain gives a failed load a cause that is safe to show.
func explain(err error) error {
	if _, explained := errors.AsType[*inference.Error](err); explained || err == nil {
		return err
	}
	if errors.Is(err, hub.ErrUnreachable) {
		return inference.Fail(inference.ErrUnavailable, hub.ErrUnreachable.Error(), err)
	}
	return inference.Fail(inference.ErrUnavailable, "the model's files cannot be read", err)
}

type lazyEmbedder struct{ *lazy[*inprocess.Embedder] }

func (l lazyEmbedder) Embed(ctx context.Context, role inference.Role, texts []string) ([]inference.Embedding, error) {
	embedder, err := l.get(ctx)
	if err != nil {
		return nil, err
	}
	return embedder.Embed(ctx, role, texts)
}

func (l lazyEmbedder) Identity(ctx context.Context) (inference.Identity, error) {
	embedder, err := l.get(ctx)
	if err != nil {
		return inference.Identity{}, err
	}
	return embedder.Identity(ctx)
}

type lazyReranker struct{ *lazy[*inprocess.Reranker] }

func (l lazyReranker) Rerank(ctx context.Context, query string, passages []string) ([]float32, error) {
	reranker, err := l.get(ctx)
	if err != nil {
		return nil, err
	}
	return reranker.Rerank(ctx, query, passages)
}

func (l lazyReranker) Languages(ctx context.Context) (inference.Languages, error) {
	reranker, err := l.get(ctx)
	if err != nil {
		return nil, err
	}
	return reranker.Languages(ctx)
}
