package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/decode"
)

// Permits implements state.Live.
func (c *Cluster) Permits(ctx context.Context, spec authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	review := authorizationv1.SubjectAccessReview{Spec: spec}
	review.SetGroupVersionKind(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"))
	var answer struct {
		Status *authorizationv1.SubjectAccessReviewStatus `json:"status"`
	}
	body, err := json.Marshal(review)
	if err == nil {
		body, err = c.reads.Post().AbsPath("/apis/authorization.k8s.io/v1/subjectaccessreviews").
			SetHeader("Content-Type", "application/json").Body(body).Do(logr.NewContext(ctx, logr.Discard())).Raw()
	}
	if err == nil && (decode.Into(body, &answer) != nil || answer.Status == nil) {
		err = errors.New("the answer is no SubjectAccessReview")
	}
	if err != nil {
		return false, fmt.Errorf("creating a SubjectAccessReview: %w", err)
	}
	return answer.Status.Allowed, nil
}
