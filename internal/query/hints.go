package query

import (
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// hints say what to look at next. The explorer shows them too, so they name no flags.
func (ev *Evaluator) hints(e *Explanation, v verdict) (hints []string) {
	add := func(format string, values ...any) { hints = append(hints, fmt.Sprintf(format, values...)) }
	switch usual := UsualIdentity(e.Question.User); {
	case e.Reason == ByRBAC:
		add("The authorizers alone would not allow this (%s).", v.Reason)
	case e.Authorizer == "" && IsClient(usual):
		add("This user is a client only as a member of %s.", strings.Join(usual.Groups[:len(usual.Groups)-1], " and "))
	case e.Authorizer == "":
		add("RBAC alone decides for this user: ask kubectl auth can-i.")
	case v.authorized() && !e.Allowed:
		add("The authorizer sees only the verb and the name, and lets it pass. RBAC cannot overrule admission.")
	case e.Finding != nil && e.Allowed:
		add("The hardening rule %s will refuse this once it is enforced.", e.Finding.Rule)
	case e.Finding != nil:
		add("Gardener's controller allows this, but no genuine gardenlet asks for it. The rule %s prevents: %s.",
			e.Finding.Rule, hardening.Rule(e.Finding.Rule).Prevents())
	case e.Reason == authorizer.Quarantined:
		namespace, label := v.Client.Quarantine()
		add("The client is in quarantine until the label %s is removed from the Namespace %s.", label, namespace)
	case v.isGranted:
		add("This holds only for now: %s.", grantedRule)
	case e.Reason == authorizer.NoPath:
		hints = append(hints, ev.pathHints(e)...)
	case e.Reason == authorizer.SelectorMissing:
		add("The client must send %s. A forbidden message shows no selectors, so ask again with the client's.",
			describeSelector(v.Row.Selector, v.Client))
	case e.Reason == authorizer.NameMissing:
		add("Ask again with the name of one object.")
	case e.Reason == authorizer.KindMissing:
		add("The garden does not serve every kind that can refer to an object, so only leftovers may be deleted.")
	case !e.Allowed:
		add("No object in the garden changes this. If the client needs it, allow it by RBAC.")
	}
	for _, exception := range ev.Hardening().Exceptions {
		if e.Reason == endpoints.HardeningPrefix+string(exception.Rule) {
			add("The rule's exception for %s does not match this user. An extension's account ends in a random suffix, "+
				"for which a pattern needs a *.", exception.User)
		}
	}
	return hints
}

func (ev *Evaluator) pathHints(e *Explanation) (hints []string) {
	for _, end := range e.Ends {
		var hint string
		switch last := len(end.Path) - 1; {
		case end.Why == WindowClosed:
			hint = fmt.Sprintf("The bootstrap window opens when the Seed's client certificate expires, "+
				"or when %s has the annotation gardener.cloud/operation=renew-kubeconfig.", Describe(end.Path[last].Owner))
		case end.Why == OtherClient && last >= 0 && end.Path[last].Owner == end.At:
			hint = fmt.Sprintf("If %s should use it too, look at its %s.", Describe(e.Client), end.Path[last].Field)
		case end.Why == OtherClient && last >= 0:
			hint = fmt.Sprintf("If it should lead to %s, look at %s of %s.", Describe(e.Client), end.Path[last].Field,
				Describe(end.Path[last].Owner))
		case end.Why == OtherClient:
			hint = fmt.Sprintf("A client reaches only its own %s and those that run on it.", end.At.Kind)
		case end.At.Kind == gardener.Shoots.Kind && ev.Garden.SeedGraph.Exists(end.At, ev.now):
			hint = Describe(end.At) + " has no spec.seedName: it is not scheduled yet, is self-hosted, or is gone."
		default:
			hint = deadEndHint(end.At)
		}
		if !slices.Contains(hints, hint) && len(hints) < 3 {
			hints = append(hints, hint)
		}
	}
	return hints
}

func deadEndHint(at graph.Vertex) string {
	var kinds []string
	for _, resource := range state.KindsReferringTo(at) {
		kinds = append(kinds, resource.Kind)
	}
	return "Look at the objects that could refer to " + Describe(at) + ": " + strings.Join(kinds, ", ") + "."
}

// Describe gives Kind namespace/name.
func Describe(v graph.Vertex) string { return v.Kind + " " + state.KeyOf(v).String() }
