// Package finalizers keeps project members from adding or removing the finalizers that Gardener relies on.
package finalizers

import (
	"context"
	"errors"
	"net/http"
	"slices"

	authorizationv1 "k8s.io/api/authorization/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

var protected = []string{"gardener", "gardener.cloud/reference-protection"}

// Restrict leaves those finalizers to Gardener's components, and to users who may list all Secrets.
func Restrict(ctx context.Context, c *rule.Call) admission.Verdict {
	if _, isClient := gardener.AnyClient(c.User, c.Groups); isClient ||
		slices.Contains(c.Groups, "system:serviceaccounts:kube-system") || slices.Contains(c.Groups, "system:masters") {
		return admission.Allow(rule.Exempt)
	}
	finalizers, err := finalizersOf(c.Object)
	old, oldErr := finalizersOf(c.OldObject)
	if err := errors.Join(err, oldErr); err != nil {
		return admission.Deny(http.StatusInternalServerError, rule.MalformedObject, err.Error())
	}
	changed := slices.IndexFunc(protected, func(name string) bool {
		return slices.Contains(finalizers, name) != slices.Contains(old, name)
	})
	if changed < 0 {
		return admission.Allow(rule.NotApplicable)
	}
	switch permitted, err := mayListSecrets(ctx, c); {
	case err != nil:
		return rule.Undecided(err)
	case permitted:
		return admission.Allow(rule.Passed)
	}
	return rule.WithStatusReason(rule.Forbid(rule.ProtectedFinalizer, "the finalizer "+protected[changed]+
		" is Gardener's; only a user who may list the Secrets of all namespaces may add or remove it"))
}

func finalizersOf(data []byte) ([]string, error) {
	var object struct {
		Metadata struct {
			Finalizers []string `json:"finalizers"`
		} `json:"metadata"`
	}
	if len(data) == 0 {
		return nil, nil
	}
	err := decode.Into(data, &object)
	return object.Metadata.Finalizers, err
}

func mayListSecrets(ctx context.Context, c *rule.Call) (bool, error) {
	review := authorizationv1.SubjectAccessReviewSpec{
		User: c.User, UID: c.UserUID, Groups: c.Groups,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: gardener.Secrets.Plural},
	}
	if len(c.UserExtra) > 0 {
		if err := decode.Into(c.UserExtra, &review.Extra); err != nil {
			return false, err
		}
	}
	return c.Live.Permits(ctx, review)
}
