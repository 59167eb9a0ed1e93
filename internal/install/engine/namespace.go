package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"example.com/garden-admission/internal/install/object"
)

// transientKinds only record what other objects do.
var transientKinds = []string{"Event", "Endpoints", "Lease", "VerticalPodAutoscalerCheckpoint"}

// mustStay tells whether live is a namespace whose deletion would take along something that is not the set's.
func (c *Cluster) mustStay(ctx context.Context, set Set, live *object.Object) (bool, error) {
	if live.GetKind() != "Namespace" || live.GetDeletionTimestamp() != nil {
		return false, nil
	}
	foreign, err := c.foreignObjects(ctx, set, live.GetName())
	if discovery.IsGroupDiscoveryFailedError(err) {
		c.Notice("%s is not deleted, since not all that it holds can be listed: %v", object.RefOf(live), err)
		return true, nil
	}
	if err != nil {
		return true, c.failed("looking for others' objects in", object.RefOf(live), err)
	}
	if len(foreign) == 0 {
		return false, nil
	}
	const shown = 5
	if len(foreign) > shown {
		foreign = append(foreign[:shown], fmt.Sprintf("and %d more", len(foreign)-shown))
	}
	c.Notice("%s is not deleted, since it holds what is not the installer's: %s", object.RefOf(live),
		strings.Join(foreign, ", "))
	return true, nil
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

// derived objects are going anyway, follow their owner, or are put into every namespace by Kubernetes.
func derived(o *object.Object) bool {
	return o.GetDeletionTimestamp() != nil || metav1.GetControllerOfNoCopy(o) != nil || slices.Contains(
		[]string{"ServiceAccount default", "ConfigMap kube-root-ca.crt"}, o.GetKind()+" "+o.GetName())
}
