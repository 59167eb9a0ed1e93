//go:build soak

package faults_test

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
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
		return s.object(shoot(fmt.Sprint("passing-", n), "$home",
			fmt.Sprintf("exposureClassName: class-%d, cloudProfileName: profile-%d", n, n)))
	}
	for n := range soakShoots {
		rig.Must(t, s.garden.Admin.Create(t.Context(), passing(n)))
	}
	s.run()

	load := s.newLoad()
	load.everyday(25 * time.Millisecond)
	load.every(200*time.Millisecond, func(n int) error {
		return errors.Join(s.garden.Admin.Create(t.Context(), passing(n+soakShoots)),
			s.garden.Admin.Delete(t.Context(), passing(n)))
	})
	stranger := marshal(t, rig.AccessReview(rig.Gardenlet("NAME"), "get", gardener.Secrets, "NAME", "NAME"))
	load.every(25*time.Millisecond, func(n int) error {
		return s.expect(s.Client, rig.SeedAuthorizer,
			bytes.ReplaceAll(stranger, []byte("NAME"), fmt.Append(nil, "stranger-", n)), false)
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
		load.pause.Lock() // what is in flight would blur what is kept
		heapNow := s.liveMebibytes()
		goroutinesNow, _ := s.Metric(t, "go_goroutines")
		load.pause.Unlock()
		heap, goroutines = append(heap, heapNow), append(goroutines, goroutinesNow)
		t.Logf("%6s: heap %.2f MiB, %.0f goroutines, %d actions", time.Duration(sample+1)*soakInterval, heapNow,
			goroutinesNow, load.done.Load())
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

// liveMebibytes collects twice, which empties the pools too.
func (s *scene) liveMebibytes() float64 {
	s.Get(s.MetricsURL + "/debug/pprof/heap?gc=1&debug=1")
	_, profile := s.Get(s.MetricsURL + "/debug/pprof/heap?gc=1&debug=1")
	_, statistic, _ := strings.Cut(profile, "# HeapAlloc = ")
	var live float64
	if _, err := fmt.Sscan(statistic, &live); err != nil {
		s.t.Errorf("reading the heap profile: %v", err)
	}
	return live / mebibyte
}
