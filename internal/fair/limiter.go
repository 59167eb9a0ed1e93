package fair

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

type patienceKey struct{}

// Aside makes a Limiter charge the context's work to its second rate, and wait no longer than patience for it.
func Aside(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// Limiter hands out a client's rate to tenants in rotation. Work that is marked with Aside has a separate rate, of half
// the size.
type Limiter struct {
	flowcontrol.RateLimiter
	// waiting lets each tenant have one caller at a time wait for the rate.
	waiting *Pool
	aside   *Limiter
}

// NewLimiter takes the rate from the configuration of a client.
func NewLimiter(config *rest.Config) *Limiter {
	newRate := func(divisor int) flowcontrol.RateLimiter {
		if config.QPS < 0 {
			return flowcontrol.NewFakeAlwaysRateLimiter()
		}
		qps, burst := cmp.Or(config.QPS, rest.DefaultQPS), cmp.Or(config.Burst, rest.DefaultBurst)
		return flowcontrol.NewTokenBucketRateLimiter(qps/float32(divisor), max(1, burst/divisor))
	}
	aside := &Limiter{RateLimiter: newRate(2), waiting: NewPool(math.MaxInt64, 1)}
	return &Limiter{cmp.Or(config.RateLimiter, newRate(1)), NewPool(math.MaxInt64, 1), aside}
}

// Wait returns once the context's tenant may go ahead.
func (l *Limiter) Wait(ctx context.Context) error {
	if patience, isAside := ctx.Value(patienceKey{}).(time.Duration); isAside && l.aside != nil {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		return l.aside.Wait(ctx)
	}
	release, err := l.waiting.Acquire(ctx, 1)
	if err != nil {
		return fmt.Errorf("waiting for the rate limiter: %w", err)
	}
	defer release()
	return l.RateLimiter.Wait(ctx)
}
