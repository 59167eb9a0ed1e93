package state

import (
	"iter"

	"example.com/garden-admission/pkg/graph"
)

// Walk searches breadth first along the edges that follow accepts. It yields each vertex but the start, with the edge
// by which it was first reached. edges is a graph's Outgoing, or its Incoming to walk backwards.
func Walk(start graph.Vertex, edges func(graph.Vertex) []graph.Hop,
	follow func(graph.Hop) bool) iter.Seq2[graph.Vertex, graph.Hop] {
	return func(yield func(graph.Vertex, graph.Hop) bool) {
		seen := map[graph.Vertex]bool{start: true}
		for queue := []graph.Vertex{start}; len(queue) > 0; queue = queue[1:] {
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
