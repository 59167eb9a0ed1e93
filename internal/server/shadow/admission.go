package shadow

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/admission"
)

type admissionReview struct {
	endpoint *endpoints.Admission
	*admission.Request
	set     *endpoints.Set
	verdict admission.Verdict
}

func (r *admissionReview) isOurs() bool {
	_, isRefused := r.set.Quarantine(r.Request)
	return isRefused
}

func (r *admissionReview) permission() Permission {
	resource := gardener.ResourceName(r.Resource.Group, r.Resource.Resource, r.SubResource)
	return Permission{Verb: string(r.Operation), Resource: resource}
}

// byRequestAlone are the reason codes that do not depend on the garden's objects.
var byRequestAlone = []string{
	rule.UnknownRequest, rule.Unlisted, rule.DeletionStep, rule.InvalidKubeconfig, rule.UnsafeKubeconfig,
	rule.SizeExceeded, rule.Restricted, rule.PastLimit,
}

func (r *admissionReview) decide(ctx context.Context, set *endpoints.Set) answer {
	r.verdict = set.Admit(ctx, r.endpoint, r.Request)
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
	if rules := slices.Sorted(maps.Keys(r.verdict.AuditAnnotations)); len(rules) > 0 {
		a.audited = rules[0]
	}
	return a
}

func (r *admissionReview) read(body []byte) answer {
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
		return answer{failed: true}
	}
	if review.Response.Allowed {
		return answer{code: http.StatusOK, patch: review.Response.Patch}
	}
	// kube-apiserver raises a lower code to 400.
	status := review.Response.Status
	return answer{code: max(status.Code, http.StatusBadRequest), message: status.Message}
}

// agree compares what the patches make of the object, since different steps can have the same result.
func (r *admissionReview) agree(ours, theirs answer) bool {
	switch {
	case ours.code != theirs.code || ours.reason == rule.UnknownRequest: // to allow unchecked is not to agree
		return false
	case len(ours.patch) == 0 && len(theirs.patch) == 0:
		return true
	}
	ourObject, theirObject := r.patched(ours.patch), r.patched(theirs.patch)
	return ourObject != nil && theirObject != nil && decode.Equivalent(ourObject, theirObject)
}

// patched gives nil if the patch does not apply.
func (r *admissionReview) patched(patch []byte) (object []byte) {
	if len(patch) == 0 {
		return r.Object
	}
	if steps, err := jsonpatch.DecodePatch(patch); err == nil {
		object, _ = steps.Apply(r.Object)
	}
	return object
}

func (r *admissionReview) cause(ours, theirs answer) difference.Cause {
	if !ours.allowed() || !theirs.allowed() {
		return difference.OfAdmission(r.set, r.endpoint, r.Request, r.verdict, theirs.code)
	}
	meta, _ := gardener.MetadataOf(r.patched(theirs.patch)) // a patch that does not apply gives no labels
	for key := range meta.Labels {
		if len(validation.IsQualifiedName(key)) > 0 {
			return difference.ProviderLabels
		}
	}
	return difference.Unknown
}

func (r *admissionReview) logFields(ours, theirs answer) []any {
	command := "check -f OBJECT" + flag("operation", string(r.Operation)) + flag("as", r.User) +
		flag("as-group", r.Groups...)
	if len(r.OldObject) > 0 && len(r.Object) > 0 {
		command += " --old=OLD-OBJECT"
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
