package origin

import (
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
)

// Evaluator opens the garden for a question. If it is live, the answer includes its RBAC.
func (o *Origin) Evaluator(ctx context.Context, otherPaths ...string) (*query.Evaluator, error) {
	set, err := o.Open(ctx, otherPaths...)
	if err != nil {
		return nil, err
	}
	ev := query.NewEvaluator(set)
	if o.IsLive() {
		ev.Reviewer, err = o.Reviewer(200)
	}
	return ev, err
}

// Reviewer asks the live garden by SubjectAccessReview, at most rate times a second.
func (o *Origin) Reviewer(rate float32) (query.Reviewer, error) {
	garden, err := o.Cluster(rate)
	return func(ctx context.Context, q query.Question) (authorizationv1.SubjectAccessReviewStatus, error) {
		ctx, cancel := context.WithTimeout(ctx, max(time.Minute, time.Duration(20/rate)*time.Second)) // 16 may queue
		defer cancel()
		request := q.Request()
		return garden.Review(ctx, authorizationv1.SubjectAccessReviewSpec{
			Extra: map[string]authorizationv1.ExtraValue{authorization.HypotheticalKey: {"true"}},
			User:  q.User, Groups: q.Groups, ResourceAttributes: &authorizationv1.ResourceAttributes{
				Verb: q.Verb, Group: q.Group, Resource: q.Resource, Subresource: q.Subresource, Namespace: q.Namespace,
				Name: q.Name, LabelSelector: request.LabelSelector, FieldSelector: request.FieldSelector,
			},
		})
	}, err
}
