package query

import (
	"context"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
)

// Reviewer asks a live garden, which asks RBAC and then its webhooks.
type Reviewer func(context.Context, Question) (authorizationv1.SubjectAccessReviewStatus, error)

// reviewPatience bounds all of one answer's reviews, each of which may wait for a dead webhook.
const reviewPatience = time.Minute

// review gives up on the garden at its first failure.
func (ev *Evaluator) review(ctx context.Context, q Question) (allowed bool, reason string, asked bool) {
	if ev.Reviewer == nil {
		return false, "", false
	}
	ctx, cancel := context.WithDeadline(ctx, ev.now.Add(reviewPatience))
	defer cancel()
	if q.Verb == "create" && q.Subresource == "" {
		q.Name = "" // kube-apiserver does not know it yet, so a role's resourceNames do not count
	}
	status, err := ev.Reviewer(ctx, q)
	if err != nil {
		ev.Reviewer = nil
		ev.caveat("The garden could not be asked about RBAC: " + err.Error())
	}
	return status.Allowed, status.Reason, err == nil
}
