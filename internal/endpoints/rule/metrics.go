package rule

import (
	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/telemetry"
)

// Rejections counts requests by the labels that Gardener's dashboards expect.
type Rejections struct {
	counter           *prometheus.CounterVec
	kinds, namespaces telemetry.LabelValues
}

func NewRejections(name, help string) *Rejections {
	return &Rejections{
		counter: telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{Name: telemetry.Prefix + name, Help: help},
			[]string{"operation", "kind", "namespace", "reason"}),
		kinds: telemetry.LabelValues{Limit: 100}, namespaces: telemetry.LabelValues{Limit: 1000},
	}
}

func (r *Rejections) Count(c *Call, reason string) {
	r.counter.WithLabelValues(string(c.Operation), r.kinds.Value(c.Kind.Kind), r.namespaces.Value(c.Namespace), reason).
		Inc()
}

// Rejected is shared by the limits and the kubeconfig check.
var Rejected = NewRejections("rejected_resources_total",
	"Objects refused for their size, their number or an unsafe kubeconfig.")
