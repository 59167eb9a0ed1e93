package fair

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
)

// The tests run on synctest's clock, which moves only while every goroutine waits.

func TestATenantWaitsOnlyForItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(20, 10)
		try := func(tenant string, amount int64) (func(), error) {
			ctx, cancel := context.WithTimeout(WithTenant(t.Context(), tenant), time.Second)
			defer cancel()
			return pool.Acquire(ctx, amount)
		}
		releaseA, err := try("a", 1000)
		if err != nil {
			t.Fatalf("more than a share must count as one share: %v", err)
		}
		if _, err := try("a", 1); err == nil {
			t.Error("a tenant got more than its share")
		}
		releaseB, err := try("b", 10)
		if err != nil {
			t.Fatalf("another tenant had to wait: %v", err)
		}
		if _, err := try("c", 1); err == nil {
			t.Error("more than the total was handed out")
		}
		releaseA()
		releaseB()
		if len(pool.accounts) > 0 || pool.free != 20 {
			t.Errorf("not all was given back: %v", pool.accounts)
		}
	})
}

func TestAFloodDelaysAnotherTenantByOneRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter := NewLimiter(&rest.Config{QPS: 10, Burst: 1})
		var flood sync.WaitGroup
		started := time.Now()
		for range 101 {
			flood.Go(func() { _ = limiter.Wait(WithTenant(t.Context(), "noisy")) })
		}
		synctest.Wait()
		if err := limiter.Wait(WithTenant(t.Context(), "quiet")); err != nil || time.Since(started) > 200*time.Millisecond {
			t.Errorf("the quiet tenant waited %v: %v", time.Since(started), err)
		}
		if flood.Wait(); time.Since(started) < 10*time.Second {
			t.Errorf("102 reads at 10 a second took only %v", time.Since(started))
		}
	})
}

func TestWhatIsPutAsideGivesUpSoonAndDelaysNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		limiter, started := NewLimiter(&rest.Config{QPS: 2, Burst: 4}), time.Now()
		for i := range 5 {
			if err := limiter.Wait(Aside(t.Context(), 100*time.Millisecond)); (err != nil) != (i >= 2) {
				t.Errorf("read %d: %v", i, err)
			}
		}
		for range 2 {
			if err := limiter.Wait(t.Context()); err != nil || time.Since(started) > 0 {
				t.Errorf("a required read waited %v: %v", time.Since(started), err)
			}
		}
	})
}
