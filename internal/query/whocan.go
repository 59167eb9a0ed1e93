package query

import (
	"context"
	"maps"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Audience is the clients that may do something.
type Audience struct {
	Omissions
	Question Action `json:"question"`
	// Seeds and Shoots are sorted names. Gardenlets has the same, seeds first, with their reasons.
	Seeds      []string    `json:"seeds"`
	Shoots     []string    `json:"shoots"`
	Gardenlets []Grounds   `json:"gardenlets"`
	Extensions []Extension `json:"extensions"`
	Hints      []string    `json:"hints"`

	// One walk gives every client's path: a search for each would visit a CloudProfile's 10,000 Shoots 10,000 times.
	walks map[*authorizer.Authorizer]graph.Tree
}

// Extension says why an extension may. A User that ends in * stands for any extension of the client.
type Extension struct {
	User string `json:"user"`
	Grounds
}

// AllowedClient is a gardenlet that is allowed something, or only has to name the object for that.
type AllowedClient struct {
	Gardenlet gardener.Client
	verdict
}

// AllowedClients asks for the gardenlet of each of the authorizers' clients.
func (ev *Evaluator) AllowedClients(ctx context.Context, action Action,
	authorizers ...*authorizer.Authorizer) (found []AllowedClient, _ error) {
	for _, client := range ev.Clients(authorizers...) {
		v, err := ev.judge(ctx, Question{IdentityOf(client), action}, ev.hasAgents(client))
		if err != nil {
			return nil, err
		}
		if v.allowed() || v.isGranted {
			found = append(found, AllowedClient{client, v})
		}
	}
	return found, nil
}

// hasAgents is false for a Shoot that runs on a seed, which has no gardenlet or extension of its own.
func (ev *Evaluator) hasAgents(client gardener.Client) bool {
	shoot := new(ev.Garden.View()).Shoot(client.Key)
	return shoot == nil || shoot.SeedName == ""
}

func clientNames(allowed []AllowedClient) (seeds, shoots []string) {
	names := map[*gardener.Resource][]string{}
	for _, a := range allowed {
		names[a.Gardenlet.Kind] = append(names[a.Gardenlet.Kind], a.Gardenlet.String())
	}
	return names[gardener.Seeds], slices.Sorted(slices.Values(names[gardener.Shoots]))
}

// WhoCan asks for the gardenlet of every Seed and Shoot that exists, or that some object names.
func (ev *Evaluator) WhoCan(ctx context.Context, action Action) (*Audience, error) {
	ev.consult(gardener.Seeds, gardener.Shoots)
	allowed, err := ev.AllowedClients(ctx, action, authorizer.Seed, authorizer.Shoot)
	if err != nil {
		return nil, err
	}
	a := &Audience{Question: action, walks: map[*authorizer.Authorizer]graph.Tree{}}
	a.Seeds, a.Shoots = clientNames(allowed)
	if object := action.object(); object.Kind != "" {
		for _, e := range endpoints.Authorizations {
			a.walks[e.Authorizer], _ = ev.walkFrom(object, e.Authorizer)
		}
	}
	if doubt := ev.Doubt(ctx, Question{Action: action}); doubt != nil {
		a.Hints = append(a.Hints, doubt.Error())
	}
	for _, g := range allowed {
		a.Gardenlets = append(a.Gardenlets, ev.groundsIn(ctx, a, IdentityOf(g.Gardenlet), g.verdict))
	}
	a.Omissions = ev.omissions()
	return a, nil
}

func (ev *Evaluator) groundsIn(ctx context.Context, a *Audience, who Identity, v verdict) Grounds {
	p := ev.grounds(ctx, v, Question{who, a.Question})
	if v.isGranted {
		p.Reason, p.Rule = Granted, grantedRule
	} else if p.Reason == authorizer.PathFound {
		p.Path = a.walks[v.Authorizer].PathTo(p.Client)
		if slices.ContainsFunc(p.Path, func(h graph.Hop) bool { return h.Guard != "" }) {
			p.Path = ev.Path(v.Result) // which prefers a longer, trusted one
		}
	}
	return p
}

// AddExtensions asks for each extension's ServiceAccount. For a client of which none is known it asks for any.
func (ev *Evaluator) AddExtensions(ctx context.Context, a *Audience) error {
	users, err := ev.Extensions(ctx)
	if err != nil {
		ev.caveat("RBAC that names a single extension is left out: " + err.Error())
	}
	for _, client := range ev.Clients(authorizer.Seed, authorizer.Shoot) {
		if len(users[state.ClientVertex(client)]) == 0 && ev.hasAgents(client) {
			users[state.ClientVertex(client)] = []string{client.As(gardener.Extension).User() + "*"}
		}
	}
	for _, client := range slices.SortedFunc(maps.Keys(users), graph.Compare) {
		for _, user := range users[client] {
			who := UsualIdentity(strings.Replace(user, "*", "any", 1))
			v, err := ev.judge(ctx, Question{who, a.Question}, true)
			if err != nil {
				return err
			}
			if (v.allowed() || v.isGranted) && v.Reason != authorizer.NotAClient {
				a.Extensions = append(a.Extensions, Extension{user, ev.groundsIn(ctx, a, who, v)})
			}
		}
	}
	missing := a.MissingKinds // manifests need no ServiceAccounts for this
	a.Omissions = ev.omissions()
	a.MissingKinds = missing
	return nil
}

// Extensions lists the users of the extensions' ServiceAccounts, by their Seed or Shoot.
func (ev *Evaluator) Extensions(ctx context.Context) (map[graph.Vertex][]string, error) {
	accounts, err := ev.List(ctx, gardener.ServiceAccounts, state.Query{})
	users := map[graph.Vertex][]string{}
	for _, account := range accounts {
		who := UsualIdentity(gardener.ServiceAccountPrefix + account.Namespace + ":" + account.Name)
		if client, isClient := gardener.AnyClient(who.User, who.Groups); isClient {
			users[state.ClientVertex(client)] = append(users[state.ClientVertex(client)], who.User)
		}
	}
	return users, err
}
