package shadow

import (
	"context"
	"hash/maphash"
	"net/http"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
)

type accessReview struct {
	shadow     *Shadow
	authorizer *authorizer.Authorizer
	*authorization.Request
	result authorizer.Result
}

func (r *accessReview) isOurs() bool {
	garden := r.shadow.set.Garden
	_, isClient := gardener.AnyClient(r.User, r.Groups)
	return garden.InQuarantine(r.User) || isClient && !garden.KnowsQuarantines() || endpoints.AsksForDescription(r.Request)
}

func (r *accessReview) permission() Permission {
	p := Permission{Verb: r.Verb, Resource: gardener.ResourceName(r.Group, r.Resource, r.Subresource)}
	if client, isClient := r.authorizer.Identify(r.User, r.Groups); isClient {
		p.Client = string(client.Role)
	}
	return p
}

func (r *accessReview) decide(ctx context.Context, set *endpoints.Set) answer {
	r.result = set.Authorize(ctx, r.authorizer, r.Request)
	a := answer{
		failed: r.result.Outcome == authorization.Failed, reason: r.result.Reason, message: r.result.Message,
		fixed: difference.ByTable(r.result.Reason),
		// The graph does not notice the deletion of an object whose kind it does not keep.
		ownEffect: r.result.Reason == authorizer.UnreferencedDelete &&
			state.KindOf(gardener.ByPlural(r.Group, r.Resource)) != nil,
	}
	if r.result.Outcome == authorization.Allowed {
		a.code = http.StatusOK
	}
	if finding := r.result.Finding; finding != nil {
		a.audited = string(finding.Rule)
	}
	return a
}

func (r *accessReview) read(body []byte) answer {
	var response struct {
		Status *authorizationv1.SubjectAccessReviewStatus `json:"status"`
	}
	switch err := decode.Into(body, &response); {
	case err != nil || response.Status == nil:
		return answer{failed: true}
	case response.Status.Allowed:
		return answer{code: http.StatusOK}
	case response.Status.Denied:
		return answer{code: http.StatusForbidden, message: response.Status.Reason}
	}
	return answer{failed: response.Status.EvaluationError != "", message: response.Status.Reason}
}

func (r *accessReview) agree(ours, theirs answer) bool {
	if theirs.allowed() && ours.reason == authorizer.PathFound {
		hash := r.hash()
		r.shadow.allowedBefore[uint16(hash)].Store(hash)
	}
	return ours.code == theirs.code
}

func (r *accessReview) hash() uint64 {
	return maphash.Comparable(r.shadow.seed,
		[...]string{r.User, r.Verb, r.Group, r.Resource, r.Subresource, r.Namespace, r.Name})
}

func (r *accessReview) cause(_, theirs answer) difference.Cause {
	if !theirs.allowed() && theirs.code != 0 {
		return difference.Unknown // Gardener's authorizers never deny
	}
	hash := r.hash()
	return difference.OfAuthorization(r.shadow.set, r.Request, r.result,
		r.shadow.allowedBefore[uint16(hash)].Load() == hash)
}

func (r *accessReview) logFields(_, theirs answer) []any {
	onLabels, onFields := r.Selectors()
	command := "explain" + flag("as", r.User) + flag("as-group", r.Groups...) + flag("namespace", r.Namespace) +
		flag("subresource", r.Subresource) + flag("selector", onLabels) + flag("field-selector", onFields) +
		" -- " + words.Quote(r.Verb) + " " + words.Quote(gardener.ResourceName(r.Group, r.Resource, ""))
	if r.Name != "" { // after the --, since it may look like a flag
		command += " " + words.Quote(r.Name)
	}
	return requestFields(r.User, r.String(), r.Resource, command, theirs)
}
