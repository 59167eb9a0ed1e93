package query

import (
	"context"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/source/auditlog"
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
