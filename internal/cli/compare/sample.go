package compare

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// sampler picks questions evenly from many sorts, so that 10,000 Shoots' Secrets do not crowd out one Bastion.
// The same garden gives the same questions.
type sampler struct {
	*query.Evaluator
	random *rand.Rand
	most   int
	sorts  map[string][]query.Question
	// secrets are some that exist. A graph knows only those that something refers to.
	secrets []graph.Vertex
}

// sample gives up to most questions, by the one user if there is one, and else by gardenlets.
func sample(ctx context.Context, in *query.Evaluator, most int, only *query.Identity) []query.Question {
	s := &sampler{in, rand.New(rand.NewPCG(1, 1)), most, map[string][]query.Question{}, nil}
	s.secrets, _ = in.ListSecrets(ctx, state.Query{Limit: int64(most)}) // without them the other questions still hold
	for _, e := range endpoints.Authorizations {
		var askers []query.Identity
		if only != nil {
			askers = []query.Identity{*only}
		} else {
			for _, client := range pick(s, in.Clients(e.Authorizer)) {
				askers = append(askers, query.GardenletOf(client))
			}
		}
		s.addFor(e.Authorizer, askers)
	}
	return s.draw()
}

// agent is a user whom an authorizer knows.
type agent struct {
	authorizer *authorizer.Authorizer
	client     gardener.Client
	identity   query.Identity
}

// pick gives no more of the values than could be asked about, in a random order.
func pick[T any](s *sampler, values []T) []T {
	s.random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values[:min(len(values), s.most)]
}

func (s *sampler) add(who agent, sort string, action query.Action) {
	sort = who.authorizer.Name + " " + action.Resource + " " + sort
	s.sorts[sort] = append(s.sorts[sort], query.Question{Identity: who.identity, Action: action})
}

func (s *sampler) addFor(a *authorizer.Authorizer, askers []query.Identity) {
	var agents []agent
	for _, identity := range askers {
		if client, isClient := a.Identify(identity.User, identity.Groups); isClient {
			agents = append(agents, agent{a, client, identity})
		}
	}
	if len(agents) == 0 {
		return
	}
	g := a.Graph(s.Garden)
	anyone := func() agent { return agents[s.random.IntN(len(agents))] }
	for _, who := range agents {
		own := slices.SortedFunc(maps.Keys(s.LeadingTo(g, a.Target(who.client))), graph.Compare)
		for _, object := range pick(s, own) {
			s.addObject(who, "own", object)
		}
	}
	for _, object := range pick(s, g.Vertices(s.Now(), func(graph.Vertex) bool { return true })) {
		s.addObject(anyone(), "any", object)
	}
	for _, secret := range s.secrets {
		if !g.Exists(secret, s.Now()) {
			s.add(anyone(), "unreferenced", query.ActionOn("delete", secret))
		}
	}
	for _, row := range a.Rows {
		if who := anyone(); row.Covers(who.client.Role) {
			for _, action := range withoutObject(row, who.client) {
				s.add(who, "blanket", action)
			}
		}
	}
}

// addObject asks with a verb that needs a chain, and with delete, which tells a lost link from a lost vertex.
func (s *sampler) addObject(who agent, sort string, object graph.Vertex) {
	resource := query.ResourceOfVertex(object)
	for _, row := range who.authorizer.Rows {
		if row.Resource != resource || !row.Covers(who.client.Role) || row.Only != nil || len(row.Path) == 0 ||
			object.Name == "" {
			continue
		}
		s.add(who, sort, query.ActionOn(row.Path[0], object))
		if slices.Contains(row.Path, "delete") {
			s.add(who, sort+" delete", query.ActionOn("delete", object))
		}
	}
}

// withoutObject asks about a row's blanket grants, and about the loose forms that hardening rules refuse.
func withoutObject(row authorizer.Row, client gardener.Client) []query.Action {
	plain := query.Action{Verb: "list", Group: row.Resource.Group, Resource: row.Resource.Plural,
		Namespace: row.Namespace.For(client)}
	if row.Only != nil {
		plain.Namespace = gardener.GardenNamespace
	}
	with := func(change func(*query.Action)) query.Action {
		action := plain
		change(&action)
		return action
	}
	actions := []query.Action{plain, with(func(a *query.Action) { a.Verb = "create" })}
	if selector := row.Selector; selector != nil && selector.OnLabels {
		actions = append(actions,
			with(func(a *query.Action) { a.LabelSelector = selector.Text().For(client) }),
			with(func(a *query.Action) { a.LabelSelector = "!no-such-label" }))
	} else if selector != nil {
		actions = append(actions, with(func(a *query.Action) { a.FieldSelector = selector.Text().For(client) }))
	}
	if slices.Contains(row.Path, "delete") {
		actions = append(actions, with(func(a *query.Action) {
			if a.Verb, a.Name = "delete", "no-such-object"; row.Resource.Namespaced {
				a.Namespace = gardener.GardenNamespace
			}
		}))
	}
	return actions
}

// draw takes one question of each sort in turn.
func (s *sampler) draw() []query.Question {
	sorts := slices.Sorted(maps.Keys(s.sorts))
	s.random.Shuffle(len(sorts), func(i, j int) { sorts[i], sorts[j] = sorts[j], sorts[i] })
	longest := 0
	for _, sort := range sorts {
		s.sorts[sort] = pick(s, s.sorts[sort])
		longest = max(longest, len(s.sorts[sort]))
	}
	var questions []query.Question
	drawn := map[string]bool{}
	for round := range longest {
		for _, sort := range sorts {
			if all := s.sorts[sort]; round < len(all) && len(questions) < s.most && !drawn[all[round].String()] {
				drawn[all[round].String()] = true
				questions = append(questions, all[round])
			}
		}
	}
	return questions
}
