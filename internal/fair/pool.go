// Package fair shares what is scarce between tenants, so that none of them can make another wait for long.
// The tenant travels in the context.
package fair

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

type tenantKey struct{}

// WithTenant charges all that is done with the context to a tenant. Contexts without one count as a single tenant.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// Pool is an amount of something, of which one tenant holds a share at most. What a tenant wants beyond its share
// queues behind its own requests only, so tenants are served in rotation.
type Pool struct {
	all   *semaphore.Weighted
	share int64

	mutex    sync.Mutex
	accounts map[string]*account // of the tenants that hold or wait
}

type account struct {
	share    *semaphore.Weighted
	requests int
}

// NewPool makes a pool. With a total of two shares or more, no single tenant can make another wait.
func NewPool(total, share int64) *Pool {
	return &Pool{all: semaphore.NewWeighted(total), share: share, accounts: map[string]*account{}}
}

// Acquire waits for an amount, or for a whole share if that is less. It fails only when the context ends.
func (p *Pool) Acquire(ctx context.Context, amount int64) (release func(), err error) {
	amount = min(amount, p.share)
	tenant, _ := ctx.Value(tenantKey{}).(string)
	own := p.enter(tenant)
	if err = own.Acquire(ctx, amount); err == nil {
		if err = p.all.Acquire(ctx, amount); err == nil {
			return func() {
				p.all.Release(amount)
				own.Release(amount)
				p.leave(tenant)
			}, nil
		}
		own.Release(amount)
	}
	p.leave(tenant)
	return nil, err
}

func (p *Pool) enter(tenant string) *semaphore.Weighted {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.accounts[tenant]
	if a == nil {
		a = &account{share: semaphore.NewWeighted(p.share)}
		p.accounts[tenant] = a
	}
	a.requests++
	return a.share
}

func (p *Pool) leave(tenant string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.accounts[tenant]
	if a.requests--; a.requests == 0 {
		delete(p.accounts, tenant)
	}
}
