package shadow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/admission"
)

type admissionReview struct {
	endpoint *endpoints.Admission
	*admission.Request
	set     *endpoints.Set
	verdict admission.Verdict
}

func admissionParser(e *endpoints.Admission) parser {
	return func(body []byte) (review, string) {
		request, err := admission.ParseReview(body)
		if err != nil {
			return nil, notAReview
		}
		return &admissionReview{endpoint: e, Request: request}, ""
	}
}

func (r *admissionReview) permission() Permission {
	resource := resourceName(r.Resource.Group, r.Resource.Resource, r.SubResource)
	return Permission{Verb: string(r.Operation), Resource: resource}
}

// byRequestAlone are the reason codes that no object of the garden has a part in.
var byRequestAlone = []string{
	rule.UnknownRequest, rule.Unlisted, rule.DeletionStep, rule.InvalidKubeconfig, rule.UnsafeKubeconfig,
	rule.SizeExceeded, rule.Restricted, rule.PastLimit,
}

func (r *admissionReview) decide(ctx context.Context, set *endpoints.Set) answer {
	r.set, r.verdict = set, set.Admit(ctx, r.endpoint, r.Request)
	reason := r.verdict.Reason
	a := answer{
		code: cmp.Or(r.verdict.Code, http.StatusForbidden), reason: reason, message: r.verdict.Message,
		failed:    reason == rule.ReadFailed || reason == rule.NotReady || reason == rule.Overloaded,
		fixed:     slices.Contains(byRequestAlone, reason),
		ownEffect: reason == rule.AlreadyExists || reason == endpoints.HardeningPrefix+string(hardening.JudgedCreates),
	}
	if r.verdict.Allowed {
		a.code, a.patch = http.StatusOK, r.verdict.Patch
	}
	return a
}

func (r *admissionReview) read(body []byte) (answer, error) {
	var review struct {
		Response *struct {
			Allowed bool   `json:"allowed"`
			Patch   []byte `json:"patch"`
			Status  struct {
				Code    int32  `json:"code"`
				Message string `json:"message"`
			} `json:"status"`
		} `json:"response"`
	}
	if err := decode.Into(body, &review); err != nil || review.Response == nil {
		return answer{}, errors.New("no AdmissionReview")
	}
	if review.Response.Allowed {
		return answer{code: http.StatusOK, patch: review.Response.Patch}, nil
	}
	// kube-apiserver raises a lower code to 400.
	status := review.Response.Status
	return answer{code: max(status.Code, http.StatusBadRequest), message: status.Message}, nil
}

// agree compares what the patches make of the object, since different steps can have the same result.
func (r *admissionReview) agree(ours, theirs answer) bool {
	switch {
	case ours.code != theirs.code || ours.reason == rule.UnknownRequest: // to allow unchecked is not to agree
		return false
	case len(ours.patch) == 0 && len(theirs.patch) == 0:
		return true
	}
	ourObject := r.patched(ours.patch)
	return ourObject != nil && reflect.DeepEqual(ourObject, r.patched(theirs.patch))
}

// patched gives nil if the patch does not apply.
func (r *admissionReview) patched(patch []byte) (object map[string]any) {
	text := r.Object
	if len(patch) > 0 {
		steps, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return nil
		}
		if text, err = steps.Apply(text); err != nil {
			return nil
		}
	}
	if json.Unmarshal(text, &object) != nil {
		return nil
	}
	dropEmpty(object)
	return object
}

// dropEmpty drops nulls and empty mappings, which the API server does not tell from absent fields.
func dropEmpty(object map[string]any) {
	maps.DeleteFunc(object, func(_ string, value any) bool {
		mapping, isMapping := value.(map[string]any)
		dropEmpty(mapping)
		return value == nil || isMapping && len(mapping) == 0
	})
}

func (r *admissionReview) cause(ours, theirs answer) difference.Cause {
	if !ours.allowed() || !theirs.allowed() {
		return difference.OfAdmission(r.set, r.endpoint, r.Request, r.verdict, theirs.code)
	}
	metadata, _ := r.patched(theirs.patch)["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	for key := range labels {
		if len(validation.IsQualifiedName(key)) > 0 {
			return difference.ProviderLabels
		}
	}
	return difference.Unknown
}

func (r *admissionReview) logFields(ours, theirs answer) []any {
	command := withUser([]string{"check", "-f", "OBJECT", "--operation=" + string(r.Operation)}, r.User, r.Groups)
	if len(r.OldObject) > 0 && len(r.Object) > 0 {
		command = append(command, "--old=OLD-OBJECT")
	}
	fields := requestFields(r.User, r.String(), r.Resource.Resource, command, theirs)
	if len(ours.patch) > 0 || len(theirs.patch) > 0 {
		fields = append(fields, "patch", withoutValues(ours.patch), "gardenerPatch", withoutValues(theirs.patch))
	}
	return fields
}

// withoutValues lists a patch's operations and paths.
func withoutValues(patch []byte) string {
	var steps []struct{ Op, Path string }
	_ = json.Unmarshal(patch, &steps) // no patch has no steps
	var texts []string
	for _, step := range steps {
		texts = append(texts, step.Op+" "+step.Path)
	}
	slices.Sort(texts)
	return strings.Join(texts, ", ")
}
