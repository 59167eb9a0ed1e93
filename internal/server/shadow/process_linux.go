package shadow

import "syscall"

// endingWithParent leaves no child behind a parent that was killed. The child has a process group of its own, so that
// a terminal's Ctrl-C does not end it before the parent has drained.
func endingWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
