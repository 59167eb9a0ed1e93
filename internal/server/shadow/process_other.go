//go:build !linux

package shadow

import "syscall"

// endingWithParent has no means outside Linux.
func endingWithParent() *syscall.SysProcAttr { return nil }
