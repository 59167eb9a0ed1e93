package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"example.com/garden-admission/internal/install/object"
)

// CheckCRDs returns an error that names each CRD which the sets need and the cluster lacks. Only the
// VerticalPodAutoscaler's is optional: without it, the run skips those objects from here on.
func (c *Cluster) CheckCRDs(ctx context.Context, sets ...Set) error {
	needed := map[string]object.Ref{}
	for _, set := range sets {
		for _, ref := range object.Refs(set.Objects) {
			if ref.IsCustom() {
				needed[ref.Resource().GroupResource().String()] = ref
			}
		}
	}
	var missing []string
	var starting []object.Ref
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		ref := crdOf(needed[name])
		crd, err := Get[apiextensionsv1.CustomResourceDefinition](ctx, c, ref)
		switch version := needed[name].Resource().Version; {
		case err != nil:
			return err
		case crd == nil && needed[name].Kind == object.VPAKind:
			c.Notice("the %s cluster has no CRD %s, so VerticalPodAutoscalers are skipped", c.Name, name)
			c.noVPACRD = true
		case crd == nil:
			missing = append(missing, name)
		case !apihelpers.HasServedCRDVersion(crd, version):
			missing = append(missing, name+" in version "+version)
		case !apihelpers.IsCRDConditionTrue(crd, apiextensionsv1.Established):
			starting = append(starting, ref)
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("the %s cluster lacks these CRDs: %s", c.Name, strings.Join(missing, ", "))
	}
	// Even a preflight must wait: a kind cannot be read until its CRD is established.
	return cmp.Or(c.actual, c).await(ctx, Set{Name: "CRDs"}, "established", starting, healthy)
}

func crdOf(ref object.Ref) object.Ref {
	name := ref.Resource().GroupResource().String()
	return object.NewRef("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", name)
}

// supported is the set without the objects that the cluster has no CRD for.
func (c *Cluster) supported(set Set) Set {
	return set.With(slices.DeleteFunc(slices.Clone(set.Objects), func(o *object.Object) bool {
		return c.noVPACRD && o.GetKind() == object.VPAKind
	})...)
}
