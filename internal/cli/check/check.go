package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// Checked is what the admission endpoints say of some objects.
type Checked struct {
	Allowed bool     `json:"allowed"`
	Results []Result `json:"results"`
	// Skipped counts the documents that are no objects.
	Skipped      int        `json:"skipped"`
	MissingKinds []string   `json:"lacking"`
	LeftOut      []Omission `json:"leftOut"`
}

// Omission is something that the verdicts do not cover.
type Omission struct {
	What string `json:"what"`
	Why  string `json:"why"`
	// InFiles says that it is a part of the submitted files, and not of the garden or its settings.
	InFiles bool `json:"inFiles"`
}

// Result is the verdict on one object.
type Result struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
	Item int    `json:"item,omitempty"`
	Kind string `json:"kind"`
	gardener.Key
	Operation string `json:"operation"`
	query.Identity
	Allowed bool `json:"allowed"`
	// Reason and Message are those of the first endpoint that refused.
	Reason    string           `json:"reason"`
	Message   string           `json:"message,omitempty"`
	Warnings  []string         `json:"warnings"`
	Endpoints []EndpointAnswer `json:"endpoints"`

	position   string
	isMisspelt bool
}

// EndpointAnswer is one endpoint's part in a result.
type EndpointAnswer struct {
	Name    string `json:"name"`
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason"`
	Code    int32  `json:"code,omitempty"`
	Message string `json:"message,omitempty"`
	// Detail names the objects that the endpoint looked for in vain.
	Detail string          `json:"detail,omitempty"`
	Patch  json.RawMessage `json:"patch,omitempty"`
}

// NoEndpoint is the reason for an object that no registration matches.
const NoEndpoint = "no-endpoint"

// Check sends each request where kube-apiserver would, mutating endpoints first.
func Check(ctx context.Context, set *endpoints.Set, submission *Submission) (*Checked, error) {
	in := query.NewEvaluator(set)
	in.Live = submission.besides(in.Live)
	_, submission.fromManifests = set.Live.(*manifest.Snapshot)
	checked := &Checked{Allowed: true, Skipped: submission.skipped}
	for _, request := range submission.requests {
		var result Result
		resolved, err := submission.resolve(ctx, in, *request)
		if err == nil {
			result, err = admit(ctx, in, resolved)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", request.place.Position(), err)
		}
		checked.Results, checked.Allowed = append(checked.Results, result), checked.Allowed && result.Allowed
	}
	checked.MissingKinds, checked.LeftOut = in.MissingKinds(), submission.leftOut
	return checked, nil
}

func admit(ctx context.Context, in *query.Evaluator, submitted *submitted) (Result, error) {
	request, place := *submitted.Request, submitted.place
	result := Result{
		File: place.File, Line: place.Line, Item: place.Item, position: place.Position(),
		Kind: request.Kind.Kind, Key: submitted.key(), Operation: string(request.Operation),
		Identity: query.Identity{User: request.User, Groups: request.Groups}, Allowed: true, Reason: NoEndpoint,
	}
	if meant := place.MeantKind(); meant != nil {
		result.isMisspelt = true
		result.Warnings = append(result.Warnings,
			fmt.Sprintf("this is no known kind; did you mean %s of %s?", meant.Kind, meant.APIVersion()))
	}
	if place.RepeatedKey > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("line %d repeats a key; the last counts", place.RepeatedKey))
	}
	for _, mutating := range []bool{true, false} {
		for _, e := range endpoints.Admissions {
			if e.Mutating != mutating || !e.Covers(in.Config, &request) ||
				!query.Selects(e.ObjectSelector, labelsOf(request.Object), labelsOf(request.OldObject)) {
				continue
			}
			if selected, err := selectsNamespace(ctx, in, e.NamespaceSelector, submitted, &result); err != nil {
				result.add(e, admission.Deny(http.StatusInternalServerError, rule.ReadFailed, err.Error()))
				return result, nil
			} else if !selected {
				continue
			}
			verdict := in.Admit(ctx, e, &request)
			result.add(e, verdict)
			if err := applyPatch(&request, verdict); err != nil {
				return result, err
			}
		}
	}
	return result, nil
}

func (r *Result) add(e *endpoints.Admission, verdict admission.Verdict) {
	r.Endpoints = append(r.Endpoints, EndpointAnswer{e.Name, verdict.Allowed, verdict.Reason, verdict.Code,
		verdict.Message, verdict.Detail, verdict.Patch})
	r.Warnings = append(r.Warnings, verdict.Warnings...)
	switch {
	case !r.Allowed:
	case !verdict.Allowed:
		r.Allowed, r.Reason, r.Message = false, verdict.Reason, verdict.Message
	case verdict.Reason != rule.NotApplicable && verdict.Reason != rule.Passed:
		r.Reason = verdict.Reason
	case r.Reason == NoEndpoint:
		r.Reason = rule.Passed
	}
}

func applyPatch(request *admission.Request, verdict admission.Verdict) error {
	if !verdict.Allowed || len(verdict.Patch) == 0 {
		return nil
	}
	patch, err := jsonpatch.DecodePatch(verdict.Patch)
	if err == nil {
		request.Object, err = patch.Apply(request.Object)
	}
	if err != nil { // its text may quote the object
		return errors.New("the mutating endpoint's patch does not apply to the object")
	}
	return nil
}

// labelsOf gives nil for no object.
func labelsOf(object []byte) labels.Set {
	if len(object) == 0 {
		return nil
	}
	meta, _ := gardener.MetadataOf(object) // an endpoint says what is wrong with it
	return labels.Merge(meta.Labels, nil)
}

// selectsNamespace warns in the result of what it has to assume.
func selectsNamespace(ctx context.Context, in *query.Evaluator, selector *metav1.LabelSelector, request *submitted,
	result *Result) (bool, error) {
	assume := func(assumed labels.Set, warning string) (bool, error) {
		if !slices.Contains(result.Warnings, warning) {
			result.Warnings = append(result.Warnings, warning)
		}
		return query.Selects(selector, assumed), nil
	}
	namespace := request.Namespace
	switch isNamespace := gardener.ByPlural(request.Resource.Group, request.Resource.Resource) == gardener.Namespaces; {
	case selector == nil:
		return true, nil
	case isNamespace && len(request.Object) > 0:
		return query.Selects(selector, labelsOf(request.Object)), nil
	case isNamespace:
		namespace = request.Name
	case namespace == "":
		return true, nil
	case request.lacksNamespace:
		return assume(query.ProjectLabels, "it has no namespace, and was checked as if in a project's; name one with -n")
	}
	stored, err := in.Live.Get(ctx, gardener.Namespaces, gardener.Key{Name: namespace}, state.MetadataOnly)
	switch {
	case err == nil:
		return query.Selects(selector, labelsOf(stored)), nil
	case !errors.Is(err, state.ErrNotFound):
		return false, err
	case len(query.GuessLabels(namespace)) > 0:
		return assume(query.ProjectLabels, "Namespace "+namespace+" was not found, and by its name counts as a project's")
	}
	return assume(labels.Set{}, "Namespace "+namespace+" was not found, and by its name counts as no project's")
}
