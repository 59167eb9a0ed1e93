package query

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/gardener"
)

// Selects reports whether there is no selector, or one that matches one of the sets.
func Selects(selector *metav1.LabelSelector, sets ...labels.Set) bool {
	if selector == nil {
		return true
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err != nil || slices.ContainsFunc(sets, func(set labels.Set) bool { return set != nil && parsed.Matches(set) })
}

// ProjectLabels are those of a project's Namespace.
var ProjectLabels = labels.Set{gardener.RoleLabel: "project"}

// GuessLabels is for a Namespace that is not at hand. Gardener gives projects only these names.
func GuessLabels(namespace string) labels.Set {
	if namespace == gardener.GardenNamespace || strings.HasPrefix(namespace, gardener.GardenNamespace+"-") {
		return ProjectLabels
	}
	return labels.Set{}
}
