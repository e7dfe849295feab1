package jobs

import (
	"errors"
	"time"
)

// ErrFenced tells an attempt that the job has been taken from it, or dropped.
var ErrFenced = errors.New("the attempt no longer holds its job")

// Failure is why an attempt ended badly. Class and Message are shown to users,
// so they hold none of their text. Any other error is retried as INTERNAL.
type Failure struct {
	Class   string
	Message string
	// Permanent fails the job at once, where another attempt would fare no better.
	Permanent bool
	Cause     error
}

func (f *Failure) Error() string {
	if f.Cause != nil {
		return f.Class + ": " + f.Cause.Error()
	}
	return f.Class + ": " + f.Message
}

func (f *Failure) Unwrap() error { return f.Cause }

func asFailure(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	return &Failure{Class: "INTERNAL", Message: "The worker failed. Its log has the cause.", Cause: err}
}

// Later puts a job back to wait, without counting a failure.
type Later time.Duration

func (Later) Error() string { return "the job waits" }
