package graph

import "slices"

// count is the number of a vertex's plain edges from whose end plain edges lead to the anchor.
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

// adjust tells a vertex's predecessors only when it gains or loses the anchor.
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
