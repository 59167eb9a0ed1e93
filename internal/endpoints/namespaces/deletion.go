// Package namespaces keeps a project's namespace from being deleted before the project and its shoots are.
package namespaces

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// Deletion refuses from the cache where it can. A deletion cannot be undone, so an allow rests on live reads alone.
var Deletion = rule.Typed(gardener.Namespaces,
	func(ctx context.Context, c *rule.Call, _, _ *gardener.Header) admission.Verdict {
		if c.Operation != admissionv1.Delete {
			return admission.Allow(rule.NotApplicable)
		}
		if namespace := c.Garden.Namespace(c.Name); namespace != nil && isGuarded(namespace) {
			if project := c.Garden.Project(namespace.Project()); project != nil && project.Metadata.DeletionTimestamp == "" {
				return projectFirst(namespace)
			}
		}
		return confirm(ctx, c)
	})

func confirm(ctx context.Context, c *rule.Call) admission.Verdict {
	var namespace state.Namespace
	if found, err := c.Get(ctx, gardener.Namespaces, gardener.Key{Name: c.Name}, state.MetadataOnly,
		&namespace); err != nil {
		return rule.Undecided(err)
	} else if !found || !isGuarded(&namespace) {
		return admission.Allow(rule.NotApplicable)
	}
	var project state.Project
	switch found, err := c.Get(ctx, gardener.Projects, gardener.Key{Name: namespace.Project()}, state.MetadataOnly,
		&project); {
	case err != nil:
		return rule.Undecided(err)
	case !found:
		return admission.Allow(rule.NotApplicable)
	case project.Metadata.DeletionTimestamp == "":
		return projectFirst(&namespace)
	}
	if inhabited, err := c.Any(ctx, gardener.Shoots, state.Query{Namespace: c.Name}); err != nil {
		return rule.Undecided(err)
	} else if inhabited {
		return rule.Forbid(rule.ShootsExist, fmt.Sprintf("namespace %q still holds Shoots; delete them first", c.Name))
	}
	return admission.Allow(rule.Passed)
}

func isGuarded(namespace *state.Namespace) bool {
	return namespace.Project() != "" && namespace.Metadata.DeletionTimestamp == ""
}

func projectFirst(namespace *state.Namespace) admission.Verdict {
	return rule.Forbid(rule.ProjectNamespace,
		fmt.Sprintf("namespace %q belongs to project %q; delete the Project instead", namespace.Metadata.Name,
			namespace.Project()))
}
