package compare

import (
	"context"
	"strings"

	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/protocol/authorization"
	"example.com/garden-admission/internal/query"
)

// followsSuchPaths looks at no more objects than mostCandidates, and asks the garden about no more than mostProbes.
const (
	mostCandidates = 500
	mostProbes     = 10
)

var undecided = difference.Cause{Sort: difference.Unexplained, Name: "error",
	Description: "One side could not decide, even when asked again. That is no agreement."}

func (c *comparer) causeOf(ctx context.Context, a *answered) (difference.Cause, error) {
	switch ours := a.ours; {
	case a.theirs.Failed || ours.Outcome == authorization.Failed:
		return undecided, nil
	case ours.Reason == authorizer.NoPath && a.Verb == "delete":
		return c.causeOfDelete(ctx, a.question)
	case ours.Finding != nil && ours.Outcome == authorization.Allowed && a.Subresource != "metadata":
		return c.causeOfAudited(ctx, a)
	}
	follows, err := c.followsSuchPaths(ctx, a)
	return difference.OfAuthorization(c.set, a.Request(), a.ours, follows), err
}

// causeOfAudited is for a request that the garden refuses, and that we allow with a finding of a rule in audit mode.
// That rule is taken as the cause, unless the two sides also differ on a plain get of the object.
func (c *comparer) causeOfAudited(ctx context.Context, a *answered) (_ difference.Cause, err error) {
	if a.ours.Reason == authorizer.PathFound && a.Verb != "get" {
		read := &answered{question: a.question}
		read.Verb, read.Subresource, read.permission.verb, read.permission.subresource = "get", "", "get", ""
		read.ours = c.sampler.Decide(ctx, read.Question)
		if read.theirs, err = c.askGarden(ctx, read.Question); err != nil {
			return difference.Unknown, err
		} else if read.differs() {
			return c.causeOf(ctx, read)
		}
	}
	return difference.OfRule(string(a.ours.Finding.Rule)), nil
}

// pathShape is a permission, and the kinds and fields along a path.
type pathShape struct {
	permission
	edges string
}

func (c *comparer) shapeOf(p permission, result authorizer.Result) pathShape {
	var edges []string
	for _, hop := range c.sampler.Path(result) {
		field, _, _ := strings.Cut(hop.Field, "[")
		edges = append(edges, hop.From.Kind, field, hop.To.Kind)
	}
	return pathShape{p, strings.Join(edges, " ")}
}

// followsSuchPaths reports whether the garden allows the same on another object, with a path of the same shape.
// If so, Gardener's controller has the rule, and has only lost an edge of this object.
func (c *comparer) followsSuchPaths(ctx context.Context, a *answered) (bool, error) {
	if a.ours.Reason != authorizer.PathFound || a.Subresource == "metadata" {
		return false, nil
	}
	shape := c.shapeOf(a.permission, a.ours)
	follows, known := c.followed[shape]
	candidates, probes := c.sampler.own[a.permission.authorizer][a.permission.GroupResource], 0
	for _, candidate := range candidates[:min(len(candidates), mostCandidates)] {
		if known || follows || probes == mostProbes {
			break
		}
		q := c.sampler.question(a.permission, candidate)
		if ours := c.sampler.Decide(ctx, q.Question); ours.Reason == authorizer.PathFound &&
			c.shapeOf(a.permission, ours) == shape {
			theirs, err := c.askGarden(ctx, q.Question)
			if err != nil {
				return false, err
			}
			follows, probes = theirs.Allowed && !theirs.isByRBAC(), probes+1
		}
	}
	c.followed[shape] = follows
	return follows, nil
}

// causeOfDelete is for a delete that only the garden allows. Gardener's controller lets any client delete an object
// whose edges it has lost. In that case it also refuses the object's owner, so we ask as the owner.
func (c *comparer) causeOfDelete(ctx context.Context, q question) (difference.Cause, error) {
	q.permission.role = gardener.Gardenlet
	for _, verb := range []string{"get", "patch"} { // some kinds may be read by anyone
		q.Verb, q.permission.verb = verb, verb
		owners, err := c.sampler.AllowedClients(ctx, q.Action, q.permission.authorizer)
		if err != nil {
			return difference.Unknown, err
		}
		if len(owners) == 0 || owners[0].Reason != authorizer.PathFound {
			continue
		}
		q.Identity = query.IdentityOf(owners[0].Gardenlet)
		owner := &answered{question: q, ours: owners[0].Result}
		if owner.theirs, err = c.askGarden(ctx, q.Question); err != nil || !owner.differs() {
			return difference.Unknown, err
		}
		return c.causeOf(ctx, owner)
	}
	return difference.Unknown, nil
}
