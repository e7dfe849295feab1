//go:build !linux

package local

import "syscall"

// stopWithParent has no counterpart here: the next start stops the leftovers.
func stopWithParent(*syscall.SysProcAttr, syscall.Signal) {}
