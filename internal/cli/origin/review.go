package origin

import (
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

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
	if o.Manifests() == nil {
		ev.Reviewer, err = o.Reviewer(200)
	}
	return ev, err
}

// Reviewer asks the live garden by SubjectAccessReview, at most rate times a second.
func (o *Origin) Reviewer(rate float32) (query.Reviewer, error) {
	connection, err := o.Connect()
	if err != nil {
		return nil, err
	}
	connection.QPS, connection.Burst, connection.Timeout = rate, 1, time.Minute
	client, err := authorizationclient.NewForConfig(connection)
	return func(ctx context.Context, q query.Question) (authorizationv1.SubjectAccessReviewStatus, error) {
		request := q.Request()
		review, err := client.SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				Extra: map[string]authorizationv1.ExtraValue{authorization.HypotheticalKey: {"true"}},
				User:  q.User, Groups: q.Groups, ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: q.Verb, Group: q.Group, Resource: q.Resource, Subresource: q.Subresource, Namespace: q.Namespace,
					Name: q.Name, LabelSelector: request.LabelSelector, FieldSelector: request.FieldSelector,
				},
			},
		}, metav1.CreateOptions{})
		if err != nil {
			return authorizationv1.SubjectAccessReviewStatus{}, err
		}
		return review.Status, nil
	}, err
}
