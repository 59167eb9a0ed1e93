package cluster

import (
	"errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"example.com/garden-admission/internal/telemetry"
)

const repeatFailureAfter = time.Minute

// proof is a sign that a kind is current. Each is stronger than the one before.
type proof int

const (
	listed    proof = iota // a list has arrived
	connected              // a watch has begun
	heard                  // a watch has delivered an event, or has ended when it should
)

// health follows whether a kind's watch delivers.
type health struct {
	log logr.Logger

	mu      sync.Mutex
	healthy bool
	absent  bool
	// needed is the proof that makes the kind healthy again. A list is not always enough: lists can work while watches
	// fail, and a watch can begin and then deliver nothing.
	needed    proof
	since     time.Time // the last sign of health
	failure   error
	lastLogAt time.Time
}

func (h *health) note(given proof) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if given < h.needed {
		return
	}
	if h.failure != nil || h.absent {
		h.log.Info("The kind is being watched")
	}
	h.healthy, h.absent, h.needed, h.failure, h.since = true, false, listed, nil, time.Now()
}

// missing notes that the garden does not serve the kind. That is not staleness.
func (h *health) missing() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.absent {
		h.log.Info("The garden does not serve the kind; it counts as empty until it appears")
	}
	h.healthy, h.absent, h.failure, h.since = true, true, nil, time.Now()
}

// failed notes that the kind is not being watched. err is nil if that is routine, as when a watch has expired.
func (h *health) failed(err error, needed proof) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.healthy && !errors.Is(err, errSilent) {
		h.since = time.Now()
	}
	h.healthy, h.needed = false, max(h.needed, needed)
	if err == nil {
		return
	}
	if h.failure == nil || time.Since(h.lastLogAt) > repeatFailureAfter {
		h.lastLogAt = time.Now()
		h.log.Error(err, "The kind cannot be watched; retrying")
	}
	h.failure = err
}

func (h *health) needs(given proof) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.needed == given
}

func (h *health) lastFailure() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failure
}

func (h *health) staleness() time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.healthy {
		return 0
	}
	return time.Since(h.since)
}

var (
	running       sync.Map // the Clusters of this process
	stalenessDesc = prometheus.NewDesc(telemetry.Prefix+"garden_staleness_seconds",
		"0 while a kind's watch is healthy, else the time since it last was.", []string{"kind"}, nil)
)

func init() { metrics.Registry.MustRegister(prometheus.CollectorFunc(collectStaleness)) }

func collectStaleness(out chan<- prometheus.Metric) {
	worst := map[string]time.Duration{}
	for c := range running.Range {
		for _, f := range c.(*Cluster).feeds {
			worst[f.kind.Kind] = max(worst[f.kind.Kind], f.health.staleness())
		}
	}
	for kind, staleness := range worst {
		out <- prometheus.MustNewConstMetric(stalenessDesc, prometheus.GaugeValue, staleness.Seconds(), kind)
	}
}
