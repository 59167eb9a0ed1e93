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
	if found, err := query.WhoCan(ctx, set, action); err != nil {
		v.Problem = "Who may use it cannot be told: " + err.Error() // the drawing and the list still hold
	} else {
		v.Audience = v.audienceOf(found, action)
	}
	return nil
}

func (v *view) audienceOf(found *query.Audience, action query.Action) *audience {
	a := &audience{Verb: action.Verb, Notes: found.Sentences()}
	listed := 0
	for _, p := range found.Gardenlets {
		if p.Client.Kind != v.Serves.Kind {
			a.Elsewhere++
		} else if listed++; listed > mostClients {
			a.More++
		} else {
			a.add(p, link{p.Client, v.questionURL(p.Client, action)})
		}
	}
	return a
}

func (a *audience) add(p query.Permission, client link) {
	rule := p.Rule
	if p.Finding != nil {
		rule += ", until the hardening rule " + p.Finding.Rule + " is enforced"
	}
	i := slices.IndexFunc(a.Groups, func(g *clientGroup) bool { return g.Rule == rule })
	if i < 0 {
		i, a.Groups = len(a.Groups), append(a.Groups, &clientGroup{Rule: rule})
	}
	a.Groups[i].Clients = append(a.Groups[i].Clients, client)
}

func (p *graphPage) questionURL(client graph.Vertex, action query.Action) string {
	return p.url(url.Values{p.Name: {query.KeyOf(client).String()}, "verb": {action.Verb}, "resource": {action.Resource},
		"namespace": {action.Namespace}, "name": {action.Name}})
}
