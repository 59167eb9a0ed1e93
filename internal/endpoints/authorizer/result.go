package authorizer

import (
	"example.com/garden-admission/internal/endpoints/judge"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/pkg/graph"
)

// Reason codes of allowed requests.
const (
	AlwaysAllowed        = "always-allowed"
	SpecialCase          = "special-case"
	SelectorMet          = "selector-met"
	SelectorsUnsupported = "selectors-unsupported"
	UnreferencedDelete   = "unreferenced-delete"
	PathFoundLive        = "path-found-live"
	PathFound            = "path-found"
)

// Reason codes of the others.
const (
	NotAClient       = "not-a-client"
	NotReady         = "not-ready"
	Stale            = "stale"
	Quarantined      = "quarantined"
	NoRule           = "no-rule"
	WrongNamespace   = "wrong-namespace"
	WrongSubresource = "wrong-subresource"
	WrongVerb        = "wrong-verb"
	WrongName        = "wrong-name"
	SelectorMissing  = "selector-missing"
	NameMissing      = "name-missing"
	NoPath           = "no-path"
	OwnSettings      = "own-settings"
	KindMissing      = "kind-missing"
	ReadFailed       = "read-failed"
)

// Result is a decision and its trace: what the decision had at hand anyway, so that it costs nothing when unused.
type Result struct {
	authorization.Decision
	// Findings are hardening rules' objections to an allow. Finding is set once modes have been applied, to the one that
	// refused, or else to the first that was reported.
	Findings []*judge.Finding
	Finding  *judge.Finding
	// Otherwise is the result that holds if a finding is enforced, where a second authorizer had one.
	Otherwise *Result

	// Authorizer is the one whose table decided, and Client is who the user is to it.
	Authorizer *Authorizer
	Client     gardener.Client
	// Row and Special are nil unless one applied.
	Row     *Row
	Special *Special
	// Object is set if the graph was asked about it.
	Object graph.Vertex
}

// answer is a decision before hardening modes are applied.
type answer struct {
	authorization.Decision
	findings []*judge.Finding
}

func allow(reason string) answer {
	return answer{Decision: authorization.Decision{Outcome: authorization.Allowed, Reason: reason}}
}

func noOpinion(reason, message string) answer {
	return answer{Decision: authorization.Decision{Outcome: authorization.NoOpinion, Reason: reason, Message: message}}
}

func failure(reason string, err error) answer {
	return answer{Decision: authorization.Decision{Outcome: authorization.Failed, Reason: reason, Message: err.Error()}}
}

// unless adds a hardening rule's finding, unless the condition holds.
func (a answer) unless(holds bool, rule hardening.Rule, message string) answer {
	if !holds {
		a.findings = append(a.findings, &judge.Finding{Rule: rule, Message: message})
	}
	return a
}
