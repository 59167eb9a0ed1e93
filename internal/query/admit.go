package query

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/isolation"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/admission"
)

// Admission is what an admission endpoint says to a write.
type Admission struct {
	Endpoint string `json:"endpoint"`
	Allowed  bool   `json:"allowed"`
	Reason   string `json:"reason"`
	Message  string `json:"message,omitempty"`

	// isAdded says that Gardener's own registration would not send the write.
	isAdded bool
}

// admit asks the endpoints that see every such write, whatever its labels. A question holds no object, so a refusal
// counts only if it is the same for an empty object as for none.
func (ev *Evaluator) admit(ctx context.Context, q Question) (answer *Admission, _ error) {
	kind := gardener.ByPlural(q.Group, q.Resource)
	if kind == nil || isolation.Operations[q.Verb] == "" {
		return nil, nil
	}
	none := admission.Request{
		Kind:      metav1.GroupVersionKind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind},
		Resource:  metav1.GroupVersionResource{Group: kind.Group, Version: kind.Version, Resource: kind.Plural},
		Operation: isolation.Operations[q.Verb], SubResource: q.Subresource, Namespace: q.Namespace, Name: q.Name,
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
		v := ev.Admit(ctx, e, withEmptyObject(none, kind))
		said := &Admission{Endpoint: e.Name, Allowed: v.Allowed, Reason: v.Reason, Message: strings.Join(v.Warnings, "; ")}
		switch {
		case v.Reason == rule.NotApplicable:
		case v.Reason == rule.ReadFailed, v.Reason == rule.NotReady:
			return nil, errors.New("cannot decide: " + v.Message)
		case v.Reason == rule.AlreadyExists:
			said.Allowed, said.Message = false, "the client may not create an object of that name; "+
				"since one exists, the request is let through and ends with AlreadyExists"
			return said, nil
		case !v.Allowed && q.Verb == "delete" && q.Name != "" && errors.Is(ev.lookUp(ctx, q.Action), state.ErrNotFound):
			said.Allowed, said.Reason = true, NotFound
			said.Message = "the object does not exist, so the API server answers NotFound and calls no webhook"
			return said, nil
		case q.Name == "" || !v.Allowed && !strings.HasPrefix(ev.Admit(ctx, e, &none).Message, v.Message):
			said.Allowed, said.Reason, said.Message = true, DependsOnObject, "it decides by the object, and may well refuse"
			answer = said
		case !v.Allowed:
			said.Message, said.isAdded = v.Message+words.OrElse(v.Detail, "; ", ""), !e.OriginallyCovers(ev.Config, &none)
			return said, nil
		case answer == nil:
			answer = said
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
