// Package judge is the one place where the hardening rules' live reads are made, their modes applied, and their
// findings logged and counted.
package judge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/internal/words"
)

const (
	// ShortWait is how long all audits together may hold up a request that will be allowed anyway. They wait at all
	// because the request, once allowed, changes the objects that they read.
	ShortWait     = 250 * time.Millisecond
	readsDeadline = 10 * time.Second
)

// Finding is a rule's objection to a request that is otherwise allowed.
type Finding struct {
	Rule hardening.Rule
	// Message goes to the caller.
	Message string
	// Code, if set, replaces the endpoint's usual status code in a refusal.
	Code int32
	// Unnamed keeps the rule's name out of a refusal, where it would tell that an object exists.
	Unnamed bool
	// Recheck, if set, says that live reads could change the finding. It gives the message, or none to withdraw it.
	// It may run after the answer has gone out, and so must not refer to the request's body.
	Recheck func(*state.View) string
}

// Ruling is what became of one rule's findings.
type Ruling struct {
	// Finding is the first of them.
	*Finding
	// Messages are those that stand. Err says that a read failed, and so that there may be more.
	Messages []string
	Err      error
}

// Request is what findings are about.
type Request struct {
	User   string
	Groups []string
	// Text describes it for the log.
	Text string
	// Endpoint is where it arrived. Target names its object as every endpoint would.
	Endpoint, Target string
	Reader           *state.Reader
}

type Judge struct {
	// Settings gives those in force.
	Settings func() hardening.Settings
	records  *records // nil if nothing is recorded
}

func New(settings func() hardening.Settings, log logr.Logger) *Judge {
	judge := &Judge{Settings: settings, records: newRecords(telemetry.NewLog(log))}
	startSeries(settings())
	newest.Store(judge)
	return judge
}

// Unrecorded gives a judge for hypothetical requests. It rules alike, waits for every read, and logs and counts
// nothing.
func (j *Judge) Unrecorded() *Judge { return &Judge{Settings: j.Settings} }

// IsRecorded is false for such a judge.
func (j *Judge) IsRecorded() bool { return j.records != nil }

// Rule gives the refusal of the first enforced rule, or else the rulings of the audited rules that have a finding.
// A refusal without messages means that the rule could not be decided.
func (j *Judge) Rule(ctx context.Context, findings []*Finding, request Request) (refusal *Ruling, reported []Ruling) {
	var audited [][]*Finding
	settings := j.Settings()
	rules, byRule := words.GroupBy(findings, func(f *Finding) string { return string(f.Rule) })
	for _, rule := range rules {
		if settings.ModeFor(hardening.Rule(rule), request.User) == hardening.Audit {
			audited = append(audited, byRule[rule])
			continue
		}
		if ruling, _ := j.open(ctx, byRule[rule], request).await(nil); ruling.Messages != nil {
			j.records.add(ruling, hardening.Enforce, request)
			return &ruling, nil
		} else if ruling.Err != nil && refusal == nil {
			refusal = &ruling
		}
	}
	if refusal != nil || audited == nil {
		return refusal, nil
	}
	return nil, j.audit(ctx, audited, request)
}

// audit leaves what takes longer than ShortWait to be recorded after the answer.
func (j *Judge) audit(ctx context.Context, byRule [][]*Finding, request Request) (reported []Ruling) {
	var impatient <-chan struct{}
	if j.IsRecorded() {
		patience, cancel := context.WithTimeout(ctx, ShortWait)
		defer cancel()
		impatient, ctx = patience.Done(), fair.Aside(context.WithoutCancel(ctx), ShortWait)
	}
	var pendingRules []pendingRule
	for _, findings := range byRule {
		pendingRules = append(pendingRules, j.open(ctx, findings, request))
	}
	for _, h := range pendingRules {
		ruling, complete := h.await(impatient)
		if ruling.Messages != nil {
			reported = append(reported, ruling)
		} else if !complete {
			go func() {
				late, _ := h.await(nil)
				j.records.add(late, hardening.Audit, request)
			}()
			continue
		}
		j.records.add(ruling, hardening.Audit, request)
	}
	return reported
}

// pendingRule is one rule's findings, whose reads run side by side.
type pendingRule []*recheck

type recheck struct {
	*Finding
	done    chan struct{}
	message string
	err     error
}

func (j *Judge) open(ctx context.Context, findings []*Finding, request Request) (h pendingRule) {
	for _, finding := range findings {
		r := &recheck{Finding: finding, done: make(chan struct{}), message: finding.Message}
		switch h = append(h, r); {
		case finding.Recheck == nil:
			close(r.done)
		case j.IsRecorded():
			go r.run(ctx, request.Reader)
		default: // the commands' sources are for one goroutine
			r.run(ctx, request.Reader)
		}
	}
	return h
}

func (r *recheck) run(ctx context.Context, reader *state.Reader) {
	ctx, cancel := context.WithTimeout(ctx, readsDeadline)
	defer cancel()
	defer close(r.done)
	defer func() {
		if value := recover(); value != nil { // no handler stands above this goroutine
			protocol.DescribePanic(value)
			r.err = errors.New("the check failed")
		}
	}()
	_, r.err = reader.Settle(ctx, func(view *state.View) bool {
		r.message = r.Recheck(view)
		return r.message == ""
	})
}

// await gives the ruling on the findings that are settled when all are, or when impatient is closed.
func (h pendingRule) await(impatient <-chan struct{}) (ruling Ruling, complete bool) {
	ruling.Finding, complete = h[0].Finding, true
	for _, r := range h {
		select {
		case <-r.done:
		case <-impatient:
		}
		select {
		case <-r.done:
			ruling.Err = cmp.Or(ruling.Err, r.err)
			if r.err == nil && r.message != "" && !slices.Contains(ruling.Messages, r.message) {
				ruling.Messages = append(ruling.Messages, r.message)
			}
		default:
			complete = false
		}
	}
	return ruling, complete
}
