package protocol

import (
	"context"
	"sync"
	"time"
)

// lazyDeadline is context.WithDeadline, put off until someone looks at it. Most decisions never do.
type lazyDeadline struct {
	inner    context.Context
	deadline time.Time
	once     sync.Once
	cancel   context.CancelFunc
}

func (l *lazyDeadline) started() context.Context {
	l.once.Do(func() { l.inner, l.cancel = context.WithDeadline(l.inner, l.deadline) })
	return l.inner
}

func (l *lazyDeadline) release() {
	l.once.Do(func() {})
	if l.cancel != nil {
		l.cancel()
	}
}

func (l *lazyDeadline) Deadline() (time.Time, bool) { return l.started().Deadline() }
func (l *lazyDeadline) Done() <-chan struct{}       { return l.started().Done() }
func (l *lazyDeadline) Err() error                  { return l.started().Err() }
func (l *lazyDeadline) Value(key any) any           { return l.started().Value(key) }
