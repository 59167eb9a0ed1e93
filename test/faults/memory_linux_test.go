package faults_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func (s *scene) peakMebibytes() (peak int) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Process.Pid))
	rig.Must(s.t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(line, &peak)
	rig.Must(s.t, err)
	return peak >> 10
}

func TestHugeBodiesAreNotKept(t *testing.T) {
	s := newScene(t).run()
	before, body := s.peakMebibytes(), padded(s.allowedAdmission(), 100*mebibyte)
	for _, path := range []string{rig.SeedAuthorizer, resourceSize} {
		for _, f := range []framing{declared, streamed} {
			// The connection may be closed before the caller has read the refusal.
			if v, err := post(s.Client, s.URL+path, body, f); err == nil && !strings.Contains(v.message, "larger than") {
				t.Errorf("%s, %s: got %+v", path, f, v)
			}
		}
	}
	if refused, _ := s.Metric(t, prefix+"decisions_total", `reason="body-too-large"`); refused < 4 {
		t.Errorf("%v bodies were refused for their size", refused)
	}
	if growth := s.peakMebibytes() - before; growth > 32 {
		t.Errorf("the peak grew by %d MiB", growth)
	}
}

// It does not run in parallel, because sending the bodies would starve the other tests' proxies.
func TestTwoHundredLargeBodies(t *testing.T) {
	fill := func(s *scene, text string, filling func(size int) string) []byte {
		review := string(marshal(s.t, s.creation(text)))
		return []byte(strings.Replace(review, `"FILLING"`, filling(6*mebibyte-len(review)), 1))
	}
	oneValue := func(size int) string { return `"` + strings.Repeat("eHh4", size/4) + `"` }
	manyValues := func(size int) string {
		var members strings.Builder
		for i := 0; members.Len() < size; i++ {
			fmt.Fprintf(&members, `,"key-%d":"text"`, i)
		}
		return "{" + members.String()[1:] + "}"
	}
	for _, c := range []struct {
		version int
		framing framing
		path    string
		data    string
		filling func(int) string
		code    int
	}{
		{1, declared, resourceSize, "FILLING", manyValues, http.StatusForbidden},
		{2, streamed, resourceSize, "{text: FILLING}", oneValue, http.StatusForbidden},
		{1, streamed, kubeconfigSecrets, "{kubeconfig: FILLING}", oneValue, http.StatusBadRequest},
		{2, declared, kubeconfigSecrets, "{kubeconfig: FILLING}", oneValue, http.StatusBadRequest},
	} {
		t.Run(fmt.Sprintf("HTTP%d %s to %s", c.version, c.framing, path.Base(c.path)), func(t *testing.T) {
			s := sceneIn(t, sharedGarden(t))
			s.limitSize("1Mi")
			s.run()
			client, body := s.clientOf(c.version), fill(s, manifest(gardener.Secrets, "$ns", "large", "data: "+c.data),
				c.filling)
			var flood sync.WaitGroup
			var judged, ended atomic.Int32
			for range 200 {
				flood.Go(func() {
					defer ended.Add(1)
					// On a slow machine some run out of time, which is refusal too.
					v, err := post(client, s.URL+c.path, body, c.framing)
					if v.allowed {
						t.Error("a large body is allowed")
					} else if err == nil && v.code == c.code && !strings.Contains(v.message, "reading the body") {
						judged.Add(1)
					}
				})
			}
			small := 0
			for ; ended.Load() < 200; time.Sleep(20 * time.Millisecond) {
				for path, review := range map[string][]byte{rig.SeedAuthorizer: s.allowedAccess(), c.path: s.allowedAdmission()} {
					if v, err := post(client, s.URL+path+"?timeout=10s", review, declared); err != nil || !v.allowed {
						t.Errorf("a small request to %s gets %+v, %v", path, v, err)
					} else if ended.Load() < 200 {
						small++
					}
				}
			}
			flood.Wait()
			peak := s.peakMebibytes()
			t.Logf("peak %d MiB; %d large bodies judged, %d small requests answered meanwhile", peak, judged.Load(), small)
			if peak >= 256 || judged.Load() == 0 || small == 0 {
				t.Error("want a peak under 256 MiB, and answers of both sorts")
			}
		})
	}
}
