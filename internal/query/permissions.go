package query

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/words"
)

// Permission is something that a row of an authorizer's table allows.
type Permission struct {
	Group    string   `json:"group"`
	Resource string   `json:"resource"`
	Verbs    []string `json:"verbs"`
	// Reason is the code of the requests that it allows.
	Reason      string `json:"reason"`
	Description string `json:"description"`
}

// BlanketPermission names the resources that share a permission.
type BlanketPermission struct {
	Description string
	Resources   []string
}

// Blanket groups the permissions that need no path.
func (r *Reach) Blanket() (blanket []BlanketPermission) {
	descriptions, groups := words.GroupBy(r.Permissions, func(p Permission) string { return p.Description })
	for _, description := range descriptions {
		resources, _ := words.GroupBy(groups[description], func(p Permission) string { return p.Resource })
		blanket = append(blanket, BlanketPermission{description, resources})
	}
	return blanket
}

// permissions words what a row allows a client.
func (ev *Evaluator) permissions(ctx context.Context, row *authorizer.Row, client gardener.Client,
	user string) []Permission {
	var permissions []Permission
	enforces := func(rule hardening.Rule) bool { return ev.Hardening().ModeFor(rule, user) == hardening.Enforce }
	add := func(verbs []string, reason, description string) {
		if len(verbs) > 0 && row.Covers(client.Role) {
			permissions = append(permissions, Permission{row.Resource.Group, row.Resource.Plural, verbs, reason, description})
		}
	}
	for _, special := range row.Specials {
		if special.Verbs == nil {
			special.Verbs = Verbs
		}
		add(special.Verbs, authorizer.SpecialCase, special.Description.For(client))
	}
	where := words.OrElse(row.Namespace.For(client), " in ", "")
	always := slices.DeleteFunc(slices.Clone(row.Always), func(verb string) bool { return verb == "create" })
	if len(always) < len(row.Always) {
		add([]string{"create"}, authorizer.AlwaysAllowed, "create of any"+where+", where the admission endpoints agree")
	}
	add(always, authorizer.AlwaysAllowed, strings.Join(always, ", ")+" of any"+where)
	if row.Only != nil {
		where += " (" + row.Only.Description + ")"
	}
	add(row.Path, authorizer.PathFound, strings.Join(row.Path, ", ")+" of a named one"+where+
		" from which a path leads to the client"+words.OrElse(strings.Join(row.Subresources, ", "), ", also of its ", ""))
	switch supported, err := ev.Live.SelectorsSupported(ctx); {
	case row.Selector == nil:
	case err == nil && !supported:
		add(listing, authorizer.SelectorsUnsupported,
			"list, watch of all"+where+": this API server tells authorizers no selectors")
	case enforces(hardening.PinnedSelectors):
		add(listing, authorizer.SelectorMet, "list, watch with "+describeSelector(row.Selector, client)+where)
	default:
		add(listing, authorizer.SelectorMet, "list, watch with any selector that admits "+row.Selector.Text().For(client)+
			where+", other tenants' objects included, until pinned-selectors is enforced")
	}
	switch remove := []string{"delete"}; {
	case !slices.Contains(row.Path, "delete"):
	case enforces(hardening.RelatedDeletes) || !ev.Garden.Complete():
		add(remove, authorizer.UnreferencedDelete,
			"delete of an unreferenced one, if it is the client's own leftover or does not exist")
	default:
		add(remove, authorizer.UnreferencedDelete,
			"delete of any unreferenced one, other tenants' included, until related-deletes is enforced")
	}
	return permissions
}

func describeSelector(selector *authorizer.Selector, client gardener.Client) string {
	if selector.OnLabels {
		return "the label selector " + selector.Text().For(client)
	}
	return "the field selector " + selector.Text().For(client)
}

// describeRule words the permission that allowed a request. For a refusal it words those for the verb, or else all.
func (ev *Evaluator) describeRule(ctx context.Context, result authorizer.Result, q Question) string {
	who := fmt.Sprintf("a %s's %s", result.Authorizer.Name, result.Client.Role)
	switch {
	case result.Reason == authorizer.NotAClient:
		return "the authorizers answer only for gardenlets, their extensions and gardenadm"
	case result.Reason == authorizer.NoRule:
		return "no rule lets " + who + " use " + gardener.ResourceName(q.Group, q.Resource, "")
	case result.Row == nil:
		return "none is asked, because " + result.Message
	}
	var decisive, forVerb, all []string
	for _, p := range ev.permissions(ctx, result.Row, result.Client, q.User) {
		if all = append(all, p.Description); slices.Contains(p.Verbs, q.Verb) {
			forVerb = append(forVerb, p.Description)
		}
		if p.Reason == result.Reason && slices.Contains(p.Verbs, q.Verb) {
			decisive = append(decisive, p.Description)
		}
	}
	if result.Special != nil {
		decisive = []string{result.Special.Description.For(result.Client)}
	}
	return who + " is allowed, on " + q.Resource + ": " +
		cmp.Or(strings.Join(decisive, "; "), strings.Join(forVerb, "; "), strings.Join(all, "; "))
}

// Unenforced is a hardening rule that only audits, for everyone or for the users of ExceptFor.
type Unenforced struct {
	Rule       string   `json:"rule"`
	LeavesOpen string   `json:"leavesOpen"`
	ExceptFor  []string `json:"exceptFor,omitempty"`
}

// unenforced names every exception: a gardenlet can make a ServiceAccount that matches one.
func (ev *Evaluator) unenforced() (rules []Unenforced) {
	settings := ev.Hardening()
	for _, rule := range hardening.Rules {
		open := Unenforced{Rule: string(rule.Name), LeavesOpen: rule.Prevents}
		enforced := settings.ModeOf(rule.Name) == hardening.Enforce
		for _, exception := range settings.Exceptions {
			if enforced && exception.Rule == rule.Name {
				open.ExceptFor = append(open.ExceptFor, exception.User)
			}
		}
		if !enforced || open.ExceptFor != nil {
			rules = append(rules, open)
		}
	}
	if len(rules) > 0 {
		ev.caveat("Not all hardening rules are enforced, so a client can get more than is listed here.")
	}
	if ev.hasOnlyTheGuard() {
		ev.caveat("Only the guard runs here, so a client can also list every tenant's Shoots.")
	}
	ev.caveat("This rests on the write policy. The command status tells whether that is in force.")
	return rules
}
