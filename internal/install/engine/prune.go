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
	remaining := slices.Concat(wanted, spared)
	// What stays keeps its order, or the next run would write the inventory again.
	end := len(remaining)
	for _, ref := range slices.Backward(without(unwanted, spared)) {
		live, err := c.member(ctx, set, ref)
		if err != nil {
			return err
		}
		if live == nil {
			continue
		}
		stays, err := c.mustStay(ctx, set, live)
		if object.IsContentNamed(live) && !c.Diff {
			var obstacles []string
			obstacles, _, err = c.inspect(ctx, deployments(users), c.rolledOut(users))
			stays = len(obstacles) > 0
			c.deferred[set.Name] = c.deferred[set.Name] || stays
		}
		switch {
		case err != nil:
			return err
		case stays:
			remaining = slices.Insert(remaining, end, ref)
		default:
			if err := c.delete(ctx, live); err != nil {
				return err
			}
		}
	}
	return c.storeInventory(ctx, set, current, remaining)
}

// Destroy deletes every member of the set, wanted or listed, and then its inventory, unless some are spared. It
// returns the set of what it has deleted, for WaitGone.
func (c *Cluster) Destroy(ctx context.Context, set Set) (Set, error) {
	deleted := set.With()
	current, err := c.loadInventory(ctx, set)
	if err != nil {
		return deleted, err
	}
	spared, err := set.spared(ctx, current.members)
	if err != nil {
		return deleted, err
	}
	wanted := object.Refs(set.Objects)
	members := without(slices.Concat(wanted, without(current.members, wanted)), spared)
	if !set.DeleteInOrder {
		slices.Reverse(members)
	}
	for _, ref := range members {
		live, err := c.member(ctx, set, ref)
		if err != nil {
			return deleted, err
		}
		if live == nil {
			continue
		}
		if stays, err := c.mustStay(ctx, set, live); err != nil {
			return deleted, err
		} else if stays {
			continue
		}
		if len(deleted.Objects) == 0 {
			c.Progress("%s: deleting", set.Name)
		}
		if err := c.delete(ctx, live); err != nil {
			return deleted, err
		}
		deleted.Objects = append(deleted.Objects, live)
	}
	return deleted, c.storeInventory(ctx, set, current, spared)
}

func (s Set) spared(ctx context.Context, unwanted []object.Ref) ([]object.Ref, error) {
	if s.Spare == nil || len(unwanted) == 0 {
		return nil, nil
	}
	return s.Spare(ctx, unwanted)
}

// member reads an object if it exists and belongs to the set.
func (c *Cluster) member(ctx context.Context, set Set, ref object.Ref) (*object.Object, error) {
	live, err := c.Get(ctx, ref)
	if live != nil && !set.owns(live) {
		c.Notice("%s is not deleted, since it does not belong to %s", ref, set.owner())
		return nil, nil
	}
	return live, err
}
