package query

import (
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// hints say what to look at next, the likeliest mistakes first.
func (ev *Evaluator) hints(e *Explanation, result authorizer.Result) []string {
	hints := []string{}
	add := func(format string, values ...any) { hints = append(hints, fmt.Sprintf(format, values...)) }
	q := e.Question
	if e.Authorizer == "" {
		usual := UsualIdentity(q.User)
		if len(ev.rolesOf(usual)) > 0 {
			add("This user is a client only in its groups: add --as-group %s.", strings.Join(usual.Groups[:len(usual.Groups)-1],
				" --as-group "))
		} else {
			add("RBAC alone decides for this user: ask kubectl auth can-i.")
		}
		return hints
	}
	if note := ev.unknownClient(result.Authorizer, e.Client); note != "" {
		add("%s", note)
	}
	hints = append(hints, scopeHints(q.Action)...)
	switch {
	case e.Finding != nil && e.Allowed:
		add("The hardening rule %s will refuse this once it is enforced.", e.Finding.Rule)
	case e.Finding != nil:
		add("Gardener's own controller allows this. To allow it here, set hardening.rules.%s to audit in the configuration.",
			e.Finding.Rule)
	case e.Reason == authorizer.NoPath:
		hints = append(hints, ev.pathHints(e, result.Authorizer)...)
	case e.Reason == authorizer.SelectorMissing:
		add("The client must send %s. A log line shows no selectors, so give them as flags.",
			describeSelector(result.Row.Selector, result.Client))
	case e.Reason == authorizer.NameMissing:
		add("Ask again with the name of one object.")
	case e.Reason == authorizer.KindMissing:
		add("The garden does not serve every kind that can refer to an object, so only leftovers may be deleted.")
	case !e.Allowed:
		add("No object in the garden changes this. If the client needs it, grant it by RBAC.")
	}
	return hints
}

// unknownClient words that no object names a Seed or Shoot. It is empty if one does.
func (ev *Evaluator) unknownClient(a *authorizer.Authorizer, client graph.Vertex) string {
	if a.Graph(ev.Garden).Exists(client, ev.now) {
		return ""
	}
	name := KeyOf(client).String()
	return fmt.Sprintf("The garden has no %s %q%s", client.Kind, name,
		words.OrElse(spelling.Suggest(name, names(ev.Clients(a))), "",
			"."))
}

func scopeHints(action Action) []string {
	switch resource := gardener.ByPlural(action.Group, action.Resource); {
	case resource == nil, resource == gardener.Namespaces:
	case resource.Namespaced && action.Namespace == "" && action.Name != "":
		return []string{"The question names no namespace, but every " + resource.Kind + " is in one: add -n."}
	case !resource.Namespaced && action.Namespace != "":
		return []string{"The question names a namespace, but no " + resource.Kind + " is in one: drop -n."}
	}
	return nil
}

func (ev *Evaluator) pathHints(e *Explanation, a *authorizer.Authorizer) []string {
	hints := ev.nameHints(e.Object, a.Graph(ev.Garden))
	for _, end := range e.Ends {
		var hint string
		switch last := len(end.Path) - 1; {
		case end.Why == WindowClosed:
			hint = fmt.Sprintf("The bootstrap window opens when the Seed's client certificate expires, "+
				"or when %s has the annotation gardener.cloud/operation=renew-kubeconfig.", Describe(end.Path[last].StatedBy))
		case end.Why == OtherClient && last >= 0 && end.Path[last].StatedBy == end.At:
			hint = fmt.Sprintf("If %s should use it too, look at its %s.", Describe(e.Client), end.Path[last].Field)
		case end.Why == OtherClient && last >= 0:
			hint = fmt.Sprintf("If it should lead to %s, look at %s of %s.", Describe(e.Client), end.Path[last].Field,
				Describe(end.Path[last].StatedBy))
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
	for _, resource := range state.StatedBy(at) {
		kinds = append(kinds, resource.Kind)
	}
	return "Look at the objects that could refer to " + Describe(at) + ": " + strings.Join(kinds, ", ") + "."
}

// nameHints look for the object that was meant, if nothing names this one.
func (ev *Evaluator) nameHints(object graph.Vertex, g *graph.Graph) []string {
	if g.Exists(object, ev.now) {
		return nil
	}
	var neighbours []string
	for _, v := range g.Vertices(ev.now, func(v graph.Vertex) bool {
		return v.Kind == object.Kind && (v.Namespace == object.Namespace) != (v.Name == object.Name)
	}) {
		if v.Name == object.Name {
			return []string{"The namespace may be misspelt: there is a " + Describe(v) + "."}
		}
		neighbours = append(neighbours, v.Name)
	}
	if suggestion := spelling.Suggest(object.Name, neighbours); suggestion != "" {
		return []string{"The name may be misspelt" + suggestion}
	}
	return nil
}

// Describe gives Kind namespace/name.
func Describe(v graph.Vertex) string { return v.Kind + " " + KeyOf(v).String() }
