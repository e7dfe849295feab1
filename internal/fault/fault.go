// Package fault is the one error type that may reach a client. Its public
// parts never hold a user's text, and its cause stays private.
package fault

import (
	"errors"
	"maps"
	"net/http"
	"time"
)

// Error is a refusal with a stable code. Values are shared, so every method
// that adds to one returns a copy.
type Error struct {
	Status  int // HTTP
	Code    string
	Message string
	// Details are further members of the error's envelope.
	Details map[string]any
	// Problems, if any, name the fields that were refused.
	Problems []Problem
	// RetryAfter becomes the Retry-After header, in whole seconds.
	RetryAfter time.Duration

	cause error
}

// Refusals that belong to no one subject.
var (
	ErrNotFound    = New(http.StatusNotFound, "not_found", "There is nothing at this address.")
	ErrInternal    = New(http.StatusInternalServerError, "internal_error", "The server failed. Its log has the cause, under this response's X-Request-Id.")
	ErrUnavailable = New(http.StatusServiceUnavailable, "unavailable", "The database cannot be reached. Try again shortly.").After(time.Second)
	ErrOverloaded  = New(http.StatusServiceUnavailable, "overloaded", "The server is at capacity. Try again shortly.").After(time.Second)
)

// New makes a refusal. The message is a sentence that says what to do, where there is something.
func New(status int, code, message string) *Error {
	return &Error{Status: status, Code: code, Message: message}
}

// As finds the refusal in err's chain.
func As(err error) (*Error, bool) {
	return errors.AsType[*Error](err)
}

func (e *Error) Error() string {
	if e.cause != nil {
		return e.Code + ": " + e.cause.Error()
	}
	return e.Code + ": " + e.Message
}

func (e *Error) Unwrap() error { return e.cause }

// Is matches by status and code, so a copy still is the refusal that it was made from.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Status == e.Status && other.Code == e.Code
}

// With adds a member to the envelope.
func (e *Error) With(name string, value any) *Error {
	next := *e
	next.Details = make(map[string]any, len(e.Details)+1)
	maps.Copy(next.Details, e.Details)
	next.Details[name] = value
	return &next
}

// Saying replaces the message.
func (e *Error) Saying(message string) *Error {
	next := *e
	next.Message = message
	return &next
}

// After says when a retry may succeed.
func (e *Error) After(wait time.Duration) *Error {
	next := *e
	next.RetryAfter = wait
	return &next
}

// Because keeps a cause for the log.
func (e *Error) Because(cause error) *Error {
	next := *e
	next.cause = cause
	return &next
}
