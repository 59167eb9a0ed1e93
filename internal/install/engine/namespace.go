package engine

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"example.com/garden-admission/internal/install/object"
	"example.com/garden-admission/internal/words"
)

// transientKinds only record what other objects do.
var transientKinds = []string{"Event", "Endpoints", "Lease", "VerticalPodAutoscalerCheckpoint"}

// holdsForeignObjects tells whether deleting the namespace might also delete objects that are not the set's.
func (c *Cluster) holdsForeignObjects(ctx context.Context, set Set, namespace object.Ref) (bool, error) {
	foreign, err := c.foreignObjects(ctx, set, namespace.Name)
	if discovery.IsGroupDiscoveryFailedError(err) {
		c.Notice("%s is not deleted, since some of its content cannot be listed: %v", namespace, err)
		return true, nil
	}
	if len(foreign) > 0 {
		c.Notice("%s is not deleted, since it holds objects that are not the installer's: %s", namespace, words.Some(foreign))
	}
	return len(foreign) > 0, c.failed("listing the content of", namespace, err)
}

func (c *Cluster) foreignObjects(ctx context.Context, set Set, namespace string) ([]string, error) {
	served, err := c.Discovery.ServerPreferredNamespacedResources()
	if err != nil {
		return nil, err
	}
	var foreign []string
	for _, api := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, served) {
		for _, resource := range api.APIResources {
			if slices.Contains(transientKinds, resource.Kind) {
				continue
			}
			version := schema.FromAPIVersionAndKind(api.GroupVersion, resource.Kind).GroupVersion()
			list, err := c.Dynamic.Resource(version.WithResource(resource.Name)).Namespace(namespace).
				List(ctx, metav1.ListOptions{})
			if err != nil {
				return nil, err
			}
			for _, o := range list.Items {
				if !set.owns(&o) && !derived(&o) && (set.Generated == nil || !set.Generated(&o)) {
					foreign = append(foreign, o.GetKind()+" "+o.GetName())
				}
			}
		}
	}
	slices.Sort(foreign)
	return foreign, nil
}

// derived is true if o is already being deleted, has a controller, or is one that Kubernetes puts in every namespace.
func derived(o *object.Object) bool {
	return o.GetDeletionTimestamp() != nil || metav1.GetControllerOfNoCopy(o) != nil || slices.Contains(
		[]string{"ServiceAccount default", "ConfigMap kube-root-ca.crt"}, o.GetKind()+" "+o.GetName())
}
