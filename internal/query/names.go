package query

import (
	"slices"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// ResourceNames lists the resources that some rule speaks of.
func ResourceNames() []string {
	var plurals []string
	for _, resource := range gardener.Resources {
		plurals = append(plurals, resource.Plural)
	}
	slices.Sort(plurals)
	return slices.Compact(plurals)
}

// ObjectNames lists the names that the graphs know of a resource, in one namespace or, without one, in all.
func ObjectNames(set *endpoints.Set, resource *gardener.Resource, namespace string) []string {
	var found []string
	for _, e := range endpoints.Authorizations {
		for _, v := range e.Authorizer.Graph(set.Garden).Vertices(set.Now(), func(v graph.Vertex) bool {
			return v.Kind == resource.Kind && (namespace == "" || v.Namespace == namespace)
		}) {
			found = append(found, v.Name)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
