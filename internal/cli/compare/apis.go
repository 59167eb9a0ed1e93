package compare

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"example.com/garden-admission/internal/cli/origin"
	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
)

// api is a resource or a subresource, and the verbs that it serves.
type api struct {
	schema.GroupResource
	subresource string
	namespaced  bool
	verbs       []string
}

// discover lists what the garden serves, in any version. undiscovered names the API versions that did not answer.
func discover(garden *origin.Origin) (apis []api, undiscovered []string, err error) {
	connection, err := garden.Connect()
	if err != nil {
		return nil, nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(connection)
	if err != nil {
		return nil, nil, err
	}
	_, lists, err := client.ServerGroupsAndResources()
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		for version := range partial.Groups {
			undiscovered = append(undiscovered, version.String())
		}
	} else if err != nil {
		return nil, nil, fmt.Errorf("asking the garden for its resources: %w", err)
	}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // the client wrote it
		for _, r := range list.APIResources {
			resource, subresource, _ := strings.Cut(r.Name, "/")
			apis = append(apis, api{version.WithResource(resource).GroupResource(), subresource, r.Namespaced, r.Verbs})
		}
	}
	slices.Sort(undiscovered)
	return apis, undiscovered, nil
}

// withKnown adds the resources that we have rules for, with every verb, and the subresources of Gardener's kinds.
func withKnown(served []api) []api {
	byName := map[string]*api{}
	add := func(a api) {
		key := a.Group + " " + a.Resource + " " + a.subresource
		if byName[key] == nil {
			byName[key] = &api{a.GroupResource, a.subresource, a.namespaced, nil}
		}
		byName[key].verbs = slices.Compact(slices.Sorted(slices.Values(slices.Concat(byName[key].verbs, a.verbs))))
	}
	addKnown := func(r *gardener.Resource, subresource string, verbs ...string) {
		if subresource != "" {
			verbs = []string{"get", "create", "update", "patch", "delete"}
		}
		add(api{groupResource(r), subresource, r.Namespaced, verbs})
	}
	for _, a := range served {
		add(a)
	}
	for _, r := range gardener.Resources {
		addKnown(r, "", gardener.Verbs...)
		if strings.HasSuffix(r.Group, ".gardener.cloud") {
			addKnown(r, "status")
			addKnown(r, "finalizers")
		}
	}
	for _, subresource := range []string{"adminkubeconfig", "viewerkubeconfig", "binding"} {
		addKnown(gardener.Shoots, subresource)
	}
	for _, e := range endpoints.Authorizations {
		for _, allowed := range difference.Permissions(e.Authorizer) {
			addKnown(allowed.Resource, allowed.Subresource, allowed.Verb)
		}
	}
	var all []api
	for _, key := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, *byName[key])
	}
	return all
}

func groupResource(r *gardener.Resource) schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Plural}
}
