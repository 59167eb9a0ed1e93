package fair

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// scene records in which order a pool serves. Requests hold what they got until the test ends them.
type scene struct {
	*testing.T
	pool    *Pool
	mutex   sync.Mutex
	served  []string
	holding []func()
}

func inScene(t *testing.T, total, share int64, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) { test(&scene{T: t, pool: NewPool(total, share)}) })
}

func (s *scene) ask(tenant string, amount int64) (giveUp func()) {
	ctx, cancel := context.WithCancel(WithTenant(s.Context(), tenant))
	go func() {
		if release, err := s.pool.Acquire(ctx, amount); err == nil {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			s.served, s.holding = append(s.served, tenant), append(s.holding, release)
		}
	}()
	synctest.Wait()
	return func() { cancel(); synctest.Wait() }
}

func (s *scene) endOldest() {
	release := s.holding[0]
	s.holding = s.holding[1:]
	release()
	synctest.Wait()
}

// endsUntilServed counts the requests that have to end before the tenant is served.
func (s *scene) endsUntilServed(tenant string) (ends int) {
	for ; !slices.Contains(s.served, tenant); ends++ {
		s.endOldest()
	}
	return ends
}

func TestASmallRequestWaitsForOneOfTheBusyTenantsRequests(t *testing.T) {
	for _, tenants := range []int{3, 10, 50} {
		for _, size := range []int64{155 << 10, 1 << 20} {
			t.Run(fmt.Sprintf("%d tenants, %d bytes", tenants, size), func(t *testing.T) {
				inScene(t, 12<<20, 6<<20, func(s *scene) {
					for i := range 40 * tenants {
						s.ask(strconv.Itoa(i/40), size)
					}
					for range 20 { // into the middle of a rotation
						s.endOldest()
					}
					s.ask("quiet", 72<<10)
					if ends := s.endsUntilServed("quiet"); ends > 1 {
						s.Errorf("it waited for %d requests", ends)
					}
				})
			})
		}
	}
}

func TestEqualRequestsRotate(t *testing.T) {
	for _, tenants := range []int{3, 10, 50} {
		inScene(t, 1, 1, func(s *scene) {
			s.ask("first", 1)
			for i := range 4 * tenants {
				s.ask(strconv.Itoa(i/4), 1)
			}
			for i := range 4 * tenants {
				if s.endOldest(); s.served[i+1] != strconv.Itoa(i%tenants) {
					s.Fatalf("served %v", s.served)
				}
			}
		})
	}
}

func TestWhoHoldsLeastGoesFirst(t *testing.T) {
	inScene(t, 4, 4, func(s *scene) {
		for _, tenant := range []string{"a", "b", "b", "b", "b", "a"} {
			s.ask(tenant, 1)
		}
		if s.endOldest(); s.served[4] != "a" {
			s.Errorf("served %v", s.served)
		}
	})
}

func TestNewTenantsSmallRequestsDoNotStarveALargeOne(t *testing.T) {
	inScene(t, 10, 10, func(s *scene) {
		for i := range 20 {
			s.ask(strconv.Itoa(i), 1)
		}
		s.ask("large", 10)
		for i := 20; !slices.Contains(s.served, "large"); i++ {
			if i > 300 {
				s.Fatal("it is never served")
			}
			s.ask(strconv.Itoa(i), 1)
			s.endOldest()
		}
	})
}

func TestARequestThatGivesUpMakesWay(t *testing.T) {
	inScene(t, 10, 10, func(s *scene) {
		s.ask("a", 6)
		giveUp := s.ask("b", 5)
		s.ask("b", 4)
		if giveUp(); !slices.Equal(s.served, []string{"a", "b"}) {
			s.Errorf("served %v", s.served)
		}
	})
}

func TestBoundsHoldWhileRequestsComeAndGiveUp(t *testing.T) {
	const total, share = 20, 10
	inScene(t, total, share, func(s *scene) {
		var all int64
		var held [5]int64
		hold := func(tenant int, amount int64) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			all, held[tenant] = all+amount, held[tenant]+amount
			if all > total || held[tenant] > share {
				s.Errorf("the tenants hold %v", held)
			}
		}
		random := rand.New(rand.NewPCG(1, 2))
		var requests sync.WaitGroup
		for range 1000 { // in whole seconds, so that a request often gives up just as it is served
			tenant, amount := random.IntN(len(held)), random.Int64N(share+1)
			patience := time.Duration(random.IntN(100)) * time.Second
			requests.Go(func() {
				ctx, cancel := context.WithTimeout(WithTenant(s.Context(), strconv.Itoa(tenant)), patience)
				defer cancel()
				if release, err := s.pool.Acquire(ctx, amount); err == nil {
					hold(tenant, amount)
					time.Sleep(time.Second)
					hold(tenant, -amount)
					release()
				}
			})
		}
		if requests.Wait(); len(s.pool.accounts) > 0 || s.pool.free != total {
			s.Errorf("%d is free, and %d accounts are left", s.pool.free, len(s.pool.accounts))
		}
	})
}
