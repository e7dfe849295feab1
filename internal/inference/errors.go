package inference

import (
	"context"
	"errors"
)

// The kinds of failure, for errors.Is. A cancelled context comes back as context.Canceled.
var (
	// ErrNotConfigured means that the operator has set up no such model. Trying again does not help.
	ErrNotConfigured = errors.New("not configured")
	// ErrLoading means that the model is still downloading or loading. A Patient caller never sees it.
	ErrLoading = errors.New("the model is still loading")
	// ErrUnavailable means that the model cannot be fetched, opened or reached.
	ErrUnavailable = errors.New("unavailable")
	// ErrOverloaded means that the work was refused because it could not be done in time.
	ErrOverloaded = errors.New("overloaded")
	// ErrTimeout means that the deadline passed.
	ErrTimeout = errors.New("timed out")
	// ErrBadReply means that the model answered with something that cannot be used.
	ErrBadReply = errors.New("bad reply")
)

// Error is a failure of one of the kinds above. No part of it holds a user's text.
type Error struct {
	Kind error
	// Cause is safe to show to a tenant: it names no address, path or key.
	Cause string
	// Detail is for the operator's log, and may be nil.
	Detail error
}

// Fail returns an Error. An empty cause stands for the kind's own words.
func Fail(kind error, cause string, detail error) error {
	if cause == "" {
		cause = kind.Error()
	}
	return &Error{Kind: kind, Cause: cause, Detail: detail}
}

func (e *Error) Error() string {
	if e.Detail == nil {
		return e.Cause
	}
	return e.Cause + ": " + e.Detail.Error()
}

// Unwrap gives the kind and the detail to errors.Is.
func (e *Error) Unwrap() []error {
	if e.Detail == nil {
		return []error{e.Kind}
	}
	return []error{e.Kind, e.Detail}
}

// Reason says why err happened in words that are safe for a tenant, such as "no embedder configured"
// or "overloaded". It ends a degradation: "reranking skipped: " + Reason(err).
func Reason(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Cause
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return ErrTimeout.Error()
	}
	for _, kind := range []error{ErrNotConfigured, ErrLoading, ErrOverloaded, ErrTimeout, ErrBadReply} {
		if errors.Is(err, kind) {
			return kind.Error()
		}
	}
	return ErrUnavailable.Error()
}

// Interrupted is the error for a context that has ended: ErrTimeout if its deadline passed.
func Interrupted(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return Fail(ErrTimeout, "", ctx.Err())
	}
	return ctx.Err()
}
