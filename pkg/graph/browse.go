package graph

import (
	"cmp"
	"slices"
	"time"
)

// Compare orders vertices by kind, namespace and name.
func Compare(a, b Vertex) int {
	if a.Kind != b.Kind {
		return cmp.Compare(a.Kind, b.Kind)
	}
	if a.Namespace != b.Namespace {
		return cmp.Compare(a.Namespace, b.Namespace)
	}
	return cmp.Compare(a.Name, b.Name)
}

// Vertices lists, in order, the owners and existing vertices that keep accepts. keep must not call the graph.
func (g *Graph) Vertices(now time.Time, keep func(Vertex) bool) []Vertex {
	found := g.collect(now, keep)
	slices.SortFunc(found, Compare)
	return slices.Compact(found)
}

func (g *Graph) collect(now time.Time, keep func(Vertex) bool) []Vertex {
	g.mu.RLock()
	defer g.mu.RUnlock()
	var found []Vertex
	for i := none + 1; i <= g.vertices.last; i++ {
		v := g.vertices.at(i) // a released one has neither edges nor a statement
		if (v.isOwner || g.hasOpenEdge(v, now)) && keep(v.Vertex) {
			found = append(found, v.Vertex)
		}
		for _, c := range g.companionsOf(v) {
			if companion := c.hopTo(v.Vertex).From; keep(companion) {
				found = append(found, companion)
			}
		}
	}
	return found
}

// Outgoing lists every statement of an edge from v, open or not, ordered by its end.
func (g *Graph) Outgoing(v Vertex) []Hop {
	g.mu.RLock()
	hops := g.outgoing(v)
	g.mu.RUnlock()
	slices.SortFunc(hops, compareHops)
	return hops
}

func (g *Graph) outgoing(v Vertex) []Hop {
	var hops []Hop
	if i, found := g.find(v); found {
		stored := g.vertices.at(i)
		for _, head := range [...]id{stored.plainOut, stored.lateOut} {
			for e := range g.list(head, outward) {
				hops = append(hops, g.hop(e))
			}
		}
	}
	for owner, c := range g.ownersOf(v) {
		hops = append(hops, c.hopTo(g.vertices.at(owner).Vertex))
	}
	return hops
}

// Incoming lists every statement of an edge to v, open or not, ordered by its start.
func (g *Graph) Incoming(v Vertex) []Hop {
	var hops []Hop
	g.mu.RLock()
	if i, found := g.find(v); found {
		stored := g.vertices.at(i)
		for e := range g.list(stored.in, inward) {
			hops = append(hops, g.hop(e))
		}
		for _, c := range g.companionsOf(stored) {
			hops = append(hops, c.hopTo(v))
		}
	}
	g.mu.RUnlock()
	slices.SortFunc(hops, compareHops)
	return hops
}

func compareHops(a, b Hop) int {
	if order := cmp.Or(Compare(a.From, b.From), Compare(a.To, b.To)); order != 0 {
		return order
	}
	return cmp.Or(Compare(a.Owner, b.Owner), cmp.Compare(a.Field, b.Field))
}

// Path gives a shortest path, without guarded edges if there is one. It is empty from a vertex to itself and where
// there is none. It visits every neighbour, so it is for explaining; Reaches is for deciding.
func (g *Graph) Path(from, to Vertex, now time.Time) []Hop {
	reach := g.Reaches(from, to, now)
	if reach == Unreachable || from == to {
		return nil
	}
	arrivals := map[Vertex]Hop{from: {}}
	for queue := []Vertex{from}; len(queue) > 0; queue = queue[1:] {
		for _, h := range g.Outgoing(queue[0]) {
			if _, seen := arrivals[h.To]; seen || !h.Open(now) || h.Guard != "" && reach != Guarded {
				continue
			}
			arrivals[h.To] = h
			if h.To == to {
				return retrace(arrivals, from, to)
			}
			queue = append(queue, h.To)
		}
	}
	return nil
}

func retrace(arrivals map[Vertex]Hop, from, to Vertex) []Hop {
	var path []Hop
	for v := to; v != from; v = arrivals[v].From {
		path = append(path, arrivals[v])
	}
	slices.Reverse(path)
	return path
}
