package graph

import "iter"

// vertex holds the first edge of each of its linked lists.
type vertex struct {
	Vertex
	counts                []count // sorted by anchor
	plainOut, lateOut, in id
	added, sameHash       id
	layer                 uint8
	isOwner               bool
}

// edge holds no pointer, so the garbage collector never reads it. It is stored once for each owner.
type edge struct {
	from, to, owner id
	links           [2]link // by direction
	nextAdded       id
	label           uint32
}

type link struct{ prev, next id }

type direction int

const (
	outward direction = iota
	inward
)

type label struct {
	field, guard string
	plain, timed bool
}

func (g *Graph) internLabel(l label) uint32 {
	i, found := g.labelIDs[l]
	if !found {
		i = uint32(len(g.labels))
		g.labels = append(g.labels, l)
		g.labelIDs[l] = i
	}
	return i
}

func (g *Graph) addEdge(ownerID id, e Edge) {
	end := func(v Vertex) id { // one end is nearly always the owner, whose name need not be hashed again
		if v == g.vertices.at(ownerID).Vertex {
			return ownerID
		}
		return g.intern(v)
	}
	fromID, toID := end(e.From), end(e.To)
	from, to, owner := g.vertices.at(fromID), g.vertices.at(toID), g.vertices.at(ownerID)
	l := label{field: e.Field, guard: e.Guard, plain: isPlain(e, from.layer, to.layer), timed: !e.OpensAfter.IsZero()}
	i := g.edges.add(edge{from: fromID, to: toID, owner: ownerID, nextAdded: owner.added, label: g.internLabel(l)})
	owner.added = i
	g.push(from.outHead(l.plain), i, outward)
	g.push(&to.in, i, inward)
	if l.timed {
		g.opens[i] = e.OpensAfter
	}
	if l.plain {
		g.countEdge(fromID, toID, +1)
	}
}

// removeEdges removes all of one owner's edges, given the first.
func (g *Graph) removeEdges(i id) {
	for i != none {
		e := *g.edges.at(i)
		l := g.labels[e.label]
		g.unlink(g.vertices.at(e.from).outHead(l.plain), i, outward)
		g.unlink(&g.vertices.at(e.to).in, i, inward)
		if l.timed {
			delete(g.opens, i)
		}
		if l.plain {
			g.countEdge(e.from, e.to, -1)
		}
		g.edges.release(i)
		g.releaseIfUnused(e.from)
		if e.to != e.from {
			g.releaseIfUnused(e.to)
		}
		i = e.nextAdded
	}
}

func (v *vertex) outHead(plain bool) *id {
	if plain {
		return &v.plainOut
	}
	return &v.lateOut
}

func (g *Graph) push(head *id, i id, d direction) {
	g.edges.at(i).links[d] = link{next: *head}
	if *head != none {
		g.edges.at(*head).links[d].prev = i
	}
	*head = i
}

func (g *Graph) unlink(head *id, i id, d direction) {
	l := g.edges.at(i).links[d]
	if l.prev == none {
		*head = l.next
	} else {
		g.edges.at(l.prev).links[d].next = l.next
	}
	if l.next != none {
		g.edges.at(l.next).links[d].prev = l.prev
	}
}

// list walks the edges that hang from head.
func (g *Graph) list(head id, d direction) iter.Seq2[id, *edge] {
	return func(yield func(id, *edge) bool) {
		for i := head; i != none; {
			e := g.edges.at(i)
			if !yield(i, e) {
				return
			}
			i = e.links[d].next
		}
	}
}

func (g *Graph) hop(i id) Hop {
	e := g.edges.at(i)
	l := g.labels[e.label]
	h := Hop{
		Edge:  Edge{From: g.vertices.at(e.from).Vertex, To: g.vertices.at(e.to).Vertex, Field: l.field, Guard: l.guard},
		Owner: g.vertices.at(e.owner).Vertex,
	}
	if l.timed {
		h.OpensAfter = g.opens[i]
	}
	return h
}
