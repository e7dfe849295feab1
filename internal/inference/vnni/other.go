//go:build !amd64

package vnni

import (
	"errors"

	"rankloop/internal/inference/bert"
)

// Supports is false on this architecture.
func Supports(bert.Config) bool { return false }

// An Encoder cannot run on this architecture.
type Encoder struct{}

// New must not be called, since Supports is false.
func New(*bert.Model) *Encoder { return nil }

// Run fails.
func (*Encoder) Run(...Input) ([][]float32, error) { return nil, errors.ErrUnsupported }
