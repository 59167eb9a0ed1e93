// Package fair shares what is scarce between tenants, so that none of them can make another wait for long.
// The tenant travels in the context.
package fair

import (
	"context"
	"slices"
	"sync"
)

type tenantKey struct{}

// WithTenant charges all that is done with the context to a tenant. Contexts without one count as a single tenant.
func WithTenant(ctx context.Context, tenant string) context.Context {
	return context.WithValue(ctx, tenantKey{}, tenant)
}

// Pool is an amount of something, of which one tenant holds a share at most. Each tenant has a queue of its own, so
// however much it asks for, only its oldest request competes with other tenants.
type Pool struct {
	share int64

	mutex    sync.Mutex
	free     int64
	accounts map[string]*account // of the tenants that hold or wait
	// clock advances by the cost of each request that is served, and by one for each queue that starts.
	clock int64
}

type account struct {
	held     int64
	requests int // that hold or wait
	queue    []*request
	since    int64 // the clock when the tenant was last served, or its queue started
}

type request struct {
	amount, cost int64
	served       chan struct{}
}

// NewPool makes a pool. With a total of two shares or more, no single tenant can make another wait.
func NewPool(total, share int64) *Pool {
	return &Pool{share: min(share, total), free: total, accounts: map[string]*account{}}
}

// Acquire waits for an amount, or for a whole share if that is less. It fails only when the context ends.
func (p *Pool) Acquire(ctx context.Context, amount int64) (release func(), err error) {
	amount = min(amount, p.share)
	return p.acquire(ctx, amount, amount)
}

// AcquireSlot is Acquire for an amount of one. Work of a lower cost gets its turn sooner.
func (p *Pool) AcquireSlot(ctx context.Context, cost int64) (release func(), err error) {
	return p.acquire(ctx, 1, cost)
}

func (p *Pool) acquire(ctx context.Context, amount, cost int64) (release func(), err error) {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	r := &request{amount: amount, cost: max(cost, 1), served: make(chan struct{})}
	p.enter(tenant, r)
	select {
	case <-r.served:
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		p.leave(tenant, r)
		return nil, err
	}
	return func() { p.leave(tenant, r) }, nil
}

func (p *Pool) enter(tenant string, r *request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.accounts[tenant]
	if a == nil {
		a = &account{}
		p.accounts[tenant] = a
	}
	if len(a.queue) == 0 {
		p.clock++
		a.since = p.clock
	}
	a.requests++
	a.queue = append(a.queue, r)
	p.serve()
}

// leave takes a request out of its queue, or takes back what it holds.
func (p *Pool) leave(tenant string, r *request) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a := p.accounts[tenant]
	if i := slices.Index(a.queue, r); i >= 0 {
		a.queue = slices.Delete(a.queue, i, i+1)
	} else {
		a.held -= r.amount
		p.free += r.amount
	}
	if a.requests--; a.requests == 0 {
		delete(p.accounts, tenant)
	}
	p.serve()
}

// serve stops at a request that does not fit, since smaller ones could otherwise keep it out for ever.
func (p *Pool) serve() {
	for a := p.next(); a != nil && a.queue[0].amount <= p.free; a = p.next() {
		r := a.queue[0]
		a.queue = slices.Delete(a.queue, 0, 1)
		a.held += r.amount
		p.free -= r.amount
		p.clock += r.cost
		a.since = p.clock
		close(r.served)
	}
}

// next picks the waiting tenant that holds least, and among those the one that is due first. A request is due once
// every tenant could have been served as much as it costs. So equal requests rotate, and a cheap one goes ahead of
// costly ones, but only until they are due.
func (p *Pool) next() (first *account) {
	due := func(a *account) int64 { return a.since + a.queue[0].cost*int64(len(p.accounts)) }
	for _, a := range p.accounts {
		if len(a.queue) == 0 || a.held+a.queue[0].amount > p.share {
			continue
		}
		if first == nil || a.held < first.held || a.held == first.held && due(a) < due(first) {
			first = a
		}
	}
	return first
}
