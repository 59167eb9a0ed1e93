package fair

import (
	"context"
	"fmt"
	"math"
	"time"
)

type patienceKey struct{}

// Aside makes a Limiter charge the context's work to its second rate, and wait no longer than patience for it.
func Aside(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// Rate is a rate limit that serves its callers in order of arrival.
type Rate interface {
	Wait(context.Context) error
}

// Limiter hands out a rate to tenants in rotation. Work that is marked with Aside has a separate rate.
type Limiter struct{ main, aside lane }

// A lane lets each tenant have one caller at a time wait for the rate.
type lane struct {
	rate    Rate
	waiting *Pool
}

// NewLimiter shares the two rates.
func NewLimiter(main, aside Rate) *Limiter {
	return &Limiter{lane{main, NewPool(math.MaxInt64, 1)}, lane{aside, NewPool(math.MaxInt64, 1)}}
}

// Wait returns once the context's tenant may go ahead.
func (l *Limiter) Wait(ctx context.Context) error {
	patience, isAside := ctx.Value(patienceKey{}).(time.Duration)
	if !isAside {
		return l.main.wait(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return l.aside.wait(ctx)
}

func (l lane) wait(ctx context.Context) error {
	release, err := l.waiting.Acquire(ctx, 1)
	if err != nil {
		return fmt.Errorf("waiting for the rate limiter: %w", err)
	}
	defer release()
	return l.rate.Wait(ctx)
}
