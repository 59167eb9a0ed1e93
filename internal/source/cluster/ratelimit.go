package cluster

import (
	"cmp"
	"context"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"example.com/garden-admission/internal/fair"
)

// sharedLimit is the config's rate limit, shared between tenants. As the client's own limiter it covers every read.
type sharedLimit struct {
	flowcontrol.RateLimiter
	shared *fair.Limiter
}

func newSharedLimit(config *rest.Config) sharedLimit {
	newRate := func(divisor int) flowcontrol.RateLimiter {
		if config.QPS < 0 {
			return flowcontrol.NewFakeAlwaysRateLimiter()
		}
		qps, burst := cmp.Or(config.QPS, rest.DefaultQPS), cmp.Or(config.Burst, rest.DefaultBurst)
		return flowcontrol.NewTokenBucketRateLimiter(qps/float32(divisor), max(1, burst/divisor))
	}
	tenants, clients := cmp.Or(config.RateLimiter, newRate(1)), newRate(2)
	return sharedLimit{tenants, fair.NewLimiter(tenants, clients)}
}

func (l sharedLimit) Wait(ctx context.Context) error { return l.shared.Wait(ctx) }
