package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/garden-admission/internal/install/object"
)

// ownerAnnotation marks the members of a set. Only an object that carries it is ever deleted.
const ownerAnnotation = "garden-installer/set"

// Set is what one component owns on one cluster.
type Set struct {
	// Namespace and Name identify the set. Its inventory is in that namespace, unless Home names another.
	Namespace, Name, Home string
	// Peer is the UID of the other cluster, if the installation has two.
	Peer string
	// Objects are applied in this order and deleted in reverse, unless DeleteInOrder is set.
	Objects       []*object.Object
	DeleteInOrder bool
	// Timeout limits each wait. The default is two minutes.
	Timeout time.Duration
	// Preserve copies into wanted what a controller has set in live and an apply must not undo.
	Preserve func(live, wanted *object.Object)
	// Spare returns the unwanted members that must not be deleted yet.
	Spare func(ctx context.Context, unwanted []object.Ref) ([]object.Ref, error)
	// Generated recognises objects that the set's own pods create. They do not stop their namespace from being deleted.
	Generated func(*object.Object) bool
	// Guard runs between the read of an object and its write. The write fails if the object has changed since the read,
	// so Guard sees everything that another run did before it last wrote the object.
	Guard func(ctx context.Context) error
}

func (s Set) owner() string { return s.Namespace + "/" + s.Name }

// With is the same set with other objects.
func (s Set) With(objects ...*object.Object) Set {
	s.Objects = objects
	return s
}

// Owned copies o and marks it as a member.
func (s Set) Owned(o *object.Object) *object.Object {
	o = o.DeepCopy()
	o.SetAnnotations(object.Merge(o.GetAnnotations(), object.Labels{ownerAnnotation: s.owner()}))
	return o
}

func (s Set) owns(live *object.Object) bool {
	return live.GetAnnotations()[ownerAnnotation] == s.owner()
}

// Apply creates or updates the set's objects and deletes nothing. An object that is invalid or someone else's
// stops it before it has written any.
func (c *Cluster) Apply(ctx context.Context, set Set) error {
	set = c.supported(set)
	current, err := c.loadInventory(ctx, set)
	if err != nil {
		return err
	}
	var changes []change
	for _, wanted := range set.Objects {
		planned, err := c.plan(ctx, &set, wanted)
		if err == nil && planned.needed() {
			changes = append(changes, planned)
		}
		if err := c.Refuse(err); err != nil {
			return err
		}
	}
	listed := slices.Concat(current.members, without(object.Refs(set.Objects), current.members))
	if err := c.storeInventory(ctx, set, current, listed); err != nil {
		return err
	}
	c.Progress("%s: %d to change, %d unchanged", set.Name, len(changes), len(set.Objects)-len(changes))
	for _, planned := range changes {
		if err := c.execute(ctx, &set, planned); err != nil {
			return err
		}
	}
	return nil
}

// Deploy applies the set and prunes it.
func (c *Cluster) Deploy(ctx context.Context, set Set) error {
	if err := c.Apply(ctx, set); err != nil {
		return err
	}
	return c.Prune(ctx, set, set)
}

// WaitAndPrune waits until users is healthy, and then deletes the configuration in set that only its old pods mounted.
func (c *Cluster) WaitAndPrune(ctx context.Context, set, users Set) error {
	if err := c.WaitHealthy(ctx, users); err != nil {
		return err
	}
	return c.Prune(ctx, set, users)
}

// claim returns wanted as the set applies it, or an error if the live object is not the set's to change.
func (c *Cluster) claim(set *Set, live, wanted *object.Object) (*object.Object, error) {
	if set == nil {
		return wanted.DeepCopy(), nil
	}
	if live == nil {
		return set.Owned(wanted), nil
	}
	ref := object.RefOf(wanted)
	switch owner := live.GetAnnotations()[ownerAnnotation]; {
	case owner == set.owner():
	case owner != "":
		return nil, fmt.Errorf("%s in the %s cluster belongs to %s, not %s; destroy that installation first", ref, c.Name,
			owner, set.owner())
	case c.Adopt:
	case ref.Kind == "Namespace":
		// It gets its labels but stays the operator's, with whatever else it holds.
		return wanted.DeepCopy(), nil
	default:
		return nil, fmt.Errorf(
			"%s exists in the %s cluster and was not made by the installer; delete it, or take it over with --adopt", ref,
			c.Name)
	}
	wanted = set.Owned(wanted)
	if set.Preserve != nil {
		set.Preserve(live, wanted)
	}
	return wanted, nil
}
