package compare

import (
	"context"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/query"
)

// The sorts of cause.
const (
	Correction  = "correction"
	Hardening   = "hardening"
	Unexplained = "unexplained"
)

// Cause is why two answers differ.
type Cause struct {
	Sort string `json:"cause"`
	// Name is that of the correction or of the hardening rule.
	Name        string `json:"name,omitempty"`
	Description string `json:"description"`
}

var (
	lostLink = Cause{Correction, "graph",
		"The objects state a chain that the incumbent has lost, as Gardener's controller does when objects are " +
			"deleted or re-created. If so, these go away when it restarts."}
	olderField = Cause{Correction, "older-fields",
		"The chain uses secretRef where credentialsRef is absent, which the incumbent ignores."}
	bootstrapWindow = Cause{Correction, "bootstrap-window",
		"We open the bootstrap window at the instant of expiry; the incumbent waits for an event."}
	missingKind = Cause{Correction, "missing-kinds",
		"The garden does not serve a kind that could refer to the object, so we allow only leftovers to be deleted."}
	unexplained = Cause{Sort: Unexplained,
		Description: "No known difference accounts for these. Ask explain about each before you switch."}
)

// foundNoChain tells a refusal for lack of a path from any other, by the words that Gardener's controller uses.
func (a Answer) foundNoChain() bool {
	return !a.Allowed && strings.Contains(strings.ToLower(a.Reason), "no relationship found")
}

// causeOf blames a correction only where the incumbent's answer is the one that the known fault gives.
func (c *comparer) causeOf(ctx context.Context, d Difference) (Cause, error) {
	if d.Ours.Reason == authorizer.ReadFailed {
		return unexplained, nil
	}
	e, err := query.NewEvaluator(c.set).ExplainAuthorization(ctx, d.Question)
	if err != nil {
		return Cause{}, err
	}
	lostChain := e.Reason == authorizer.PathFound && d.Incumbent.foundNoChain() && c.incumbentAllows
	switch {
	case e.Finding != nil && (d.Incumbent.Allowed || strings.Contains(d.Incumbent.Reason, e.Finding.Message)):
		return Cause{Hardening, e.Finding.Rule, "The rule is in " + e.Finding.Mode + " mode here, unlike in the incumbent."},
			nil
	case e.Reason == authorizer.KindMissing:
		return missingKind, nil
	case lostChain:
		return causeOfLoss(e.Path), nil
	case e.Reason == authorizer.NoPath && d.Question.Verb == "delete":
		return c.causeOfDelete(ctx, e)
	}
	return unexplained, nil
}

// causeOfLoss is for a chain that the incumbent does not know.
func causeOfLoss(path []query.Hop) Cause {
	switch {
	case slices.ContainsFunc(path, func(h query.Hop) bool { return strings.HasSuffix(h.Field, ".secretRef") }):
		return olderField
	case slices.ContainsFunc(path, func(h query.Hop) bool { return !h.OpensAfter.IsZero() }):
		return bootstrapWindow
	}
	return lostLink
}

// causeOfDelete is for a delete that only the incumbent allows. It does so for an object that it knows no link of,
// and then it also refuses an update by those to whom the object belongs.
func (c *comparer) causeOfDelete(ctx context.Context, e *query.Explanation) (Cause, error) {
	update := e.Question.Action
	update.Verb = "update"
	in := query.NewEvaluator(c.set)
	a := authorizer.Seed
	if e.Authorizer == authorizer.Shoot.Name {
		a = authorizer.Shoot
	}
	owners, err := in.Grantees(ctx, a, update)
	if err != nil || len(owners) == 0 {
		return unexplained, err
	}
	if answer, err := c.askIncumbent(ctx, query.Question{Identity: query.GardenletOf(owners[0].Client),
		Action: update}); err != nil ||
		!answer.foundNoChain() {
		return unexplained, err
	}
	return causeOfLoss(in.Path(owners[0].Result)), nil
}
