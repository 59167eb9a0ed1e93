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
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// Vertices lists, in order, the owners and existing vertices that keep accepts. It holds the lock only to copy a few
// hundred at a time, so a slow keep delays no write. A vertex that comes or goes meanwhile may or may not be listed.
func (g *Graph) Vertices(now time.Time, keep func(Vertex) bool) []Vertex {
	var found, batch []Vertex
	for first, more := none+1, true; more; first += blockSize {
		batch, more = g.appendBlock(batch[:0], first, now)
		for _, v := range batch {
			if keep(v) {
				found = append(found, v)
			}
		}
	}
	slices.SortFunc(found, Compare)
	return slices.Compact(found)
}

func (g *Graph) appendBlock(batch []Vertex, first id, now time.Time) (_ []Vertex, more bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	for i := first; i < first+blockSize && i <= g.vertices.last; i++ {
		v := g.vertices.at(i) // an unused place has no edges and is no owner
		if v.isOwner || g.hasOpenEdge(v, now) {
			batch = append(batch, v.Vertex)
		}
		for _, c := range g.companionsOf(v) {
			batch = append(batch, c.hopTo(v.Vertex).From)
		}
	}
	return batch, first+blockSize <= g.vertices.last
}

// Outgoing lists the edges from v, open or not, once for each object that adds them, ordered by their end.
func (g *Graph) Outgoing(v Vertex) []Hop {
	var hops []Hop
	g.mu.RLock()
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
	g.mu.RUnlock()
	slices.SortFunc(hops, compareHops)
	return hops
}

// Incoming lists the edges to v, open or not, once for each object that adds them, ordered by their start.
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
