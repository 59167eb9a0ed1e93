package graph

import (
	"iter"
	"slices"
	"time"
)

// Walk searches breadth first along the edges that follow accepts. It yields each vertex but the start, with the edge
// by which it was first reached. edges is a graph's Outgoing, or its Incoming to walk backwards.
func Walk(start Vertex, edges func(Vertex) []Hop, follow func(Hop) bool) iter.Seq2[Vertex, Hop] {
	return func(yield func(Vertex, Hop) bool) {
		seen := map[Vertex]bool{start: true}
		for queue := []Vertex{start}; len(queue) > 0; queue = queue[1:] {
			for _, edge := range edges(queue[0]) {
				next := edge.To
				if next == queue[0] {
					next = edge.From
				}
				if seen[next] || !follow(edge) {
					continue
				}
				if seen[next], queue = true, append(queue, next); !yield(next, edge) {
					return
				}
			}
		}
	}
}

// Tree holds what a Walk along outgoing edges has yielded.
type Tree map[Vertex]Hop

// PathTo is empty for the start, and for a vertex that was not reached.
func (t Tree) PathTo(v Vertex) (path []Hop) {
	for hop, reached := t[v]; reached; hop, reached = t[hop.From] {
		path = append(path, hop)
	}
	slices.Reverse(path)
	return path
}

// Path gives a shortest path, without guarded edges if there is one. It is empty from a vertex to itself and where
// there is none. It visits every neighbour, so it is for explaining; Reaches is for deciding.
func (g *Graph) Path(from, to Vertex, now time.Time) []Hop {
	reach, tree := g.Reaches(from, to, now), Tree{}
	for v, hop := range Walk(from, g.Outgoing, func(h Hop) bool {
		return h.Open(now) && (reach == Guarded || reach == Reachable && h.Guard == "")
	}) {
		if tree[v] = hop; v == to {
			break
		}
	}
	return tree.PathTo(to)
}
