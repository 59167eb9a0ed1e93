package query

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/source/auditlog"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/admission"
	"example.com/garden-admission/pkg/graph"
)

// Reviewer asks a live garden, which asks RBAC and then its webhooks.
type Reviewer func(context.Context, Question) (authorizationv1.SubjectAccessReviewStatus, error)

// Reason codes that only a question gets.
const (
	// ByRBAC is for a request that the authorizers refuse and the garden's RBAC allows.
	ByRBAC = "rbac"
	// DependsOnObject is for a write on which admission cannot decide by the name alone.
	DependsOnObject = "depends-on-object"
)

// Admission is what an admission endpoint says to a write.
type Admission struct {
	Endpoint string `json:"endpoint"`
	Allowed  bool   `json:"allowed"`
	Reason   string `json:"reason"`
	Message  string `json:"message,omitempty"`
}

// verdict is the way of a request through the garden: RBAC and the authorizers, and then admission.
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

// judge asks the garden too, if the authorizers refuse and there is one to ask.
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

// reviewPatience bounds all of one answer's reviews, each of which may wait for a dead webhook.
const reviewPatience = time.Minute

// review gives up on the garden at its first failure.
func (ev *Evaluator) review(ctx context.Context, q Question) (allowed bool, reason string, asked bool) {
	if ev.Reviewer == nil {
		return false, "", false
	}
	ctx, cancel := context.WithDeadline(ctx, ev.now.Add(reviewPatience))
	defer cancel()
	if q.Verb == "create" && q.Subresource == "" {
		q.Name = "" // kube-apiserver does not know it yet, so a role's resourceNames do not count
	}
	status, err := ev.Reviewer(ctx, q)
	if err != nil {
		ev.Reviewer = nil
		ev.caveat("The garden could not be asked about RBAC: " + err.Error())
	}
	return status.Allowed, status.Reason, err == nil
}

var operations = map[string]admissionv1.Operation{
	"create": admissionv1.Create, "update": admissionv1.Update, "patch": admissionv1.Update, "delete": admissionv1.Delete,
}

// admit asks the endpoints that see every such write, whatever its labels. A question holds no object, so a refusal
// counts only if it is the same for an empty object as for none.
func (ev *Evaluator) admit(ctx context.Context, q Question) (answer *Admission, _ error) {
	kind := gardener.ByPlural(q.Group, q.Resource)
	if kind == nil || operations[q.Verb] == "" {
		return nil, nil
	}
	none := admission.Request{
		Kind:      metav1.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind},
		Resource:  metav1.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Plural},
		Operation: operations[q.Verb], SubResource: q.Subresource, Namespace: q.Namespace, Name: q.Name,
		User: q.User, Groups: q.Groups,
	}
	for _, e := range endpoints.Admissions {
		if !e.Covers(ev.Config, &none) {
			continue
		}
		ev.contentMatters = true
		if e.NamespaceSelector != nil || e.ObjectSelector != nil || !e.Covers(ev.Config, withEmptyObject(none, kind)) {
			continue
		}
		switch v := ev.Admit(ctx, e, withEmptyObject(none, kind)); {
		case v.Reason == rule.NotApplicable:
		case v.Reason == rule.ReadFailed, v.Reason == rule.NotReady:
			return nil, errors.New("cannot decide: " + v.Message)
		case v.Reason == rule.AlreadyExists:
			return &Admission{e.Name, false, v.Reason, "the client may not create an object of that name; " +
				"since one exists, the request is let through and ends with AlreadyExists"}, nil
		case q.Name == "" || !v.Allowed && !strings.HasPrefix(ev.Admit(ctx, e, &none).Message, v.Message):
			answer = &Admission{e.Name, true, DependsOnObject, "it decides by the object, and may well refuse"}
		case !v.Allowed:
			if !e.OriginallyCovers(ev.Config, &none) {
				ev.caveat("Admission sees this write only with the guard, or with the chart's webhooks.")
			}
			return &Admission{e.Name, false, v.Reason, v.Message + words.OrElse(v.Detail, "; ", "")}, nil
		case answer == nil:
			answer = &Admission{e.Name, true, v.Reason, strings.Join(v.Warnings, "; ")}
		}
	}
	return answer, nil
}

func withEmptyObject(request admission.Request, kind *gardener.Resource) *admission.Request {
	object, _ := json.Marshal(map[string]any{"apiVersion": kind.APIVersion(), "kind": kind.Kind, // strings always encode
		"metadata": gardener.Key{Namespace: request.Namespace, Name: request.Name}})
	if request.Operation != admissionv1.Delete {
		request.Object = object
	}
	if request.Operation != admissionv1.Create {
		request.OldObject = object
	}
	return &request
}

// Permission says why a user is allowed something, or refused it.
type Permission struct {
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

// permission leaves the path to the caller.
func (ev *Evaluator) permission(ctx context.Context, v verdict, q Question) Permission {
	p := Permission{Reason: v.Reason, Rule: ev.describeRule(ctx, v.Result, q), Admission: v.admission, Path: []Hop{}}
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
