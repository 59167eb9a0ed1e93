package hardening

import (
	"context"
	"time"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/telemetry"
)

const (
	// auditPatience is how long an audit may hold up a request that will be allowed anyway. It waits at all because
	// the request, once allowed, changes the object that the audit reads.
	auditPatience = 250 * time.Millisecond
	auditDeadline = 10 * time.Second
)

// Ruling is what becomes of a finding.
type Ruling int

// The rulings.
const (
	Withdrawn Ruling = iota
	Reported
	Refused
)

// Request is what a finding is about.
type Request struct {
	User   string
	Groups []string
	// Text describes it for the log.
	Text string
}

// Judge is the one place where modes are applied.
type Judge struct {
	// Settings gives those in force.
	Settings func() Settings
	log      *telemetry.Log // nil if nothing is recorded
}

// NewJudge applies settings.
func NewJudge(settings func() Settings, log logr.Logger) *Judge {
	judge := &Judge{Settings: settings, log: telemetry.NewLog(log)}
	startSeries(settings())
	modes.judge.Store(judge)
	return judge
}

// Unrecorded gives a judge for hypothetical requests. It rules alike, waits for every read, and logs and counts
// nothing.
func (j *Judge) Unrecorded() *Judge { return &Judge{Settings: j.Settings} }

// Rule decides on a finding, and logs and counts it.
func (j *Judge) Rule(ctx context.Context, finding *Finding, request Request) Ruling {
	mode := j.Settings().ModeFor(finding.Rule, request.User)
	switch {
	case finding.Excused != nil && mode == Audit && j.log != nil:
		return j.audit(ctx, finding, request)
	case finding.Excused != nil && finding.Excused(ctx):
		return Withdrawn
	}
	return j.record(finding, request, mode)
}

// audit makes a finding's live read, on which the verdict does not depend.
func (j *Judge) audit(ctx context.Context, finding *Finding, request Request) Ruling {
	settled := make(chan Ruling, 1)
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditDeadline)
		defer cancel()
		defer func() {
			if recover() != nil { // no handler stands above this goroutine
				settled <- j.record(finding, request, Audit)
			}
		}()
		var excused bool
		switch skipped := fair.Optional(ctx, func(ctx context.Context) { excused = finding.Excused(ctx) }); {
		case excused:
			settled <- Withdrawn
		case skipped:
			skippedAudits.WithLabelValues(string(finding.Rule)).Inc()
			settled <- Withdrawn
		default:
			settled <- j.record(finding, request, Audit)
		}
	}()
	select {
	case ruling := <-settled:
		return ruling
	case <-time.After(auditPatience):
		return Reported
	}
}

func (j *Judge) record(finding *Finding, request Request, mode Mode) Ruling {
	rule := string(finding.Rule)
	if j.log != nil {
		findings.WithLabelValues(string(mode), rule).Inc()
		findingsByClient.WithLabelValues(clientLabel(request), rule).Inc()
	}
	if mode == Enforce {
		return Refused // which has its own log line
	}
	if j.log != nil {
		j.log.Info(rule, "Hardening finding", func() []any {
			return []any{"rule", rule, "mode", string(mode), "user", request.User, "request", request.Text,
				"message", finding.Message}
		})
	}
	return Reported
}

func clientLabel(request Request) string {
	switch client, isClient := gardener.AnyClient(request.User, request.Groups); {
	case !isClient:
		return "(none)"
	case gardener.Served(client.Key) == gardener.Seeds:
		return seedLabels.Value(client.Name)
	default:
		return shootLabels.Value(client.String())
	}
}
