package judge

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/telemetry"
)

var (
	findings = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: telemetry.Prefix + "hardening_findings_total",
		Help: "Requests that a hardening rule objected to.",
	}, []string{"mode", "rule"})
	findingsByClient = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: telemetry.Prefix + "hardening_findings_by_client_total",
		Help: "Requests that a hardening rule objected to, by seed or by namespace/name of a self-hosted shoot.",
	}, []string{"client", "rule"})
	skippedAudits = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: telemetry.Prefix + "hardening_skipped_total",
		Help: "Requests that a hardening rule in audit mode did not judge, because a live read failed.",
	}, []string{"rule"})

	// Tenants can make up shoots' names, which must not crowd out the seeds.
	seedLabels, shootLabels = telemetry.LabelValues{Limit: 1000}, telemetry.LabelValues{Limit: 200}

	modes = registered(&modeCollector{description: prometheus.NewDesc(telemetry.Prefix+"hardening_rule_mode",
		"1 for the mode that a hardening rule runs in, and 0 for the other.", []string{"mode", "rule"}, nil)})
)

func registered(c *modeCollector) *modeCollector {
	metrics.Registry.MustRegister(c)
	return c
}

// modeCollector asks the newest Judge at each scrape, because its settings change while it runs.
type modeCollector struct {
	description *prometheus.Desc
	judge       atomic.Pointer[Judge]
}

func (c *modeCollector) Describe(out chan<- *prometheus.Desc) { out <- c.description }

func (c *modeCollector) Collect(out chan<- prometheus.Metric) {
	judge := c.judge.Load()
	if judge == nil {
		return
	}
	settings := judge.Settings()
	startSeries(settings)
	for _, rule := range hardening.Rules {
		for _, mode := range []hardening.Mode{hardening.Audit, hardening.Enforce} {
			inForce := map[hardening.Mode]float64{settings.ModeOf(rule.Name): 1}[mode]
			out <- prometheus.MustNewConstMetric(c.description, prometheus.GaugeValue, inForce, string(mode), string(rule.Name))
		}
	}
}

// startSeries lets an alert see the first finding as an increase.
func startSeries(settings hardening.Settings) {
	for _, rule := range hardening.Rules {
		findings.WithLabelValues(string(settings.ModeOf(rule.Name)), string(rule.Name))
		skippedAudits.WithLabelValues(string(rule.Name))
	}
}
