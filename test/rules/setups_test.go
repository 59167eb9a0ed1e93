package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/test/internal/rig"
)

const guardPath = "/webhooks/admission/clientwrites"

// setUp says who answers the API servers.
type setUp struct {
	name string
	// mode is that of the authorizers and the registered endpoints. Audit gives Gardener's verdicts.
	mode hardening.Mode
	// guarded has only Gardener's registrations, and sends every write to an enforcing guardPath besides.
	guarded bool
}

var (
	isolatingSetUps = []setUp{{"server", hardening.Enforce, false}, {"guard", hardening.Audit, true}}
	auditingSetUp   = setUp{"audit", hardening.Audit, false}
)

// gate decides the writes to one world. Use it on a fake clock, so that a slow machine passes no deadline.
type gate struct {
	setUp
	*world
	t             *testing.T
	server, guard *endpoints.Set
}

func (s setUp) open(t *testing.T) *gate {
	w := newWorld(t)
	in := func(mode hardening.Mode) *endpoints.Set {
		cfg := &config.Config{Settings: config.Settings{Hardening: hardening.Settings{Mode: mode}}}
		return endpoints.New(cfg, w.garden, w, logr.Discard()).Unrecorded()
	}
	return &gate{s, w, t, in(s.mode), in(hardening.Enforce)}
}

// decide gives the object that the write would store, and the first refusal or else all warnings.
func (g *gate) decide(w write) (object tree, refusal string, warnings []string) {
	defer time.Sleep(time.Second) // lets late reads end, and rate limits recover
	if refusal := g.authorize(w); refusal != "" {
		return nil, refusal, nil
	}
	object, old := w.outcome(g.world), g.objects[w.target()]
	if object == nil && old == nil {
		return nil, "", nil // the answer is NotFound, and no webhook is called
	}
	request := w.request(object, old)
	for _, e := range endpoints.Admissions {
		set := g.server
		switch {
		case g.guarded && e.Path == guardPath:
			set = g.guard
		case g.guarded && !e.OriginallyCovers(set.Config, request), !e.Covers(set.Config, request),
			!g.selects(e, request.Namespace, object, old):
			continue
		}
		verdict := set.Admit(g.t.Context(), e, request)
		if !verdict.Allowed {
			return nil, fmt.Sprintf("%s: %s: %s", e.Path, verdict.Reason, verdict.Message), nil
		}
		warnings = append(warnings, verdict.Warnings...)
	}
	return object, "", warnings
}

func (g *gate) authorize(w write) (refusal string) {
	if w.ByRBAC {
		return ""
	}
	target, user := w.target(), query.UsualIdentity(promiseUser(w.As))
	resource := resourceOf(target.Kind)
	attributes := authorization.Attributes{Verb: strings.ToLower(w.verb()), Group: resource.Group,
		Resource: resource.Plural, Subresource: w.subresource(), Namespace: target.Namespace, Name: target.Name}
	if attributes.Verb == "update" {
		attributes.Verb = "patch" // no row grants update without it
	} else if attributes.Verb == "create" && attributes.Subresource == "" {
		attributes.Name = ""
	}
	var reasons []string
	for _, e := range endpoints.Authorizations {
		result := g.server.Authorize(g.t.Context(), e.Authorizer,
			&authorization.Request{User: user.User, Groups: user.Groups, Attributes: attributes})
		if result.Outcome == authorization.Allowed {
			return ""
		}
		reasons = append(reasons, e.Path+": "+result.Reason)
	}
	return strings.Join(reasons, ", ")
}

// selects applies the selectors, which Covers leaves to the API server.
func (g *gate) selects(e *endpoints.Admission, namespace string, object, old tree) bool {
	matches := func(selector *metav1.LabelSelector, objects ...tree) bool {
		if selector == nil {
			return true
		}
		parsed, err := metav1.LabelSelectorAsSelector(selector)
		rig.Must(g.t, err)
		return slices.ContainsFunc(objects, func(object tree) bool {
			set := labels.Set{}
			for key, value := range at[tree](object, "metadata", "labels") {
				set[key] = value.(string)
			}
			return parsed.Matches(set)
		})
	}
	return matches(e.ObjectSelector, object, old) &&
		(namespace == "" || matches(e.NamespaceSelector, g.objects[vertex("Namespace", "", namespace)]))
}
