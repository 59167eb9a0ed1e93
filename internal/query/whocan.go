package query

import (
	"cmp"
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
	walks map[*authorizer.Authorizer]*walk
}

// Extension says why an extension may. A User that ends in * stands for any extension of the client.
type Extension struct {
	User string `json:"user"`
	Grounds
}

// AllowedClient is a Seed or Shoot whose gardenlet is allowed something, or only has to name the object for that.
type AllowedClient struct {
	Client graph.Vertex
	verdict
}

// AllowedClients asks for the gardenlet of each of an authorizer's clients.
func (ev *Evaluator) AllowedClients(ctx context.Context, a *authorizer.Authorizer,
	action Action) ([]AllowedClient, error) {
	var found []AllowedClient
	for _, client := range ev.Clients(a) {
		v, err := ev.judge(ctx, Question{GardenletOf(client), action}, ev.hasAgents(client))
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
func (ev *Evaluator) hasAgents(client graph.Vertex) bool {
	view := ev.Garden.View()
	shoot := view.Shoot(state.KeyOf(client))
	return shoot == nil || shoot.SeedName == ""
}

func clientNames(allowed []AllowedClient) []string {
	clients := make([]graph.Vertex, len(allowed))
	for i, g := range allowed {
		clients[i] = g.Client
	}
	return names(clients)
}

// WhoCan asks for the gardenlet of every Seed and Shoot that exists, or that some object names.
func (ev *Evaluator) WhoCan(ctx context.Context, action Action) (*Audience, error) {
	ev.consult(gardener.Seeds, gardener.Shoots)
	seeds, seedErr := ev.AllowedClients(ctx, authorizer.Seed, action)
	shoots, shootErr := ev.AllowedClients(ctx, authorizer.Shoot, action)
	if err := cmp.Or(seedErr, shootErr); err != nil {
		return nil, err
	}
	a := &Audience{Question: action, Seeds: clientNames(seeds), Shoots: clientNames(shoots), Gardenlets: []Grounds{},
		Extensions: []Extension{}, Hints: []string{}, walks: map[*authorizer.Authorizer]*walk{}}
	if object := action.object(); object.Kind != "" {
		for _, e := range endpoints.Authorizations {
			a.walks[e.Authorizer] = ev.walkFrom(object, e.Authorizer)
		}
	}
	if doubt := ev.Doubt(ctx, Question{Action: action}); doubt != nil {
		a.Hints = append(a.Hints, doubt.Error())
	}
	for _, g := range slices.Concat(seeds, shoots) {
		a.Gardenlets = append(a.Gardenlets, ev.groundsIn(ctx, a, GardenletOf(g.Client), g.verdict))
	}
	a.Omissions = ev.omissions()
	return a, nil
}

func (ev *Evaluator) groundsIn(ctx context.Context, a *Audience, who Identity, v verdict) Grounds {
	p := ev.grounds(ctx, v, Question{who, a.Question})
	if v.isGranted {
		p.Reason, p.Rule = Granted, grantedRule
	} else if p.Reason == authorizer.PathFound {
		p.Path = hopsOf(a.walks[v.Authorizer].pathTo(p.Client))
		if slices.ContainsFunc(p.Path, func(h Hop) bool { return h.Guard != "" }) {
			p.Path = ev.Path(v.Result) // which prefers a longer, trusted one
		}
	}
	return p
}

// AddExtensions asks for each extension's ServiceAccount. For a client of which none is known it asks for any.
func (ev *Evaluator) AddExtensions(ctx context.Context, a *Audience) error {
	accounts, err := ev.List(ctx, gardener.ServiceAccounts, state.Query{})
	if err != nil {
		ev.caveat("RBAC that names a single extension is left out: " + err.Error())
	}
	users := map[graph.Vertex][]string{}
	for _, account := range accounts {
		user := gardener.ServiceAccountPrefix + account.Namespace + ":" + account.Name
		if roles := ev.rolesOf(UsualIdentity(user)); len(roles) > 0 {
			users[roles[0].target()] = append(users[roles[0].target()], user)
		}
	}
	for _, client := range slices.Concat(ev.Clients(authorizer.Seed), ev.Clients(authorizer.Shoot)) {
		if namespace, prefix := extensionAccounts(client); len(users[client]) == 0 && ev.hasAgents(client) {
			users[client] = []string{gardener.ServiceAccountPrefix + namespace + ":" + prefix + "*"}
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

// extensionAccounts says where the ServiceAccounts of a client's extensions are, and how their names start.
func extensionAccounts(client graph.Vertex) (namespace, prefix string) {
	if client.Kind == gardener.Seeds.Kind {
		return gardener.SeedNamespacePrefix + client.Name, "extension-"
	}
	return client.Namespace, gardener.ExtensionAccountPrefix + client.Name + "--"
}
