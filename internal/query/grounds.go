package query

import (
	"context"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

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
	Path []graph.Hop `json:"path"`
}

// Finding is a hardening rule's objection.
type Finding struct {
	Rule    string `json:"rule"`
	Mode    string `json:"mode"`
	Message string `json:"message"`
}

// grounds leaves Path for the caller to fill.
func (ev *Evaluator) grounds(ctx context.Context, v verdict, q Question) Grounds {
	p := Grounds{Reason: v.Reason, Rule: ev.describeRule(ctx, v.Result, q), Admission: v.admission}
	if v.Reason != authorizer.NotAClient {
		p.Client = state.ClientVertex(v.Client)
	}
	if v.rbac != "" {
		p.Reason, p.Rule = ByRBAC, v.rbac
	} else if f := v.Finding; f != nil {
		p.Finding = &Finding{string(f.Rule), string(ev.Hardening().ModeFor(f.Rule, q.User)), f.Message}
	}
	return p
}
