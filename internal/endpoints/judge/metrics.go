package judge

import (
	"slices"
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

	modeDescription = prometheus.NewDesc(telemetry.Prefix+"hardening_rule_mode",
		"1 for the mode that a hardening rule runs in, and 0 for the other.", []string{"mode", "rule"}, nil)
	blanketDescription = prometheus.NewDesc(telemetry.Prefix+"hardening_blanket_exception",
		"1 if an exception to a hardening rule matches every gardenlet or every extension, else 0.", []string{"rule"}, nil)

	// newest is asked at each scrape, because its settings change while it runs.
	newest atomic.Pointer[Judge]
)

func init() { metrics.Registry.MustRegister(prometheus.CollectorFunc(collectSettings)) }

func collectSettings(out chan<- prometheus.Metric) {
	judge := newest.Load()
	if judge == nil {
		return
	}
	gauge := func(description *prometheus.Desc, holds bool, labels ...string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, map[bool]float64{true: 1}[holds], labels...)
	}
	settings := judge.Settings()
	startSeries(settings)
	for _, rule := range hardening.Names() {
		for _, mode := range []hardening.Mode{hardening.Audit, hardening.Enforce} {
			gauge(modeDescription, settings.ModeOf(rule) == mode, string(mode), string(rule))
		}
		gauge(blanketDescription, slices.ContainsFunc(settings.Exceptions, func(e hardening.Exception) bool {
			return e.Rule == rule && e.IsBlanket()
		}), string(rule))
	}
}

// startSeries lets an alert see the first finding as an increase.
func startSeries(settings hardening.Settings) {
	for _, rule := range hardening.Rules {
		findings.WithLabelValues(string(settings.ModeOf(rule.Name)), string(rule.Name))
		skippedAudits.WithLabelValues(string(rule.Name))
	}
}
