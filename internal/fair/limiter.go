package fair

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"
)

// optionalWait is how long optional work waits for its rate limit before it is skipped.
const optionalWait = 100 * time.Millisecond

type optionalKey struct{}

// Optional runs work that no decision depends on, and reports whether a Limiter made it skip something.
func Optional(ctx context.Context, work func(context.Context)) (skipped bool) {
	var flag atomic.Bool
	work(context.WithValue(ctx, optionalKey{}, &flag))
	return flag.Load()
}

// Rate is a rate limit that serves its callers in order of arrival.
type Rate interface {
	Wait(context.Context) error
}

// Limiter hands out a rate to tenants in rotation. Optional work has a rate of its own, and so delays no other.
type Limiter struct{ required, optional lane }

// A lane lets each tenant have one caller at a time wait for the rate.
type lane struct {
	rate    Rate
	waiting *Pool
}

// NewLimiter shares the two rates.
func NewLimiter(required, optional Rate) *Limiter {
	return &Limiter{lane{required, NewPool(math.MaxInt64, 1)}, lane{optional, NewPool(math.MaxInt64, 1)}}
}

// Wait returns once the context's tenant may go ahead.
func (l *Limiter) Wait(ctx context.Context) error {
	skipped, isOptional := ctx.Value(optionalKey{}).(*atomic.Bool)
	if !isOptional {
		return l.required.wait(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, optionalWait)
	defer cancel()
	err := l.optional.wait(ctx)
	if err != nil {
		skipped.Store(true)
	}
	return err
}

func (l lane) wait(ctx context.Context) error {
	release, err := l.waiting.Acquire(ctx, 1)
	if err != nil {
		return fmt.Errorf("waiting for the rate limiter: %w", err)
	}
	defer release()
	return l.rate.Wait(ctx)
}
