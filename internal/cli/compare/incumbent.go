package compare

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/words"
)

// incumbent is what we would replace.
type incumbent func(context.Context, query.Question) (Answer, error)

// liveIncumbent asks kube-apiserver, which asks RBAC and then its webhooks.
func liveIncumbent(garden *origin.Origin, rate float32) (incumbent, error) {
	connection, err := garden.Connect()
	if err != nil {
		return nil, err
	}
	connection.QPS, connection.Burst, connection.Timeout = rate, 1, time.Minute
	client, err := authorizationclient.NewForConfig(connection)
	return func(ctx context.Context, q query.Question) (Answer, error) {
		request := q.Request()
		review, err := client.SubjectAccessReviews().Create(ctx,
			&authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: q.User, Groups: q.Groups, ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb: q.Verb, Group: q.Group, Resource: q.Resource, Subresource: q.Subresource, Namespace: q.Namespace,
					Name:          q.Name,
					LabelSelector: request.LabelSelector, FieldSelector: request.FieldSelector,
				},
			}}, metav1.CreateOptions{})
		if err != nil {
			return Answer{}, fmt.Errorf("asking the garden: %w", err)
		}
		status := review.Status
		return Answer{status.Allowed,
			strings.TrimSpace(status.Reason + words.OrElse(status.EvaluationError, " error: ", ""))}, nil
	}, err
}

// standIn is ourselves in audit mode, whose verdicts are those of Gardener's controller, the corrections apart.
func standIn(set *endpoints.Set) incumbent {
	cfg := *set.Config
	cfg.Hardening = hardening.Settings{Mode: hardening.Audit}
	in := query.NewEvaluator(endpoints.New(&cfg, set.Garden, set.Live, logr.Discard()))
	return func(ctx context.Context, q query.Question) (Answer, error) {
		result, err := in.Ask(ctx, q)
		return Answer{result.Outcome == authorization.Allowed, result.Message}, err
	}
}
