package shadow

import (
	"context"
	"errors"
	"hash/maphash"
	"net/http"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/state"
)

type accessReview struct {
	shadow     *Shadow
	authorizer *authorizer.Authorizer
	*authorization.Request
	result authorizer.Result
}

func (s *Shadow) authorizationParser(e *endpoints.Authorization) parser {
	return func(body []byte) (review, string) {
		switch request, err := authorization.ParseReview(body); {
		case err != nil:
			return nil, notAReview
		case request.Hypothetical:
			return nil, hypothetical
		default:
			return &accessReview{shadow: s, authorizer: e.Authorizer, Request: request}, ""
		}
	}
}

func (r *accessReview) permission() Permission {
	p := Permission{Verb: r.Verb, Resource: resourceName(r.Group, r.Resource, r.Subresource)}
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
	return a
}

func (r *accessReview) read(body []byte) (answer, error) {
	var response struct {
		Status *authorizationv1.SubjectAccessReviewStatus `json:"status"`
	}
	switch err := decode.Into(body, &response); {
	case err != nil || response.Status == nil:
		return answer{}, errors.New("no SubjectAccessReview")
	case response.Status.Allowed:
		return answer{code: http.StatusOK}, nil
	case response.Status.Denied:
		return answer{code: http.StatusForbidden, message: response.Status.Reason}, nil
	}
	return answer{failed: response.Status.EvaluationError != "", message: response.Status.Reason}, nil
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
	var byField []string
	for _, term := range r.FieldRequirements() {
		byField = append(byField, term.Field+string(term.Operator)+fields.EscapeValue(term.Value))
	}
	command := withFlags(withUser([]string{"explain"}, r.User, r.Groups),
		"namespace", r.Namespace, "subresource", r.Subresource,
		"selector", labels.NewSelector().Add(r.LabelRequirements()...).String(), "field-selector", strings.Join(byField, ","))
	command = append(command, "--", r.Verb, resourceName(r.Group, r.Resource, "")) // a name may look like a flag
	if r.Name != "" {
		command = append(command, r.Name)
	}
	return requestFields(r.User, r.String(), r.Resource, command, theirs)
}
