package explorer

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/query"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// reach is all that one gardenlet can touch.
type reach struct {
	*query.Reach
	Children []link
	// Kinds narrow Page, which holds some of the objects.
	Kinds []choice
	Page  []query.Reached
}

func (p *graphPage) ReachURL(client graph.Vertex) string {
	return p.url(url.Values{"reach": {state.KeyOf(client).String()}})
}

func (v *view) showReach(ctx context.Context, set *endpoints.Set) error {
	v.Title, v.Form.Client = "Reach", v.typed("reach")
	who, err := v.Form.identity(v.Authorizer)
	if err != nil {
		return err
	}
	found, err := query.NewEvaluator(set).Reach(ctx, who, query.Scope{})
	if doubt, isInDoubt := errors.AsType[*query.Doubt](err); isInDoubt {
		v.showDoubt(doubt, "reach")
		return nil
	} else if err != nil {
		v.status = http.StatusServiceUnavailable
		return err
	}
	r := &reach{Reach: found}
	v.Title, v.Reach = "All that "+query.Describe(r.Client)+" reaches", r
	for _, name := range r.ChildSeeds {
		r.Children = append(r.Children, graphPages[0].Link(graph.Vertex{Kind: graphPages[0].Serves.Kind, Name: name}))
	}
	r.Page, err = onePage(v, r.narrow(v))
	return err
}

// narrow offers each kind as a choice, and gives the objects of the chosen one.
func (r *reach) narrow(v *view) (chosen []query.Reached) {
	kind, counts := v.typed("kind"), map[string]int{}
	for _, object := range r.Objects {
		if counts[object.Kind]++; kind == "" || strings.EqualFold(kind, object.Kind) {
			chosen = append(chosen, object)
		}
	}
	offer := func(count int, noun, offered string) {
		r.Kinds = append(r.Kinds,
			choice{words.Counted(count, noun), v.with("kind", offered, "page", "") + foundAnchor, kind == offered})
	}
	offer(len(r.Objects), "object", "")
	for _, k := range vertexKinds {
		if counts[k.Kind] > 0 {
			offer(counts[k.Kind], k.Kind, k.Kind)
		}
	}
	return chosen
}
