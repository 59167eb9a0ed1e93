package hardening

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"

	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/telemetry"
)

const (
	// auditPatience is how long an audit may hold up a request that will be allowed anyway. It waits at all because
	// the request, once allowed, changes the object that the audit reads.
	auditPatience = 250 * time.Millisecond
	auditDeadline = 10 * time.Second
)

var findings = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
	Name: telemetry.Prefix + "hardening_findings_total",
	Help: "Requests that a hardening rule objected to.",
}, []string{"mode", "rule"})

var skippedAudits = telemetry.Metrics.NewCounterVec(prometheus.CounterOpts{
	Name: telemetry.Prefix + "hardening_skipped_total",
	Help: "Requests that a hardening rule in audit mode did not judge, because its live read was over the rate limit.",
}, []string{"rule"})

// Ruling is what becomes of a finding.
type Ruling int

// The rulings.
const (
	Withdrawn Ruling = iota
	Reported
	Refused
)

// Judge is the one place where modes are applied.
type Judge struct {
	settings Settings
	log      *telemetry.Log // nil if nothing is recorded
}

// NewJudge applies settings.
func NewJudge(settings Settings, log logr.Logger) *Judge {
	for _, rule := range Names() {
		findings.WithLabelValues(string(settings.ModeOf(rule)), string(rule)) // an alert needs the series to start at 0
		skippedAudits.WithLabelValues(string(rule))
	}
	return &Judge{settings: settings, log: telemetry.NewLog(log)}
}

// Unrecorded gives a judge for hypothetical requests. It rules alike, waits for every read, and logs and counts
// nothing.
func (j *Judge) Unrecorded() *Judge { return &Judge{settings: j.settings} }

// Enforces reports whether a finding of the rule refuses the request.
func (j *Judge) Enforces(rule Rule) bool {
	return j.settings.ModeOf(rule) == Enforce
}

// Rule decides on a finding, and logs and counts it. request describes the request for the log.
func (j *Judge) Rule(ctx context.Context, finding *Finding, user, request string) Ruling {
	enforced := j.Enforces(finding.Rule)
	switch {
	case finding.Excused != nil && !enforced && j.log != nil:
		return j.audit(ctx, finding, user, request)
	case finding.Excused != nil && finding.Excused(ctx):
		return Withdrawn
	case enforced:
		return j.record(finding, user, request, Refused)
	}
	return j.record(finding, user, request, Reported)
}

// audit makes a finding's live read, on which the verdict does not depend.
func (j *Judge) audit(ctx context.Context, finding *Finding, user, request string) Ruling {
	settled := make(chan Ruling, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditDeadline)
		defer cancel()
		var excused bool
		switch skipped := fair.Optional(ctx, func(ctx context.Context) { excused = finding.Excused(ctx) }); {
		case excused:
			settled <- Withdrawn
		case skipped:
			skippedAudits.WithLabelValues(string(finding.Rule)).Inc()
			settled <- Withdrawn
		default:
			settled <- j.record(finding, user, request, Reported)
		}
	}()
	select {
	case ruling := <-settled:
		return ruling
	case <-time.After(auditPatience):
		return Reported
	}
}

func (j *Judge) record(finding *Finding, user, request string, ruling Ruling) Ruling {
	if j.log == nil {
		return ruling
	}
	rule, mode := string(finding.Rule), string(j.settings.ModeOf(finding.Rule))
	findings.WithLabelValues(mode, rule).Inc()
	if ruling == Reported { // a refusal has its own log line
		j.log.Info(rule, "Hardening finding", func() []any {
			return []any{"rule", rule, "mode", mode, "user", user, "request", request, "message", finding.Message}
		})
	}
	return ruling
}
