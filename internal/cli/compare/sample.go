package compare

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/difference"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

const (
	// moreQuestions are asked by default about further objects, beyond one of every sort.
	moreQuestions = 1000
	mostClients   = 1000
	mostSecrets   = 1000
)

// permission is a verb on a resource or subresource, by a kind of client.
type permission struct {
	authorizer *authorizer.Authorizer
	role       gardener.Role
	verb       string
	schema.GroupResource
	subresource string
}

func (p permission) client() string { return p.authorizer.Name + " " + string(p.role) }

func (p permission) resource() string {
	return gardener.ResourceName(p.Group, p.Resource, p.subresource)
}

// target is what a client asks about.
type target struct {
	client, object gardener.Key
	labels, fields string
}

// sort is a permission, and targets that are alike: a client's own objects, say, or a list without a selector.
type sort struct {
	permission
	targets []target
}

type question struct {
	query.Question
	permission permission
}

// sampler asks one question of every sort before a second of any, so that 10,000 Shoots' Secrets do not crowd out one
// Bastion. The same garden gives the same questions.
type sampler struct {
	*query.Evaluator
	only   *query.Identity
	random *rand.Rand
	sorts  []sort
	// own holds, for each authorizer and resource, the objects from which a path leads to a client.
	own map[*authorizer.Authorizer]map[schema.GroupResource][]target
	// withoutObject names the permissions that need a path, where the garden has none to try them on.
	withoutObject []string
}

// newSampler makes sorts for the resources that we know and for those that the garden serves. If only is set, that user
// asks everything.
func newSampler(ctx context.Context, ev *query.Evaluator, served []api, only *query.Identity) *sampler {
	s := &sampler{Evaluator: ev, only: only, random: rand.New(rand.NewPCG(1, 1)),
		own: map[*authorizer.Authorizer]map[schema.GroupResource][]target{}}
	// The graphs lack Secrets that nothing refers to. If listing fails, those are just not asked about.
	secrets, _ := ev.List(ctx, gardener.Secrets, state.Query{Limit: mostSecrets})
	apis := withKnown(served)
	for _, e := range endpoints.Authorizations {
		if clients, roles := s.clientsOf(e.Authorizer); len(clients) > 0 {
			s.addSorts(e.Authorizer, clients, roles, apis, secrets)
		}
	}
	return s
}

func shuffled[T any](s *sampler, values []T) []T {
	s.random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

func (s *sampler) clientsOf(a *authorizer.Authorizer) (clients []gardener.Key, roles []gardener.Role) {
	if s.only != nil {
		if client, isClient := a.Identify(s.only.User, s.only.Groups); isClient {
			return []gardener.Key{client.Key}, []gardener.Role{client.Role}
		}
		return nil, nil
	}
	for _, client := range shuffled(s, s.Clients(a)) {
		if key := client.Key; s.isSelfHosted(key) { // few Shoots are, and only they have every kind of path
			clients = slices.Insert(clients, 0, key)
		} else {
			clients = append(clients, key)
		}
	}
	return clients[:min(len(clients), mostClients)], difference.Roles(a)
}

func (s *sampler) isSelfHosted(shoot gardener.Key) bool {
	return s.Garden.ShootGraph.Exists(
		state.Vertex(gardener.Gardenlets, shoot.Namespace, gardener.SelfHostedPrefix+shoot.Name), s.Now())
}

func (s *sampler) addSorts(a *authorizer.Authorizer, clients []gardener.Key, roles []gardener.Role, apis []api,
	secrets []graph.Vertex) {
	g, own, foreign := a.Graph(s.Garden), map[schema.GroupResource][]target{}, map[schema.GroupResource][]target{}
	add := func(to map[schema.GroupResource][]target, client gardener.Key, object graph.Vertex) {
		if resource := groupResource(state.ResourceOf(object)); object.Name != "" {
			to[resource] = append(to[resource], target{client: client, object: state.KeyOf(object)})
		}
	}
	vertexOf := func(client gardener.Key) graph.Vertex { return state.Vertex(a.Serves, client.Namespace, client.Name) }
	for _, client := range clients {
		reached := s.LeadingTo(gardener.GardenletOf(a.Serves, client))
		for _, object := range slices.SortedFunc(maps.Keys(reached), graph.Compare) {
			add(own, client, object)
		}
	}
	for _, object := range g.Vertices(s.Now(), func(graph.Vertex) bool { return true }) {
		if client := clients[s.random.IntN(len(clients))]; g.Reaches(object, vertexOf(client), s.Now()) == graph.Unreachable {
			add(foreign, client, object)
		}
	}
	var unreferenced []target
	for _, secret := range secrets {
		if !g.Exists(secret, s.Now()) {
			unreferenced = append(unreferenced, target{client: clients[0], object: state.KeyOf(secret)})
		}
	}
	s.own[a] = own
	for _, api := range apis {
		objects := [][]target{shuffled(s, own[api.GroupResource]), shuffled(s, foreign[api.GroupResource])}
		if api.GroupResource == groupResource(gardener.Secrets) {
			objects = append(objects, unreferenced)
		}
		for _, role := range roles {
			for _, verb := range api.verbs {
				s.addPermission(permission{a, role, verb, api.GroupResource, api.subresource}, api, clients[0], objects)
			}
		}
	}
}

// addPermission adds a sort for each list of real objects, of which the first holds the clients' own. It adds further
// sorts for made-up names and selectors, which the given client asks about.
func (s *sampler) addPermission(p permission, api api, client gardener.Key, objects [][]target) {
	isListing := p.verb == "list" || p.verb == "watch"
	isNamed := p.subresource != "" || p.verb != "create" && p.verb != "deletecollection"
	for _, targets := range objects {
		if isNamed && len(targets) > 0 {
			s.sorts = append(s.sorts, sort{p, targets})
		}
	}
	// A permission that we do not know is likeliest in these namespaces, and for an object that is named after the client.
	name, namespaces := client.Name, []string{""}
	if isListing || !isNamed {
		name = ""
	}
	if api.namespaced {
		namespaces = []string{cmp.Or(client.Namespace, gardener.SeedNamespacePrefix+client.Name), gardener.GardenNamespace}
		if isListing {
			namespaces = append(namespaces, "")
		}
	}
	var made []target
	for _, namespace := range namespaces {
		if p.subresource == "" || len(objects[0]) == 0 {
			made = append(made, target{client: client, object: gardener.Key{Namespace: namespace, Name: name}})
		}
	}
	who := gardener.Client{Role: p.role, Key: client}
	for _, row := range p.authorizer.Rows {
		if groupResource(row.Resource) != p.GroupResource || !row.Covers(p.role) || p.subresource != "" {
			continue
		}
		if len(objects[0]) == 0 && slices.Contains(row.Path, p.verb) {
			s.withoutObject = append(s.withoutObject, p.Resource+" to a "+p.authorizer.Name)
		}
		for _, special := range row.Specials {
			made = append(made, target{client: client, object: gardener.Key{Namespace: special.Namespace.For(who),
				Name: strings.Replace(special.Name.For(who), "*", "abcdef", 1)}})
		}
		if isListing && row.Selector != nil {
			made = append(made, selecting(row, who)...)
		}
	}
	for i, t := range made {
		if !slices.Contains(made[:i], t) {
			s.sorts = append(s.sorts, sort{p, made[i : i+1]})
		}
	}
}

// selecting gives lists with the client's own selector, with another client's, and with one that is too loose.
func selecting(row authorizer.Row, who gardener.Client) (targets []target) {
	other := gardener.Client{Key: gardener.Key{Namespace: "another", Name: "another"}}
	selectors := []string{row.Selector.Text().For(who), row.Selector.Text().For(other)}
	if row.Selector.OnLabels {
		selectors = append(selectors, "!no-such-label")
	} else if first, _, several := strings.Cut(selectors[0], ","); several {
		selectors = append(selectors, first)
	}
	for _, selector := range selectors {
		t := target{client: who.Key, object: gardener.Key{Namespace: row.Namespace.For(who)}, fields: selector}
		if row.Selector.OnLabels {
			t.labels, t.fields = selector, ""
		}
		if row.Only != nil {
			t.object.Namespace = gardener.GardenNamespace
		}
		targets = append(targets, t)
	}
	return targets
}

func (s *sampler) question(p permission, t target) question {
	user := gardener.Client{Role: p.role, Kind: p.authorizer.Serves, Key: t.client}.User()
	if p.role == gardener.Extension {
		user += "compare"
	}
	action, _ := query.Action{
		Verb: p.verb, Group: p.Group, Resource: p.Resource, Subresource: p.subresource, Namespace: t.object.Namespace,
		Name: t.object.Name, LabelSelector: t.labels, FieldSelector: t.fields,
	}.AsAsked() // the selectors are the tables' own
	return question{query.Question{Identity: *cmp.Or(s.only, new(query.UsualIdentity(user))), Action: action}, p}
}

// draw gives up to most questions: one of each sort, and then a get, patch or delete of further objects.
func (s *sampler) draw(most int) (questions []question) {
	var deep []sort
	for i, sort := range shuffled(s, s.sorts) {
		questions = append(questions, s.question(sort.permission, sort.targets[i%len(sort.targets)]))
		if (sort.role == gardener.Gardenlet || s.only != nil) && sort.subresource == "" &&
			(sort.verb == "get" || sort.verb == "delete" || sort.verb == "patch") {
			first := i % len(sort.targets)
			sort.targets = slices.Concat(sort.targets[first+1:], sort.targets[:first])
			deep = append(deep, sort)
		}
	}
	for round := 0; len(questions) < most && len(deep) > 0; round++ {
		deep = slices.DeleteFunc(deep, func(sort sort) bool { return len(sort.targets) <= round })
		for _, sort := range deep {
			questions = append(questions, s.question(sort.permission, sort.targets[round]))
		}
	}
	return questions[:min(len(questions), most)]
}
