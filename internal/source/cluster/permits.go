package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/client-go/rest"

	"example.com/garden-admission/internal/decode"
)

var errNoReview = errors.New("the answer is no SubjectAccessReview")

// Permits implements state.Live.
func (c *Cluster) Permits(ctx context.Context, spec authorizationv1.SubjectAccessReviewSpec) (bool, error) {
	status, err := c.Review(ctx, spec)
	return status.Allowed, err
}

func (c *Cluster) Review(ctx context.Context,
	spec authorizationv1.SubjectAccessReviewSpec) (none authorizationv1.SubjectAccessReviewStatus, _ error) {
	var answer struct {
		Status *authorizationv1.SubjectAccessReviewStatus `json:"status"`
	}
	if err := postReview(ctx, c.reads.Post(), spec, &answer); err != nil || answer.Status == nil {
		return none, fmt.Errorf("creating a SubjectAccessReview: %w", cmp.Or(err, errNoReview))
	}
	return *answer.Status, nil
}

func postReview(ctx context.Context, post *rest.Request, spec authorizationv1.SubjectAccessReviewSpec,
	answer any) error {
	review := authorizationv1.SubjectAccessReview{Spec: spec}
	review.SetGroupVersionKind(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"))
	body, _ := json.Marshal(review) // strings always encode
	body, err := post.AbsPath("/apis/authorization.k8s.io/v1/subjectaccessreviews").
		SetHeader("Content-Type", "application/json").Body(body).Do(logr.NewContext(ctx, logr.Discard())).Raw()
	if err != nil {
		return err
	}
	return decode.Into(body, answer)
}
