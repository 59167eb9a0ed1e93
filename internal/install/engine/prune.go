package engine

import (
	"context"
	"slices"

	"example.com/garden-admission/internal/install/object"
)

// Prune deletes the members that the set no longer wants. Content-named ones stay until the Deployments of users
// are rolled out, since old pods still mount them.
func (c *Cluster) Prune(ctx context.Context, set, users Set) error {
	current, err := c.loadInventory(ctx, set)
	if err != nil {
		return err
	}
	wanted := object.Refs(c.supported(set).Objects)
	unwanted := without(current.members, wanted)
	spared, err := set.spared(ctx, unwanted)
	if err != nil {
		return err
	}
	obsolete := without(unwanted, spared)
	slices.Reverse(obsolete)
	_, kept, err := c.deleteMembers(ctx, set, obsolete, users)
	if err != nil {
		return err
	}
	// What stays keeps its order, or the next run would write the inventory again.
	slices.Reverse(kept)
	return c.storeInventory(ctx, set, current, slices.Concat(wanted, spared, kept))
}

// Destroy deletes the set's objects and those in its inventory. The inventory goes last, unless Spare has kept a
// member. It returns the deleted objects, for WaitGone.
func (c *Cluster) Destroy(ctx context.Context, set Set) (Set, error) {
	current, err := c.loadInventory(ctx, set)
	if err != nil {
		return Set{}, err
	}
	spared, err := set.spared(ctx, current.members)
	if err != nil {
		return Set{}, err
	}
	wanted := object.Refs(set.Objects)
	members := without(slices.Concat(wanted, without(current.members, wanted)), spared)
	if !set.DeleteInOrder {
		slices.Reverse(members)
	}
	deleted, _, err := c.deleteMembers(ctx, set, members, Set{})
	if err != nil {
		return Set{}, err
	}
	return set.With(deleted...), c.storeInventory(ctx, set, current, spared)
}

func (s Set) spared(ctx context.Context, unwanted []object.Ref) ([]object.Ref, error) {
	if s.Spare == nil || len(unwanted) == 0 {
		return nil, nil
	}
	return s.Spare(ctx, unwanted)
}

// deleteMembers deletes the objects that belong to the set, and returns in kept those that are still in use.
func (c *Cluster) deleteMembers(ctx context.Context, set Set, refs []object.Ref, users Set) (deleted []*object.Object,
	kept []object.Ref, err error) {
	for _, ref := range refs {
		live, err := c.Get(ctx, ref)
		var inUse bool
		switch {
		case err != nil:
			return nil, nil, err
		case live == nil:
			continue
		case !set.owns(live):
			c.Notice("%s is not deleted, since it does not belong to %s", ref, set.owner())
			continue
		case object.IsContentNamed(live) && !c.Diff:
			var obstacles []string
			obstacles, _, err = c.inspect(ctx, deployments(users), c.rolledOut(users))
			inUse = len(obstacles) > 0
		case ref.Kind == "Namespace" && live.GetDeletionTimestamp() == nil:
			inUse, err = c.holdsForeignObjects(ctx, set, ref)
		}
		if inUse {
			kept = append(kept, ref)
		} else if err == nil {
			deleted, err = append(deleted, live), c.delete(ctx, live)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return deleted, kept, nil
}
