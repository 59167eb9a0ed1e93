package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"example.com/garden-admission/internal/install/object"
)

const (
	defaultTimeout = 2 * time.Minute
	pollInterval   = 500 * time.Millisecond
)

// check says why an object is not yet in the awaited state, or "" if it is. live is nil if there is no such object.
type check func(ctx context.Context, live *object.Object) (obstacle string, err error)

// WaitHealthy waits for the set's objects and rollouts, except those annotated with object.SkipHealthCheck.
func (c *Cluster) WaitHealthy(ctx context.Context, set Set) error {
	return c.await(ctx, set, "healthy", healthChecked(c.supported(set)), c.rolledOut(set))
}

// WaitGone waits for the objects that Destroy has returned.
func (c *Cluster) WaitGone(ctx context.Context, deleted Set) error {
	return c.await(ctx, deleted, "gone", object.Refs(deleted.Objects), gone)
}

// RolledOut tells whether all pods run what the set has applied. It waits for that if Wait is set.
func (c *Cluster) RolledOut(ctx context.Context, set Set) (bool, error) {
	refs := deployments(set)
	if c.Wait {
		err := c.await(ctx, set, "rolled out", refs, c.rolledOut(set))
		return err == nil, err
	}
	if c.Diff && slices.ContainsFunc(refs, func(ref object.Ref) bool { return c.changed[ref.ID()] }) {
		return false, nil
	}
	obstacles, _, err := c.inspect(ctx, refs, c.rolledOut(set))
	return err == nil && len(obstacles) == 0, err
}

func (c *Cluster) await(ctx context.Context, set Set, state string, refs []object.Ref, reached check) error {
	if !c.Wait || len(refs) == 0 {
		return nil
	}
	limit := cmp.Or(c.Timeout, set.Timeout, defaultTimeout)
	deadline, announced := time.Now().Add(limit), false
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		// A failed read counts as an obstacle, since the API server may be back before the deadline.
		obstacles, pending, err := c.inspect(ctx, refs, reached)
		switch {
		case errors.Is(err, ErrConcurrent):
			return false, err
		case len(pending) == 0:
			c.Progress("%s: %s", set.Name, state)
		case time.Now().After(deadline):
			return false, fmt.Errorf("%s is not %s after %s:\n  %s", set.Name, state, limit, strings.Join(obstacles, "\n  "))
		case !announced:
			c.Progress("%s: waiting up to %s for %s", set.Name, limit, obstacles[0])
		}
		refs, announced = pending, true
		return len(pending) == 0, nil
	})
}

// inspect returns the objects that fail the check, each with its obstacle. It stops at a read that fails, and
// counts the rest as pending.
func (c *Cluster) inspect(ctx context.Context, refs []object.Ref, reached check) (obstacles []string,
	pending []object.Ref, err error) {
	for i, ref := range refs {
		live, err := c.Get(ctx, ref)
		var obstacle string
		if err == nil {
			obstacle, err = reached(ctx, live)
		}
		if err != nil {
			return append(obstacles, err.Error()), append(pending, refs[i:]...), err
		}
		if obstacle != "" {
			obstacles, pending = append(obstacles, ref.String()+": "+obstacle), append(pending, ref)
		}
	}
	return obstacles, pending, nil
}

func healthChecked(set Set) []object.Ref {
	return object.Refs(slices.DeleteFunc(slices.Clone(set.Objects), func(o *object.Object) bool {
		return o.GetAnnotations()[object.SkipHealthCheck] == "true"
	}))
}

func deployments(set Set) []object.Ref {
	return slices.DeleteFunc(healthChecked(set), func(ref object.Ref) bool { return ref.Kind != "Deployment" })
}
