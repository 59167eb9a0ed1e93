package secrets

import (
	"context"
	"errors"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/fields"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

const (
	internalDomainRole = "internal-domain"
	needsAnnotations   = "an internal domain Secret needs the annotations dns.gardener.cloud/provider and " +
		"dns.gardener.cloud/domain"
)

type domainSecret struct {
	gardener.Header
	Metadata struct {
		Namespace string `json:"namespace"`
		Labels    struct {
			Role string `json:"gardener.cloud/role"`
		} `json:"labels"`
		Annotations struct {
			Provider string `json:"dns.gardener.cloud/provider"`
			Domain   string `json:"dns.gardener.cloud/domain"`
		} `json:"annotations"`
	} `json:"metadata"`
}

func (s *domainSecret) labelled() bool { return s.Metadata.Labels.Role == internalDomainRole }
func (s *domainSecret) domain() string { return s.Metadata.Annotations.Domain }

func (s *domainSecret) wellAnnotated() bool {
	return s.Metadata.Annotations.Provider != "" && s.domain() != ""
}

// InternalDomain keeps the internal domain single, and unchanged while Shoots use it.
// It reads live, because a Shoot created a moment ago already depends on the domain.
var InternalDomain = rule.Typed(gardener.Secrets, func(ctx context.Context, c *rule.Call, secret,
	old *domainSecret) admission.Verdict {
	namespace := secret.Metadata.Namespace
	if c.Operation == admissionv1.Delete {
		namespace = old.Metadata.Namespace
	}
	var shoots state.Query
	if seed, found := strings.CutPrefix(namespace, gardener.SeedNamespacePrefix); found && seed != "" {
		shoots.FieldSelector = fields.OneTermEqualSelector("spec.seedName", seed).String()
	} else if namespace != gardener.GardenNamespace {
		return admission.Allow(rule.NotApplicable)
	}
	if c.Operation == admissionv1.Delete {
		return unlessShootsExist(ctx, c, shoots, "the internal domain Secret may not be deleted while Shoots exist")
	}
	if c.Operation == admissionv1.Create || secret.labelled() && !old.labelled() {
		others := state.Query{Namespace: namespace, LabelSelector: gardener.RoleLabel + "=" + internalDomainRole}
		if taken, err := c.Any(ctx, gardener.Secrets, others); err != nil {
			return rule.Undecided(err)
		} else if taken {
			return admission.Deny(http.StatusConflict, rule.SecondDomain, "the namespace already has an internal domain Secret")
		}
	}
	switch {
	case !secret.wellAnnotated() && c.Operation == admissionv1.Create:
		return admission.Deny(http.StatusBadRequest, rule.InvalidDomain, needsAnnotations)
	case !secret.wellAnnotated():
		return admission.Deny(http.StatusInternalServerError, rule.InvalidDomain, needsAnnotations)
	case old.domain() != "" && old.domain() != secret.domain():
		return unlessShootsExist(ctx, c, shoots, "the internal domain may not change while Shoots exist")
	}
	return admission.Allow(rule.Passed)
})

func unlessShootsExist(ctx context.Context, c *rule.Call, shoots state.Query, message string) admission.Verdict {
	switch exist, err := c.Any(ctx, gardener.Shoots, shoots); {
	case err != nil && !errors.Is(err, state.ErrNotServed): // the Secret comes before gardener-apiserver and goes after it
		return rule.Undecided(err)
	case exist:
		return rule.Forbid(rule.ShootsExist, message)
	}
	return admission.Allow(rule.Passed)
}
