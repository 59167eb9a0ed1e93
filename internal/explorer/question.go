package explorer

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/pkg/graph"
)

// longestChain bounds the drawing of a refusal. It has room for a Project on a seed that is managed three deep.
const longestChain = 12

// form holds a question as it was typed. Client is a seed's name, or a shoot's namespace/name.
type form struct {
	Client, User, Verb, Resource, Namespace, Name, Subresource, LabelSelector, FieldSelector string
}

// answer is an explanation, and the page of the graph that it speaks of.
type answer struct {
	*query.Explanation
	*graphPage
}

// formAbout starts a question about a vertex, or from it if it is a client.
func (v *view) formAbout(centre graph.Vertex) form {
	if centre.Kind == v.Serves.Kind {
		return form{Client: gardener.Key{Namespace: centre.Namespace, Name: centre.Name}.String(), Verb: "get"}
	}
	resource := vertexKinds[slices.IndexFunc(vertexKinds, func(r *gardener.Resource) bool {
		return r.Kind == centre.Kind
	})]
	return form{Verb: "get", Resource: resource.Plural, Namespace: centre.Namespace, Name: centre.Name}
}

func (v *view) showAnswer(ctx context.Context, set *endpoints.Set) error {
	typed := func(parameter string) string { return strings.TrimSpace(v.Query.Get(parameter)) }
	v.Title, v.Form = "A question", form{
		Client: typed(v.Name), User: typed("as"), Verb: typed("verb"), Resource: typed("resource"),
		Namespace: typed("namespace"), Name: typed("name"),
		Subresource: typed("subresource"), LabelSelector: typed("selector"), FieldSelector: typed("field-selector"),
	}
	who, whoErr := v.Form.identity(v.Authorizer)
	action, actionErr := v.Form.action()
	if err := errors.Join(whoErr, actionErr); err != nil {
		return err
	}
	explanation, err := query.Explain(ctx, set, query.Question{Identity: who, Action: action})
	if err != nil {
		v.status = http.StatusServiceUnavailable
		return err
	}
	v.Title, v.Answer = "Refused", &answer{explanation, v.graphPage}
	if explanation.Allowed {
		v.Title = "Allowed"
	}
	for _, page := range graphPages {
		if page.Name == explanation.Authorizer {
			v.Answer.graphPage = page
		}
	}
	if len(explanation.Path) == 0 && explanation.Reason != authorizer.NoPath {
		return nil
	}
	return v.showChains(v.Answer.read(set))
}

// showChains draws the path if there is one, and otherwise all that the object leads to.
func (v *view) showChains(r *reading) error {
	var path []graph.Hop
	for _, h := range v.Answer.Explanation.Path {
		path = append(path, graph.Hop{Edge: graph.Edge{From: h.From, To: h.To, Field: h.Field, Guard: h.Guard},
			Owner: h.StatedBy})
	}
	missing, hops := v.Answer.Reason == authorizer.NoPath, len(path)
	if missing {
		hops = longestChain
	}
	around := r.surround(v.Answer.Object, path, hops, outgoing)
	v.Drawing = v.draw(around, r)
	if missing {
		v.Drawing.addMissingLink(v.Answer.Client, r.ObjectURL(v.Answer.Client, 1))
	}
	return v.showFold(around)
}

func (f form) identity(a *authorizer.Authorizer) (query.Identity, error) {
	switch {
	case (f.Client == "") == (f.User == ""):
		return query.Identity{}, fmt.Errorf("say who asks: either a %s or another user", a.Name)
	case f.User != "":
		return query.UsualIdentity(f.User), nil
	case a == authorizer.Seed:
		return query.SeedGardenlet(f.Client), nil
	}
	shoot, err := query.ParseShoot(f.Client)
	return query.ShootGardenlet(shoot), err
}

func (f form) action() (query.Action, error) {
	verb, verbErr := query.ResolveVerb(f.Verb)
	resource, resourceErr := query.ResolveResource(f.Resource)
	if err := errors.Join(verbErr, resourceErr); err != nil {
		return query.Action{}, err
	}
	action := query.Action{
		Verb: verb, Group: resource.Group, Resource: resource.Plural, Subresource: f.Subresource,
		Namespace: f.Namespace, Name: f.Name, LabelSelector: f.LabelSelector, FieldSelector: f.FieldSelector,
	}
	return action.AsAsked()
}

type link struct {
	graph.Vertex
	URL string
}

// Link leads to the drawing of a vertex.
func (a *answer) Link(v graph.Vertex) link { return link{v, a.ObjectURL(v, usualHops)} }

// Why ends the sentence that starts with where a chain ends.
func (a *answer) Why(end query.End) string {
	switch end.Why {
	case query.OtherClient:
		return ", which is not the one who asks"
	case query.WindowClosed:
		return ", whose next link holds only in the bootstrap window"
	}
	return ", which nothing links any further"
}

type others struct {
	Links []link
	More  int
}

// Others lists the first of the clients that may do what was refused. It is nil if there are none.
func (a *answer) Others() *others {
	const most = 12
	var links []link
	for _, seed := range a.Seeds[:min(most, len(a.Seeds))] {
		links = append(links, a.Link(graph.Vertex{Kind: gardener.Seeds.Kind, Name: seed}))
	}
	for _, shoot := range a.Shoots[:min(most, len(a.Shoots))] {
		namespace, name, _ := strings.Cut(shoot, "/")
		links = append(links, a.Link(graph.Vertex{Kind: gardener.Shoots.Kind, Namespace: namespace, Name: name}))
	}
	if links == nil {
		return nil
	}
	return &others{links, len(a.Seeds) + len(a.Shoots) - len(links)}
}
