package explorer

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// mostClients bounds a list of clients. It has room for the seeds of any garden, but not for its shoots.
const mostClients = 500

var objectVerbs = []string{"get", "update", "patch", "delete"}

// audience is whose gardenlets may use the centre, however far away they are.
type audience struct {
	Verb   string
	Groups []*clientGroup
	// More counts the clients beyond mostClients, and Elsewhere those of the other graph.
	More, Elsewhere int
	Notes           []string
}

// clientGroup holds the clients that one rule allows. Each link leads to the question, and so to the path.
type clientGroup struct {
	Rule    string
	Clients []link
}

func (v *view) showAudience(ctx context.Context, set *endpoints.Set) error {
	verb := cmp.Or(v.Query.Get("may"), objectVerbs[0])
	if !slices.Contains(objectVerbs, verb) {
		return fmt.Errorf("may must be one of %s, not %q", strings.Join(objectVerbs, ", "), verb)
	}
	action := query.ActionOn(verb, *v.Centre)
	if found, err := query.NewEvaluator(set).WhoCan(ctx, action); err != nil {
		v.Problem = "Who may use it cannot be told: " + err.Error() // the drawing and the list still hold
	} else {
		v.Audience = v.audienceOf(found, action)
	}
	return nil
}

func (v *view) audienceOf(found *query.Audience, action query.Action) *audience {
	a := &audience{Verb: action.Verb, Notes: found.Sentences()}
	own := slices.DeleteFunc(slices.Clone(found.Gardenlets), func(p query.Grounds) bool {
		return p.Client.Kind != v.Serves.Kind
	})
	a.More, a.Elsewhere = max(0, len(own)-mostClients), len(found.Gardenlets)-len(own)
	rules, allowed := words.GroupBy(own[:len(own)-a.More], func(p query.Grounds) string {
		if p.Finding != nil {
			return p.Rule + ", until the hardening rule " + p.Finding.Rule + " is enforced"
		}
		return p.Rule
	})
	for _, rule := range rules {
		group := &clientGroup{Rule: rule}
		for _, p := range allowed[rule] {
			group.Clients = append(group.Clients, link{p.Client, v.questionURL(p.Client, action)})
		}
		a.Groups = append(a.Groups, group)
	}
	return a
}

func (p *graphPage) questionURL(client graph.Vertex, action query.Action) string {
	return p.url(url.Values{p.Name: {state.KeyOf(client).String()}, "verb": {action.Verb}, "resource": {action.Resource},
		"namespace": {action.Namespace}, "name": {action.Name}})
}
