package query

import (
	"slices"
	"time"

	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/internal/words"
	"example.com/garden-admission/pkg/graph"
)

// Hop is one step from an object towards whoever may use it.
type Hop struct {
	From graph.Vertex `json:"from"`
	To   graph.Vertex `json:"to"`
	// StatedBy is the object that makes the edge, and Field is where it does.
	StatedBy graph.Vertex `json:"statedBy"`
	Field    string       `json:"field"`
	// Guard names a hardening rule that distrusts the edge.
	Guard string `json:"guard,omitempty"`
	// OpensAfter is set for an edge that holds only after that time.
	OpensAfter time.Time `json:"opensAfter,omitzero"`
}

func hopsOf(path []graph.Hop) []Hop {
	hops := make([]Hop, len(path))
	for i, h := range path {
		hops[i] = Hop{h.From, h.To, h.Owner, h.Field, h.Guard, h.OpensAfter}
	}
	return hops
}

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
	Path []Hop        `json:"path"`
}

// walk holds the paths from one object, along the edges that are open.
type walk struct {
	arrivals map[graph.Vertex]graph.Hop
	// stops are where paths end, without their paths yet.
	stops []stop
}

type stop struct {
	at     graph.Vertex
	why    string
	closed []graph.Hop
}

// walkFrom notes the first client of each path as its end, but goes on to that client's parents.
func (ev *Evaluator) walkFrom(start graph.Vertex, a *authorizer.Authorizer) *walk {
	w, g := &walk{arrivals: map[graph.Vertex]graph.Hop{}}, a.Graph(ev.Garden)
	beyondClient := map[graph.Vertex]bool{}
	leave := func(v graph.Vertex) []graph.Hop {
		ev.consult(state.StatedBy(v)...)
		hops := g.Outgoing(v)
		switch {
		case beyondClient[v]:
		case v.Kind == a.Serves.Kind:
			w.stops = append(w.stops, stop{at: v, why: OtherClient})
		case len(hops) == 0, v.Kind == gardener.Seeds.Kind:
			w.stops = append(w.stops, stop{at: v, why: DeadEnd})
		}
		for _, h := range hops {
			if !h.Open(ev.now) {
				w.stops = append(w.stops, stop{v, WindowClosed, []graph.Hop{h}})
			}
		}
		return hops
	}
	for v, h := range state.Walk(start, leave, func(h graph.Hop) bool { return h.Open(ev.now) }) {
		w.arrivals[v], beyondClient[v] = h, h.From.Kind == a.Serves.Kind || beyondClient[h.From]
	}
	return w
}

// ends gives the nearest ends, at most limit.
func (w *walk) ends(limit int) []End {
	ends := []End{}
	for _, s := range w.stops[:min(limit, len(w.stops))] {
		ends = append(ends, End{s.at, s.why, hopsOf(append(w.pathTo(s.at), s.closed...))})
	}
	return ends
}

// pathTo is empty for the start, and for a vertex that was not visited.
func (w *walk) pathTo(v graph.Vertex) []graph.Hop {
	var path []graph.Hop
	for hop := w.arrivals[v]; hop.To == v; hop = w.arrivals[v] {
		path, v = append(path, hop), hop.From
	}
	slices.Reverse(path)
	return path
}

// Cause words which object and field add an edge.
func (h Hop) Cause() string {
	text := h.Field + " of " + Describe(h.StatedBy)
	if h.Field == "always" {
		text = "holds for every " + h.StatedBy.Kind
	}
	if !h.OpensAfter.IsZero() {
		text += ", after " + h.OpensAfter.UTC().Format(time.RFC3339)
	}
	return text + words.OrElse(h.Guard, ", distrusted by the hardening rule ", "")
}
