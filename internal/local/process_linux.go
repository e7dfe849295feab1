package local

import "syscall"

// stopWithParent has the kernel stop the child if this process is killed.
func stopWithParent(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }
