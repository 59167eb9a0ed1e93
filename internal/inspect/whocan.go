package inspect

import (
	"context"
	"errors"
	"slices"
	"strings"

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
	Seeds      []string     `json:"seeds"`
	Shoots     []string     `json:"shoots"`
	Gardenlets []Permission `json:"gardenlets"`
	Lacking    []string     `json:"lacking"`
	Hints      []string     `json:"hints"`
	Note       string       `json:"note"`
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
	in := newInquiry(set)
	seeds, seedErr := in.grantees(ctx, authorizer.Seed, action)
	shoots, shootErr := in.grantees(ctx, authorizer.Shoot, action)
	if err := errors.Join(seedErr, shootErr); err != nil {
		return nil, err
	}
	a := &Audience{
		Question: action, Seeds: granteeNames(seeds), Shoots: granteeNames(shoots), Gardenlets: []Permission{},
		Hints: append([]string{}, scopeHints(action)...), Note: RBACNote,
	}
	depends := []*gardener.Resource{gardener.Seeds, gardener.Shoots}
	// One walk gives every client's path: a search for each would visit a CloudProfile's 10,000 Shoots 10,000 times.
	walks := map[*authorizer.Authorizer]*walk{}
	if resource := gardener.ByPlural(action.Group, action.Resource); resource != nil {
		object := state.Vertex(resource, action.Namespace, action.Name)
		if resource == gardener.Namespaces {
			object.Namespace = ""
		}
		for _, e := range endpoints.Authorizations {
			walks[e.Authorizer] = walkFrom(e.Authorizer.Graph(in.Garden), object, e.Authorizer.Serves, in.now)
			depends = append(depends, couldExtend(walks[e.Authorizer].visited)...)
		}
		if len(a.Hints) == 0 {
			a.Hints = append(a.Hints, in.objectHints(object, action)...)
		}
	}
	for _, g := range slices.Concat(seeds, shoots) {
		permission := Permission{g.client, g.result.Reason, describeRule(g.result, Question{Action: action}),
			in.finding(g.result), []Hop{}}
		if g.result.Reason == authorizer.PathFound {
			permission.Path = hopsOf(walks[g.result.Authorizer].pathTo(g.client))
			if slices.ContainsFunc(permission.Path, func(h Hop) bool { return h.Guard != "" }) {
				permission.Path = in.path(g.result) // which prefers a longer, trusted one
			}
		}
		a.Gardenlets = append(a.Gardenlets, permission)
	}
	a.Lacking = in.lacking(depends)
	return a, nil
}

// objectHints keep a slip from reading as "nobody uses it".
func (in *inquiry) objectHints(object graph.Vertex, action Action) []string {
	switch {
	case object.Name == "" && (action.isListing() || action.Verb == "create" || action.Verb == "deletecollection"):
		return nil
	case object.Name == "":
		return []string{"The question names no object, so only blanket grants count: add a name."}
	case in.Garden.SeedGraph.Exists(object, in.now), in.Garden.ShootGraph.Exists(object, in.now):
		return nil
	}
	hints := in.nameHints(object, in.Garden.SeedGraph)
	if hints == nil {
		hints = in.nameHints(object, in.Garden.ShootGraph)
	}
	return append([]string{"Nothing in the garden refers to " + describe(object) + "."}, hints...)
}

// ExitCode implements Report.
func (*Audience) ExitCode() int { return 0 }

// mostShoots bounds the text: most Shoots have no gardenlet of their own.
const mostShoots = 20

func (a *Audience) write(p *page) {
	if len(a.Gardenlets) == 0 {
		p.lead(bold, "No gardenlet", " may %s", a.Question)
	} else {
		p.lead(bold, "The gardenlets of "+counted(len(a.Seeds), "seed")+" and "+counted(len(a.Shoots), "shoot"), " may %s",
			a.Question)
	}
	seeds, shoots := a.Gardenlets[:len(a.Seeds)], a.Gardenlets[len(a.Seeds):]
	if len(seeds) > 0 {
		p.heading("Seeds")
		p.table(permissionRows(seeds))
	}
	if len(shoots) > 0 {
		p.heading("Shoots (only a self-hosted one has a gardenlet of its own)")
		p.table(permissionRows(shoots[:min(len(shoots), mostShoots)]))
		if len(shoots) > mostShoots {
			p.line("  and %d more, which -o json lists", len(shoots)-mostShoots)
		}
	}
	p.notes(append(slices.Clip(a.Hints), LackNote(a.Lacking), a.Note)...)
}

func permissionRows(permissions []Permission) [][]string {
	var rows [][]string
	for _, permission := range permissions {
		why := permission.Rule
		if len(permission.Path) > 0 {
			var steps []string
			for _, hop := range permission.Path {
				steps = append(steps, describe(hop.To))
			}
			why = "by " + strings.Join(steps, " -> ")
		}
		if permission.Finding != nil {
			why += " (until " + permission.Finding.Rule + " is enforced)"
		}
		rows = append(rows, []string{keyOf(permission.Client).String(), permission.Reason, why})
	}
	return rows
}
