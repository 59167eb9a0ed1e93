//go:build soak

package faults_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

const (
	soakSamples  = 20
	soakInterval = 30 * time.Second
	soakShoots   = 300
)

func TestSoakLeavesHeapAndGoroutinesLevel(t *testing.T) {
	s := newScene(t)
	s.Section("debugging")["enableProfiling"] = true
	s.limitSize("1Ki")
	// Each Shoot brings names that were never seen before, so that whatever is kept per name shows.
	passing := func(n int) *unstructured.Unstructured {
		return s.object(shoot(fmt.Sprint("passing-", n), "$home", fmt.Sprintf("exposureClassName: class-%d, cloudProfileName: profile-%d", n, n)))
	}
	for n := range soakShoots {
		rig.Must(t, s.garden.Admin.Create(t.Context(), passing(n)))
	}
	s.run()

	load := s.newLoad()
	load.everyday(25 * time.Millisecond)
	load.every(200*time.Millisecond, func(n int) error {
		return errors.Join(s.garden.Admin.Create(t.Context(), passing(n+soakShoots)), s.garden.Admin.Delete(t.Context(), passing(n)))
	})
	stranger := marshal(t, rig.AccessReview(rig.Gardenlet("NAME"), "get", gardener.Secrets, "NAME", "NAME"))
	load.every(25*time.Millisecond, func(n int) error {
		return s.expect(s.Client, rig.SeedAuthorizer, bytes.ReplaceAll(stranger, []byte("NAME"), fmt.Append(nil, "stranger-", n)), false)
	})
	reconnecting, review := s.clientOf(1), s.allowedAccess()
	reconnecting.Transport.(*http.Transport).DisableKeepAlives = true
	load.posts(250*time.Millisecond, reconnecting, rig.SeedAuthorizer, review, true)

	faults := []func(){
		func() { s.proxy.cut(watches) },
		s.expireWatches,
		func() {
			defer s.proxy.inject(func(r *http.Request) bool { return watches(r) || lists(r) }, unavailable)()
			time.Sleep(10 * time.Second)
		},
		func() { s.proxy.mute(shootWatches) },
		func() {},
	}
	var heap, goroutines []float64
	clock := time.NewTicker(soakInterval)
	defer clock.Stop()
	for sample := 0; sample < soakSamples && !t.Failed(); sample++ {
		faults[sample%len(faults)]()
		<-clock.C
		// Requests in flight only add, so the least of a few readings is the one that counts.
		heapNow, goroutinesNow := math.Inf(1), math.Inf(1)
		for range 5 {
			s.Get(s.MetricsURL + "/debug/pprof/heap?gc=1")
			bytes, _ := s.Metric(t, "go_memstats_heap_alloc_bytes")
			count, _ := s.Metric(t, "go_goroutines")
			heapNow, goroutinesNow = min(heapNow, bytes/mebibyte), min(goroutinesNow, count)
		}
		heap, goroutines = append(heap, heapNow), append(goroutines, goroutinesNow)
		t.Logf("%6s: heap %.2f MiB, %.0f goroutines, %d actions", time.Duration(sample+1)*soakInterval, heapNow, goroutinesNow, load.done.Load())
	}
	load.stop()
	if t.Failed() {
		return
	}
	s.catchUp()

	// One whole round of faults, after another for warming up, against the last.
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for what, c := range map[string]struct {
		values []float64
		slack  float64
	}{"the heap in MiB": {heap, 0.5}, "the number of goroutines": {goroutines, 5}} {
		early, late := median(c.values[len(faults):2*len(faults)]), median(c.values[soakSamples-len(faults):])
		t.Logf("%s went from %.2f to %.2f", what, early, late)
		if early == 0 || late > early+c.slack {
			t.Errorf("%s is not level", what)
		}
	}
}
