package state

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/telemetry"
)

// GraphBuckets are those that Gardener's dashboards expect of the graphs' histograms.
var GraphBuckets = prometheus.ExponentialBuckets(0.0001, 2, 12)

var updateDuration = telemetry.Metrics.NewHistogramVec(prometheus.HistogramOpts{
	Name:    telemetry.Prefix + "seed_authorizer_graph_update_duration_seconds",
	Help:    "Time taken to apply an object's change to the graphs.",
	Buckets: GraphBuckets,
}, []string{"kind", "operation"})

var flawedObjects = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
	Name: telemetry.Prefix + "odd_objects_total",
	Help: "Stored objects with a malformed reference or field, which is ignored.",
}, []string{"kind"})

func observeUpdate(resource *gardener.Resource, deleted bool, started time.Time) {
	operation := "CreateOrUpdate"
	switch {
	case resource == gardener.Namespaces:
		return
	case deleted:
		operation = "Delete"
	case resource == gardener.CertificateSigningRequests || resource == gardener.Gardenlets:
		operation = "Create"
	}
	updateDuration.WithLabelValues(resource.Kind, operation).Observe(time.Since(started).Seconds())
}
