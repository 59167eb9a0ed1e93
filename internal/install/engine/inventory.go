package engine

import (
	"cmp"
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
	peer    string
	// resourceVersion is empty until it is stored. It makes the second of two concurrent runs fail.
	resourceVersion string
}

// InventoryRef names the list of the set's members.
func (s Set) InventoryRef() object.Ref {
	return object.NewRef("v1", "ConfigMap", cmp.Or(s.Home, s.Namespace), "garden-installer-"+s.Name)
}

func (c *Cluster) loadInventory(ctx context.Context, set Set) (inventory, error) {
	stored, err := Get[corev1.ConfigMap](ctx, c, set.InventoryRef())
	if stored == nil {
		return inventory{}, err
	}
	loaded, err := parseInventory(set, stored)
	return loaded, c.failed("reading the inventory", set.InventoryRef(), err)
}

func parseInventory(set Set, stored *corev1.ConfigMap) (inventory, error) {
	if format := stored.Data["format"]; format != inventoryFormat {
		return inventory{}, fmt.Errorf("it has format %q and this release knows only format %s", format, inventoryFormat)
	}
	if owner := stored.Data["owner"]; owner != set.owner() {
		return inventory{}, fmt.Errorf("it belongs to %q, not %q; was the namespace changed?", owner, set.owner())
	}
	loaded := inventory{peer: stored.Data["peer"], resourceVersion: stored.ResourceVersion}
	if err := json.Unmarshal([]byte(stored.Data["members"]), &loaded.members); err != nil {
		return inventory{}, fmt.Errorf("its members are damaged: %w", err)
	}
	return loaded, nil
}

// storeInventory replaces the members of current. An inventory without members is deleted.
func (c *Cluster) storeInventory(ctx context.Context, set Set, current inventory, members []object.Ref) error {
	if c.Diff || slices.Equal(current.members, members) && (len(members) == 0 || current.peer == set.Peer) {
		return nil
	}
	ref := set.InventoryRef()
	if len(members) == 0 {
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &current.resourceVersion}}
		return c.failed("deleting", ref, lostRace(c.Client(ref).Delete(ctx, ref.Name, unchanged)))
	}
	encoded, err := json.Marshal(members)
	if err != nil {
		return err
	}
	data := map[string]string{"format": inventoryFormat, "owner": set.owner(), "members": string(encoded)}
	if set.Peer != "" {
		data["peer"] = set.Peer
	}
	stored := object.From(&corev1.ConfigMap{
		ObjectMeta: object.Meta(ref.Namespace, ref.Name, object.Labels{"app.kubernetes.io/managed-by": fieldManager}),
		Data:       data,
	})
	stored.SetResourceVersion(current.resourceVersion)
	_, err = c.createOrUpdate(ctx, stored)
	return err
}

// Installed tells whether the set has an inventory, and returns the peer recorded there. It fails if the inventory
// cannot be read, or is another installation's.
func (c *Cluster) Installed(ctx context.Context, set Set) (installed bool, peer string, err error) {
	current, err := c.loadInventory(ctx, set)
	return current.resourceVersion != "", current.peer, err
}

// RecordPeer writes the set's peer into its inventory, if it has one.
func (c *Cluster) RecordPeer(ctx context.Context, set Set) error {
	current, err := c.loadInventory(ctx, set)
	if err != nil {
		return err
	}
	return c.storeInventory(ctx, set, current, current.members)
}

// without returns the refs that are not among the others.
func without(refs, others []object.Ref) []object.Ref {
	ids := map[string]bool{}
	for _, other := range others {
		ids[other.ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(refs), func(ref object.Ref) bool { return ids[ref.ID()] })
}
