package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/object"
)

const inventoryFormat = "1"

// inventory lists the members that a set may have on the cluster. It is written before they are created and
// shortened after they are deleted, so a run that is killed leaves nothing unlisted.
type inventory struct {
	members []object.Ref
	// resourceVersion is empty until it is stored. It makes the second of two concurrent runs fail.
	resourceVersion string
}

func (s Set) inventoryRef() object.Ref {
	return object.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.InventoryNamespace(),
		Name: "garden-installer-" + s.Name}
}

func (c *Cluster) loadInventory(ctx context.Context, set Set) (inventory, error) {
	stored, err := Get[corev1.ConfigMap](ctx, c, set.inventoryRef())
	if stored == nil {
		return inventory{}, err
	}
	loaded, err := parseInventory(set, stored)
	return loaded, c.failed("reading the inventory", set.inventoryRef(), err)
}

func parseInventory(set Set, stored *corev1.ConfigMap) (inventory, error) {
	if format := stored.Data["format"]; format != inventoryFormat {
		return inventory{}, fmt.Errorf("it has format %q and this release knows only format %s", format, inventoryFormat)
	}
	if owner := stored.Data["owner"]; owner != set.owner() {
		return inventory{}, fmt.Errorf("it belongs to %q, not %q; was the namespace changed?", owner, set.owner())
	}
	loaded := inventory{resourceVersion: stored.ResourceVersion}
	if err := json.Unmarshal([]byte(stored.Data["members"]), &loaded.members); err != nil {
		return inventory{}, fmt.Errorf("its members are damaged: %w", err)
	}
	return loaded, nil
}

// storeInventory replaces the members of current. An inventory without members is deleted.
func (c *Cluster) storeInventory(ctx context.Context, set Set, current inventory, members []object.Ref) error {
	if c.Diff || slices.Equal(current.members, members) {
		return nil
	}
	ref := set.inventoryRef()
	if len(members) == 0 {
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &current.resourceVersion}}
		return c.failed("deleting", ref, c.Client(ref).Delete(ctx, ref.Name, unchanged))
	}
	encoded, err := json.Marshal(members)
	if err != nil {
		return err
	}
	stored := object.From(&corev1.ConfigMap{
		ObjectMeta: object.Meta(ref.Namespace, ref.Name, object.Labels{"app.kubernetes.io/managed-by": fieldManager}),
		Data:       map[string]string{"format": inventoryFormat, "owner": set.owner(), "members": string(encoded)},
	})
	stored.SetResourceVersion(current.resourceVersion)
	_, err = c.createOrUpdate(ctx, stored)
	return err
}

// CheckInventory fails if the set's inventory cannot be read, or is another installation's.
func (c *Cluster) CheckInventory(ctx context.Context, set Set) error {
	_, err := c.loadInventory(ctx, set)
	return err
}

// without returns the refs that are not among the others.
func without(refs, others []object.Ref) []object.Ref {
	ids := map[string]bool{}
	for _, other := range others {
		ids[other.ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(refs), func(ref object.Ref) bool { return ids[ref.ID()] })
}
