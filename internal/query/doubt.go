package query

import (
	"context"
	"fmt"
	"math"
	"strings"

	"example.com/garden-admission/internal/decode/spelling"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// Doubt says why a question is probably not the one that was meant. It takes the place of a verdict, which would
// mislead: a misspelt Secret may not be read by anyone, and may be deleted by all.
type Doubt struct {
	Cause string
	// Meant is the client or the object that was probably meant, if there is one.
	Meant         graph.Vertex
	IsAboutClient bool
}

func (d *Doubt) HasSuggestion() bool { return d.Meant != graph.Vertex{} }

func (d *Doubt) Error() string {
	if !d.HasSuggestion() {
		return d.Cause
	}
	return fmt.Sprintf("%s; did you mean %q?", strings.TrimSuffix(d.Cause, "."), state.KeyOf(d.Meant))
}

// Doubt is nil if the garden knows what a question names. One without a user is about every client.
func (ev *Evaluator) Doubt(ctx context.Context, q Question) *Doubt {
	if doubt := ev.DoubtClient(q.Identity); doubt != nil {
		return doubt
	}
	object := q.object()
	if object.Kind == "" || !ev.Garden.Ready() || ev.isInGraphs(object) {
		return nil
	}
	resource, decided := state.ResourceOf(object), ev.Decide(ctx, q)
	isAboutOne := !q.IsListing() && q.Verb != "create" && q.Verb != "deletecollection"
	switch {
	case !resource.Namespaced && object.Namespace != "":
		doubt := &Doubt{Cause: "The question names a namespace, but no " + object.Kind + " is in one."}
		if object.Name != "" {
			doubt.Meant = state.Vertex(resource, "", object.Name)
		}
		return doubt
	case object.Name == "" && isAboutOne && (q.User == "" || decided.Reason == authorizer.NameMissing):
		return &Doubt{Cause: "The question names no object: add a name."}
	case object.Name == "":
		return nil
	case resource.Namespaced && object.Namespace == "":
		return &Doubt{Cause: "The question names no namespace, but every " + object.Kind + " is in one.",
			Meant: ev.meantObject(object)}
	case q.Verb == "create" && q.Subresource == "": // a new object may well be named like another
		return ev.doubtNewObject(ctx, object)
	case q.User != "" && decided.Object != object: // the verdict does not rest on the name
		return nil
	}
	return ev.doubtObject(ctx, object)
}

// DoubtClient is nil unless the user acts for a Seed or Shoot that no object names.
func (ev *Evaluator) DoubtClient(who Identity) *Doubt {
	clients := ev.clientsOf(who)
	if len(clients) == 0 || !ev.Garden.Ready() || ev.isInGraphs(state.ClientVertex(clients[0])) {
		return nil
	}
	client := state.ClientVertex(clients[0])
	return &Doubt{fmt.Sprintf("The garden has no %s %q.", client.Kind, state.KeyOf(client)), ev.meantObject(client), true}
}

func (ev *Evaluator) doubtObject(ctx context.Context, object graph.Vertex) *Doubt {
	if ev.isKnown(ctx, object) {
		return nil
	}
	ev.consult(state.KindsReferringTo(object)...)
	return &Doubt{Cause: "Nothing in the garden refers to " + Describe(object) + ".", Meant: ev.meantObject(object)}
}

func (ev *Evaluator) doubtNewObject(ctx context.Context, object graph.Vertex) *Doubt {
	namespace := state.Vertex(gardener.Namespaces, "", object.Namespace)
	if object.Namespace == "" || ev.isKnown(ctx, namespace) {
		return nil
	}
	if object.Namespace = ev.meantObject(namespace).Name; object.Namespace == "" {
		return nil
	}
	return &Doubt{Cause: "Nothing in the garden refers to " + Describe(namespace) + ".", Meant: object}
}

func (ev *Evaluator) isInGraphs(v graph.Vertex) bool {
	return ev.Garden.SeedGraph.Exists(v, ev.now) || ev.Garden.ShootGraph.Exists(v, ev.now)
}

func (ev *Evaluator) isKnown(ctx context.Context, v graph.Vertex) bool {
	return ev.isInGraphs(v) || ev.lookUp(ctx, ActionOn("get", v)) == nil
}

// meantObject prefers the same name in another namespace to a similar name. It is zero if there is neither.
func (ev *Evaluator) meantObject(typed graph.Vertex) (meant graph.Vertex) {
	const unrelated = 1000 // counts as the edits between two namespaces that are not alike
	least := math.MaxInt
	for _, v := range ev.Mentioned(typed.Kind) {
		nameEdits, isNear := spelling.Near(typed.Name, v.Name)
		if !isNear {
			continue
		}
		edits, isNear := spelling.Near(typed.Namespace, v.Namespace)
		if !isNear && typed.Namespace != "" {
			if edits = unrelated; nameEdits > 0 {
				continue
			}
		}
		if edits += nameEdits * 2 * unrelated; edits < least && v != typed {
			meant, least = v, edits
		}
	}
	return meant
}
