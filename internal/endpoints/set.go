package endpoints

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/isolation"
	"example.com/garden-admission/internal/endpoints/judge"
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

// clientWait is how long a client's write may wait for the rate limit, and how long an authorizer's rule may take.
const clientWait = time.Second

// Set is every endpoint, on one garden. The server and the commands differ only in what they give New.
type Set struct {
	Config *config.Config
	Garden *state.Garden
	Live   state.Live
	// Now is the clock. Replace it before the first request, if at all.
	Now func() time.Time
	// Consulted, if set, learns the kinds that each admission rule looked at.
	Consulted func(...*gardener.Resource)
	// InShadowMode is for Describe. Running is what a command has found in a live garden.
	InShadowMode bool
	Running      *Running
	// IgnoresQuarantine lets a command say what a client had before.
	IgnoresQuarantine bool

	rules map[*Admission]rule.Func
	judge *judge.Judge
	log   *telemetry.Log
}

func New(cfg *config.Config, garden *state.Garden, live state.Live, log logr.Logger) *Set {
	s := &Set{
		Config: cfg, Garden: garden, Live: live, Now: time.Now,
		rules: map[*Admission]rule.Func{}, log: telemetry.NewLog(log),
	}
	s.judge = judge.New(func() hardening.Settings { return s.Settings().Hardening }, log)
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

// Settings gives those of the ConfigMap, over those of the flags and the file.
func (s *Set) Settings() config.Settings {
	fromGarden, _ := s.Garden.Settings() // a broken ConfigMap leaves its last good settings
	return cmp.Or(s.Config.InPlaceOfConfigMap, fromGarden).Over(s.Config.Settings)
}

func (s *Set) Hardening() hardening.Settings { return s.judge.Settings() }

// WithHardening is Unrecorded with exactly those settings.
func (s *Set) WithHardening(settings hardening.Settings) *Set {
	other := s.Unrecorded()
	other.judge.Settings = func() hardening.Settings { return settings }
	return other
}

// Admit decides an admission request. A refusal's Detail names the objects that were looked for in vain.
func (s *Set) Admit(ctx context.Context, e *Admission, request *admission.Request) admission.Verdict {
	if verdict, isRefused := s.Quarantine(request); isRefused {
		return verdict
	}
	tenant := gardener.Tenant(request.User, request.Groups, request.Namespace)
	if IsHypothetical(request) {
		s, tenant = s.Unrecorded(), authorization.HypotheticalKey
	}
	ctx = fair.WithTenant(ctx, tenant)
	client, isClient := gardener.AnyClient(request.User, request.Groups)
	isIsolated := isClient || gardener.IsBootstrapper(request.User)
	if isIsolated && s.judge.IsRecorded() { // whatever a client makes us read must not delay a tenant
		ctx = fair.Aside(ctx, clientWait)
	}
	isIsolated = isIsolated && e.isolates != nil && e.isolates(request)
	call := &rule.Call{Request: request, Garden: s.Garden.View(), Live: s.Live, Reader: s.Garden.Reader(s.Live),
		Now: s.Now()}
	if isIsolated && isOnSettings(request) {
		return rule.Forbid(rule.NotOwn, "ConfigMap "+call.Key().String()+" does not belong to "+client.String())
	}
	verdict := s.rules[e](ctx, call)
	if verdict.Reason == rule.Unlisted && !e.OriginallyCovers(s.Config, request) {
		verdict = s.unknownRequest(e.Path, request, verdict.Code)
	}
	verdict = s.applyFindings(ctx, e, call, call.Findings, verdict)
	if isIsolated && verdict.Allowed {
		if e == ClientWrites || !isClient {
			verdict.Reason = rule.Passed
		}
		findings := slices.DeleteFunc(isolation.CheckRequest(&call.Garden, call.Now, request), func(f *judge.Finding) bool {
			return verdict.AuditAnnotations[string(f.Rule)] != ""
		})
		verdict = s.applyFindings(ctx, e, call, findings, verdict)
	}
	if s.Consulted != nil {
		s.Consulted(call.Garden.Consulted...)
	}
	if call.Garden.Unloaded != nil {
		return admission.Deny(http.StatusInternalServerError, rule.NotReady,
			"cannot decide before "+call.Garden.Unloaded.String()+" have been loaded")
	}
	if !verdict.Allowed && len(call.Garden.Absent) > 0 {
		slices.Sort(call.Garden.Absent)
		verdict.Detail = "not found: " + strings.Join(slices.Compact(call.Garden.Absent), ", ")
	}
	return verdict
}

// IsHypothetical reports whether a request is an operator's probe. Only impersonation can mark one so.
func IsHypothetical(request *admission.Request) bool {
	return bytes.Contains(request.UserExtra, []byte(`"`+authorization.HypotheticalKey+`":`))
}

func (s *Set) applyFindings(ctx context.Context, e *Admission, c *rule.Call, findings []*judge.Finding,
	verdict admission.Verdict) admission.Verdict {
	if len(findings) == 0 || !verdict.Allowed || c.Garden.Unloaded != nil {
		return verdict
	}
	refusal, reported := s.judge.Rule(ctx, findings, judge.Request{
		User: c.User, Groups: c.Groups, Text: c.String(), Endpoint: e.Path, Reader: c.Reader,
		Target: target(c.Operation == admissionv1.Create, c.Resource.Resource, c.Key()),
	})
	if refusal != nil {
		return e.refusal(refusal)
	}
	for _, ruling := range reported {
		name := string(ruling.Rule)
		for _, message := range ruling.Messages {
			verdict.Warnings = append(verdict.Warnings, "hardening rule "+name+" will refuse this once it is enforced: "+message)
		}
		if verdict.AuditAnnotations == nil {
			verdict.AuditAnnotations = map[string]string{}
		}
		verdict.AuditAnnotations[name] = strings.Join(ruling.Messages, "\n")
	}
	return verdict
}

// target is the same at an authorizer, which does not get the name of a new object.
func target(isCreate bool, resource string, key gardener.Key) string {
	if isCreate {
		key.Name = ""
	}
	return resource + " " + key.String()
}

// refusal has each objection on a line of its own, because a gardenlet exits at each refusal of its Seed.
func (e *Admission) refusal(ruling *judge.Ruling) admission.Verdict {
	if ruling.Messages == nil {
		return rule.Undecided(fmt.Errorf("hardening rule %s: %w", ruling.Rule, ruling.Err))
	}
	message, refuse := strings.Join(ruling.Messages, "\n"), e.refuse
	if !ruling.Unnamed {
		message = "hardening rule " + string(ruling.Rule) + ": " + message
	}
	if ruling.Err != nil {
		message += "\nnot everything could be checked: " + ruling.Err.Error()
	}
	if refuse == nil {
		refuse = rule.Forbid
	}
	verdict := refuse(HardeningPrefix+string(ruling.Rule), message)
	verdict.Code = cmp.Or(ruling.Code, verdict.Code)
	return verdict
}

func (s *Set) Authorize(ctx context.Context, a *authorizer.Authorizer,
	request *authorization.Request) authorizer.Result {
	if AsksForDescription(request) {
		return authorizer.Result{Authorizer: a,
			Decision: authorization.Decision{Outcome: authorization.NoOpinion, Reason: authorizer.NoRule, Message: s.Describe()}}
	}
	tenant := gardener.Tenant(request.User, request.Groups, request.Namespace)
	if request.Hypothetical { // neither its findings nor its reads are the client's
		s, tenant = s.Unrecorded(), authorization.HypotheticalKey
	}
	if ctx = fair.WithTenant(ctx, tenant); s.judge.IsRecorded() {
		ctx = fair.Aside(ctx, judge.ShortWait) // a client can ask about any number of objects that do not exist
	}
	result := a.Decide(ctx,
		authorizer.World{Garden: s.Garden, Live: s.Live, Now: s.Now(), IgnoresQuarantine: s.IgnoresQuarantine}, request)
	if result.Findings != nil {
		s.judgeAccess(ctx, request, &result)
	}
	return result
}

func (s *Set) judgeAccess(ctx context.Context, request *authorization.Request, result *authorizer.Result) {
	enforced := func(finding *judge.Finding) bool {
		return s.Hardening().ModeFor(finding.Rule, request.User) == hardening.Enforce
	}
	if result.Otherwise != nil && slices.ContainsFunc(result.Findings, enforced) &&
		!slices.ContainsFunc(result.Otherwise.Findings, enforced) {
		*result = *result.Otherwise
	}
	if s.judge.IsRecorded() { // the request holds one of the API server's seats meanwhile
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, clientWait)
		defer cancel()
	}
	refusal, reported := s.judge.Rule(ctx, result.Findings, judge.Request{
		User: request.User, Groups: request.Groups, Text: request.String(), Endpoint: result.Authorizer.Name,
		Target: target(request.Verb == "create", request.Resource,
			gardener.Key{Namespace: request.Namespace, Name: request.Name}),
		Reader: s.Garden.Reader(s.Live),
	})
	switch {
	case refusal != nil && refusal.Messages == nil:
		result.Decision = authorization.Decision{Outcome: authorization.Failed, Reason: authorizer.ReadFailed,
			Message: "hardening rule " + string(refusal.Rule) + ": " + refusal.Err.Error()}
	case refusal != nil:
		result.Finding, result.Decision = refusal.Finding, authorization.Decision{Outcome: authorization.NoOpinion,
			Reason: HardeningPrefix + string(refusal.Rule), Message: refusal.Messages[0]}
	case reported != nil:
		result.Finding = reported[0].Finding
	}
}
