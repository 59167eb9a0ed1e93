package query

import (
	"time"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// Why a path ends.
const (
	// DeadEnd is at an object from which no edge leads on.
	DeadEnd = "dead-end"
	// OtherClient is at a Seed or Shoot that is not the one who asks.
	OtherClient = "other-client"
	// WindowClosed is before the last hop of the path, which holds only in the bootstrap window.
	WindowClosed = "window-closed"
)

// End is where a path from the object stops short of the client.
type End struct {
	At   graph.Vertex `json:"at"`
	Why  string       `json:"why"`
	Path []graph.Hop  `json:"path"`
}

// Cause ends a sentence that starts with where the path ends.
func (e End) Cause(client graph.Vertex) string {
	return map[string]string{OtherClient: ", not at " + Describe(client), DeadEnd: ": no edge leads on from it",
		WindowClosed: ": the bootstrap window is closed"}[e.Why]
}

// walkFrom follows the open edges from an object. It notes the first client of each path as an end, but goes on to that
// client's parents. An end's Path is only what follows the tree's path to it.
func (ev *Evaluator) walkFrom(start graph.Vertex, a *authorizer.Authorizer) (tree graph.Tree, ends []End) {
	tree, beyondClient := graph.Tree{}, map[graph.Vertex]bool{}
	leave := func(v graph.Vertex) []graph.Hop {
		ev.consult(state.KindsReferringTo(v)...)
		hops := a.Graph(ev.Garden).Outgoing(v)
		switch {
		case beyondClient[v]:
		case v.Kind == a.Serves.Kind:
			ends = append(ends, End{At: v, Why: OtherClient})
		case len(hops) == 0, v.Kind == gardener.Seeds.Kind:
			ends = append(ends, End{At: v, Why: DeadEnd})
		}
		for _, h := range hops {
			if !ev.isOpen(h) {
				ends = append(ends, End{v, WindowClosed, []graph.Hop{h}})
			}
		}
		return hops
	}
	for v, h := range graph.Walk(start, leave, ev.isOpen) {
		tree[v], beyondClient[v] = h, h.From.Kind == a.Serves.Kind || beyondClient[h.From]
	}
	return tree, ends
}

func (ev *Evaluator) isOpen(h graph.Hop) bool { return h.Open(ev.now) }

// DescribeHop says which object and field add an edge.
func DescribeHop(h graph.Hop) string {
	text := h.Field + " of " + Describe(h.Owner)
	if h.Field == "always" {
		text = "holds for every " + h.Owner.Kind
	}
	if !h.OpensAfter.IsZero() {
		text += ", after " + h.OpensAfter.UTC().Format(time.RFC3339)
	}
	return text + words.OrElse(h.Guard, ", distrusted by the hardening rule ", "")
}
