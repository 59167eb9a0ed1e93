package query

import (
	"context"
	"errors"
	"slices"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Audience is the gardenlets that may do something.
type Audience struct {
	Question Action `json:"question"`
	// Seeds and Shoots are sorted names. Gardenlets has the same, seeds first, with their reasons.
	Seeds        []string     `json:"seeds"`
	Shoots       []string     `json:"shoots"`
	Gardenlets   []Permission `json:"gardenlets"`
	MissingKinds []string     `json:"lacking"`
	Hints        []string     `json:"hints"`
	Note         string       `json:"note"`
}

// Permission says why the gardenlet of a Seed or Shoot may.
type Permission struct {
	Client  graph.Vertex `json:"client"`
	Reason  string       `json:"reason"`
	Rule    string       `json:"rule"`
	Finding *Finding     `json:"finding,omitempty"`
	Path    []Hop        `json:"path"`
}

// WhoCan asks for the gardenlet of every Seed and Shoot that exists, or that some object names.
func WhoCan(ctx context.Context, set *endpoints.Set, action Action) (*Audience, error) {
	ev := NewEvaluator(set)
	seeds, seedErr := ev.Grantees(ctx, authorizer.Seed, action)
	shoots, shootErr := ev.Grantees(ctx, authorizer.Shoot, action)
	if err := errors.Join(seedErr, shootErr); err != nil {
		return nil, err
	}
	a := &Audience{
		Question: action, Seeds: granteeNames(seeds), Shoots: granteeNames(shoots), Gardenlets: []Permission{},
		Hints: append([]string{}, scopeHints(action)...), Note: RBACNote,
	}
	ev.consult(gardener.Seeds, gardener.Shoots)
	// One walk gives every client's path: a search for each would visit a CloudProfile's 10,000 Shoots 10,000 times.
	walks := map[*authorizer.Authorizer]*walk{}
	if resource := gardener.ByPlural(action.Group, action.Resource); resource != nil {
		object := state.Vertex(resource, action.Namespace, action.Name)
		if resource == gardener.Namespaces {
			object.Namespace = ""
		}
		for _, e := range endpoints.Authorizations {
			walks[e.Authorizer] = ev.walkFrom(object, e.Authorizer)
		}
		if len(a.Hints) == 0 {
			a.Hints = append(a.Hints, ev.objectHints(object, action)...)
		}
	}
	for _, g := range slices.Concat(seeds, shoots) {
		permission := Permission{g.Client, g.Result.Reason, ev.describeRule(ctx, g.Result, action),
			ev.finding(g.Result), []Hop{}}
		if g.Result.Reason == authorizer.PathFound {
			permission.Path = hopsOf(walks[g.Result.Authorizer].pathTo(g.Client))
			if slices.ContainsFunc(permission.Path, func(h Hop) bool { return h.Guard != "" }) {
				permission.Path = ev.Path(g.Result) // which prefers a longer, trusted one
			}
		}
		a.Gardenlets = append(a.Gardenlets, permission)
	}
	a.MissingKinds = ev.MissingKinds()
	return a, nil
}

// objectHints keep a typo from reading as "nobody uses it".
func (ev *Evaluator) objectHints(object graph.Vertex, action Action) []string {
	switch {
	case object.Name == "" && (action.IsListing() || action.Verb == "create" || action.Verb == "deletecollection"):
		return nil
	case object.Name == "":
		return []string{"The question names no object, so only blanket grants count: add a name."}
	case ev.Garden.SeedGraph.Exists(object, ev.now), ev.Garden.ShootGraph.Exists(object, ev.now):
		return nil
	}
	hints := ev.nameHints(object, ev.Garden.SeedGraph)
	if hints == nil {
		hints = ev.nameHints(object, ev.Garden.ShootGraph)
	}
	return append([]string{"Nothing in the garden refers to " + Describe(object) + "."}, hints...)
}
