package telemetry

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// Prefix starts the name of each of our metrics. Gardener's scrape keeps no others of ours.
const Prefix = "gardener_admission_controller_"

// Metrics registers what it makes for /metrics.
var Metrics = promauto.With(metrics.Registry)

// LabelValues lets a label take values from requests, up to a limit.
type LabelValues struct {
	Limit int
	mu    sync.Mutex
	seen  map[string]bool
}

// Value gives value itself while there is room for it, and "(other)" from then on.
func (l *LabelValues) Value(value string) string {
	const longestName = 63
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.seen[value] {
		return value
	}
	if len(l.seen) >= l.Limit || len(value) > longestName {
		return "(other)"
	}
	if l.seen == nil {
		l.seen = map[string]bool{}
	}
	l.seen[value] = true
	return value
}

// CertificateExpiry is set by whatever provides the serving certificate.
var CertificateExpiry = Metrics.NewGauge(prometheus.GaugeOpts{
	Name: Prefix + "certificate_expiry_timestamp_seconds",
	Help: "When the certificate that is being served expires, in seconds since 1970.",
})
