package graph

import "slices"

// count says how many of a vertex's plain edges start a path of plain edges to one anchor.
type count struct {
	anchor id
	edges  int32
}

func (v *vertex) findCount(anchor id) (int, bool) {
	return slices.BinarySearchFunc(v.counts, anchor, func(c count, anchor id) int {
		return int(int64(c.anchor) - int64(anchor))
	})
}

// countEdge accounts for a plain edge that came (+1) or went (-1).
func (g *Graph) countEdge(from, to id, delta int32) {
	end := g.vertices.at(to)
	if end.layer == g.lastLayer {
		g.adjust(from, to, delta)
	}
	for _, c := range end.counts {
		g.adjust(from, c.anchor, delta)
	}
}

// adjust changes a count. Those of the vertex's predecessors change only if it gains its first path to the anchor, or
// loses its last.
func (g *Graph) adjust(i, anchor id, delta int32) {
	v := g.vertices.at(i)
	at, found := v.findCount(anchor)
	switch {
	case !found:
		v.counts = slices.Insert(v.counts, at, count{anchor, delta})
	case v.counts[at].edges+delta == 0:
		v.counts = slices.Delete(v.counts, at, at+1)
	default:
		v.counts[at].edges += delta
		return
	}
	for _, e := range g.list(v.in, inward) {
		if g.labels[e.label].plain {
			g.adjust(e.from, anchor, delta)
		}
	}
}
