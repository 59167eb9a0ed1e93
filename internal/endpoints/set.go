package endpoints

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/fair"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/telemetry"
	"example.com/garden-admission/pkg/admission"
)

// HardeningPrefix, followed by a rule's name, is the reason code of a request which that rule refused.
const HardeningPrefix = "hardening-"

// Set is every endpoint, on one garden. The server and the commands differ only in what they give New.
type Set struct {
	Config *config.Config
	Garden *state.Garden
	Live   state.Live
	// Now is the clock. Replace it before the first request, if at all.
	Now func() time.Time
	// Consulted, if set, learns the kinds that each admission rule looked at.
	Consulted func(...*gardener.Resource)

	rules map[*Admission]rule.Func
	judge *hardening.Judge
	log   *telemetry.Log
}

// New builds the endpoints.
func New(cfg *config.Config, garden *state.Garden, live state.Live, log logr.Logger) *Set {
	s := &Set{
		Config: cfg, Garden: garden, Live: live, Now: time.Now,
		rules: map[*Admission]rule.Func{}, log: telemetry.NewLog(log),
	}
	s.judge = hardening.NewJudge(func() hardening.Settings {
		fromGarden, _ := garden.Settings() // a broken ConfigMap leaves its last good settings
		return fromGarden.Over(cfg.Hardening)
	}, log)
	for _, e := range Admissions {
		s.rules[e] = e.newRule(cfg)
	}
	return s
}

// Unrecorded gives the same endpoints for an operator's questions, whose findings must not set off alerts.
func (s *Set) Unrecorded() *Set {
	unrecorded := *s
	unrecorded.judge = s.judge.Unrecorded()
	return &unrecorded
}

// Hardening gives the settings in force.
func (s *Set) Hardening() hardening.Settings { return s.judge.Settings() }

// WithHardening is Unrecorded with exactly those settings.
func (s *Set) WithHardening(settings hardening.Settings) *Set {
	other := s.Unrecorded()
	other.judge.Settings = func() hardening.Settings { return settings }
	return other
}

// Admit decides an admission request. A refusal's Detail names the objects that were looked for in vain.
func (s *Set) Admit(ctx context.Context, e *Admission, request *admission.Request) admission.Verdict {
	ctx = fair.WithTenant(ctx, gardener.Tenant(request.User, request.Groups, request.Namespace))
	call := &rule.Call{Request: request, Garden: s.Garden.View(), Live: s.Live, Now: s.Now()}
	verdict := s.rules[e](ctx, call)
	if s.Consulted != nil {
		s.Consulted(call.Garden.Consulted...)
	}
	switch {
	case call.Garden.Unloaded != nil:
		return admission.Deny(http.StatusInternalServerError, rule.NotReady,
			"cannot decide before "+call.Garden.Unloaded.String()+" have been loaded")
	case call.Busy:
		return admission.Deny(http.StatusTooManyRequests, rule.Overloaded, decode.ErrBusy.Error())
	case verdict.Reason == rule.Unlisted && !e.OriginallyCovers(s.Config, request):
		return s.unknownRequest(e.Path, request, verdict)
	}
	verdict = s.applyFindings(ctx, e, call, verdict)
	if !verdict.Allowed && len(call.Garden.Absent) > 0 {
		verdict.Detail = "not found: " + strings.Join(call.Garden.Absent, ", ")
	}
	return verdict
}

// applyFindings reports each rule once, and stops at a refusal.
func (s *Set) applyFindings(ctx context.Context, e *Admission, c *rule.Call,
	verdict admission.Verdict) admission.Verdict {
	var reported []hardening.Rule
	for _, finding := range c.Findings {
		if !verdict.Allowed || slices.Contains(reported, finding.Rule) {
			continue
		}
		name := "hardening rule " + string(finding.Rule)
		switch s.judge.Rule(ctx, finding, hardening.Request{User: c.User, Groups: c.Groups, Text: c.String()}) {
		case hardening.Reported:
			reported = append(reported, finding.Rule)
			verdict.Warnings = append(verdict.Warnings, name+" will refuse this once it is enforced: "+finding.Message)
		case hardening.Refused:
			refuse := e.refuse
			if refuse == nil {
				refuse = rule.Forbid
			}
			verdict = refuse(HardeningPrefix+string(finding.Rule), name+": "+finding.Message)
			verdict.Code = cmp.Or(finding.Code, verdict.Code)
		}
	}
	return verdict
}

// Authorize decides an authorization request.
func (s *Set) Authorize(ctx context.Context, a *authorizer.Authorizer,
	request *authorization.Request) authorizer.Result {
	tenant := gardener.Tenant(request.User, request.Groups, request.Namespace)
	if request.Hypothetical { // neither its findings nor its reads are the client's
		s, tenant = s.Unrecorded(), authorization.HypotheticalKey
	}
	ctx = fair.WithTenant(ctx, tenant)
	result := a.Decide(ctx, authorizer.World{Garden: s.Garden, Live: s.Live, Now: s.Now()}, request)
	s.judgeAccess(ctx, request, &result)
	return result
}

func (s *Set) judgeAccess(ctx context.Context, request *authorization.Request, result *authorizer.Result) {
	enforced := func(finding *hardening.Finding) bool {
		return s.Hardening().ModeFor(finding.Rule, request.User) == hardening.Enforce
	}
	if result.Otherwise != nil && slices.ContainsFunc(result.Findings, enforced) &&
		!slices.ContainsFunc(result.Otherwise.Findings, enforced) {
		*result = *result.Otherwise
	}
	for _, finding := range result.Findings {
		switch s.judge.Rule(ctx, finding, hardening.Request{User: request.User, Groups: request.Groups,
			Text: request.String()}) {
		case hardening.Reported:
			result.Finding = cmp.Or(result.Finding, finding)
		case hardening.Refused:
			result.Finding, result.Decision = finding, authorization.Decision{
				Outcome: authorization.NoOpinion, Reason: HardeningPrefix + string(finding.Rule), Message: finding.Message,
			}
			return
		}
	}
}
