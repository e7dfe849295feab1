//go:build !cgo

package onnx

import "rankloop/internal/inference"

var errNoCgo = inference.Fail(inference.ErrUnavailable, "this build has no cgo, so it can use models only over HTTP", nil)

// Start fails: ONNX Runtime is a C library.
func Start(string) error { return errNoCgo }

// A Session cannot be opened in this build.
type Session struct{}

// Open fails as Start does.
func Open(Graph) (*Session, error) { return nil, errNoCgo }

// Run fails as Start does.
func (*Session) Run(_, _ []int64) ([]float32, int, error) { return nil, 0, errNoCgo }
