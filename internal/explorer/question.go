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
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// longestPath bounds the drawing of a refusal. It has room for a Project on a seed that is managed three deep.
const longestPath = 12

// form holds a question as it was typed. Client is a seed's name, or a shoot's namespace/name.
type form struct {
	Client, User string
	query.Action
}

// answer is an explanation, and the page of the graph that it speaks of.
type answer struct {
	*query.Explanation
	*graphPage
}

// formAbout starts a question about a vertex, or from it if it is a client.
func (v *view) formAbout(centre graph.Vertex) form {
	if centre.Kind == v.Serves.Kind {
		return form{Client: state.KeyOf(centre).String(), Action: query.Action{Verb: "get"}}
	}
	return form{Action: query.ActionOn("get", centre)}
}

func (v *view) showAnswer(ctx context.Context, set *endpoints.Set) error {
	typed := v.typed
	v.Title, v.Form = "A question", form{typed(v.Name), typed("as"), query.Action{
		Verb: typed("verb"), Resource: typed("resource"), Namespace: typed("namespace"), Name: typed("name"),
		Subresource: typed("subresource"), LabelSelector: typed("selector"), FieldSelector: typed("field-selector"),
	}}
	who, whoErr := v.Form.identity(v.Authorizer)
	action, actionErr := v.Form.Resolve(v.Query.Has("exact"))
	if err := errors.Join(whoErr, actionErr); err != nil {
		return err
	}
	// The form shows the parts as they were understood.
	v.Form.Resource, _, _ = strings.Cut(v.Form.Resource, "/")
	v.Form.Namespace, v.Form.Name, v.Form.Subresource = action.Namespace, action.Name, action.Subresource
	ev, question := query.NewEvaluator(set), query.Question{Identity: who, Action: action}
	if doubt := ev.Doubt(ctx, question); doubt != nil && !v.Query.Has("exact") {
		v.showDoubt(doubt, v.Name)
		return nil
	}
	explanation, err := ev.Explain(ctx, question)
	if err != nil {
		v.status = http.StatusServiceUnavailable
		return err
	}
	v.Title, v.Answer = explanation.Headline(), &answer{explanation, v.graphPage}
	for _, page := range graphPages {
		if page.Name == explanation.Authorizer {
			v.Answer.graphPage = page
		}
	}
	if len(explanation.Path) == 0 && explanation.Reason != authorizer.NoPath {
		return nil
	}
	return v.showPaths(v.Answer.read(set))
}

// showPaths draws the path if there is one, and otherwise all that the object leads to.
func (v *view) showPaths(r *reading) error {
	path := v.Answer.Explanation.Path
	missing, hops := v.Answer.Reason == authorizer.NoPath, len(path)
	if missing {
		hops = longestPath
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
	}
	return query.ParseGardenlet(a.Serves, f.Client)
}

func (a *answer) Asked() string {
	q := a.Question
	return q.User + ": " + q.Verb + " " + q.Resource + words.OrElse(q.Subresource, "/", "") +
		words.OrElse(q.Name, " ", "") + words.OrElse(q.Namespace, " in ", "") +
		words.OrElse(q.LabelSelector, ", with the labels ", "") + words.OrElse(q.FieldSelector, ", with the fields ", "")
}

type others struct {
	Links []link
	More  int
}

// Others lists the first of the clients that may do what was refused. It is nil if there are none.
func (a *answer) Others() *others {
	const most = 12
	labels := slices.Concat(a.Seeds[:min(most, len(a.Seeds))], a.Shoots[:min(most, len(a.Shoots))])
	if labels == nil {
		return nil
	}
	o := &others{More: len(a.Seeds) + len(a.Shoots) - len(labels)}
	for _, label := range labels {
		o.Links = append(o.Links, a.Link(state.ClientVertex(gardener.ByLabel(label))))
	}
	return o
}
