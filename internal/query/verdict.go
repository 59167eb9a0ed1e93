package query

import (
	"context"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/source/auditlog"
	"example.com/garden-admission/pkg/graph"
)

// Reason codes that only a question gets.
const (
	// ByRBAC is for a request that the authorizers refuse and the garden's RBAC allows.
	ByRBAC = "rbac"
	// DependsOnObject is for a write on which admission cannot decide by the name alone.
	DependsOnObject = "depends-on-object"
	// NotFound is for a delete that admission never sees, since the object does not exist.
	NotFound = "not-found"
)

// verdict is what RBAC, the authorizers and then admission say to a request.
type verdict struct {
	authorizer.Result
	// rbac names the binding, if only RBAC allows the request.
	rbac string
	// isGranted says that the client only has to name the object.
	isGranted bool
	admission *Admission
}

func (v verdict) authorized() bool { return v.Outcome == authorization.Allowed || v.rbac != "" }
func (v verdict) allowed() bool    { return v.authorized() && (v.admission == nil || v.admission.Allowed) }

// judge gives a verdict. With askGarden, a live garden's RBAC can allow what the authorizers refuse.
func (ev *Evaluator) judge(ctx context.Context, q Question, askGarden bool) (v verdict, err error) {
	if v.Result, err = ev.Ask(ctx, q); err != nil {
		return v, err
	}
	if !v.authorized() && askGarden {
		if allowed, reason, _ := ev.review(ctx, q); allowed && auditlog.ByRBAC(reason) {
			v.rbac = reason
		} else if allowed {
			ev.caveat("The garden allows more than this answer does, and not by RBAC: its running authorizers have other " +
				"settings or another view of it. The command compare shows where.")
		}
	}
	if v.authorized() {
		v.admission, err = ev.admit(ctx, q)
	} else {
		v.isGranted = ev.gainsByNaming(ctx, v.Result, q)
	}
	return v, err
}

// Grounds says why a user is allowed something, or refused it.
type Grounds struct {
	// Client is the Seed or Shoot that the user acts for, if any.
	Client graph.Vertex `json:"client,omitzero"`
	// Reason is the code that the server logs and counts, or ByRBAC.
	Reason string `json:"reason"`
	// Rule words the permission that applied.
	Rule    string   `json:"rule"`
	Finding *Finding `json:"finding,omitempty"`
	// Admission is set for an authorized write that a restriction looks at.
	Admission *Admission `json:"admission,omitempty"`
	// Path leads from the object to Client.
	Path []Hop `json:"path"`
}

// Finding is a hardening rule's objection.
type Finding struct {
	Rule    string `json:"rule"`
	Mode    string `json:"mode"`
	Message string `json:"message"`
}

// grounds leaves Path for the caller to fill.
func (ev *Evaluator) grounds(ctx context.Context, v verdict, q Question) Grounds {
	p := Grounds{Reason: v.Reason, Rule: ev.describeRule(ctx, v.Result, q), Admission: v.admission, Path: []Hop{}}
	if v.Reason != authorizer.NotAClient {
		p.Client = v.Authorizer.Target(v.Client)
	}
	if v.rbac != "" {
		p.Reason, p.Rule = ByRBAC, v.rbac
	} else if f := v.Finding; f != nil {
		p.Finding = &Finding{string(f.Rule), string(ev.Hardening().ModeFor(f.Rule, q.User)), f.Message}
	}
	return p
}
