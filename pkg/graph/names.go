package graph

import "hash/maphash"

// nameIndex finds vertices by the hash of their name; those with one hash form a list. Unlike a map by name it holds
// no strings, so it takes a quarter of the memory and the garbage collector does not read it.
type nameIndex struct {
	heads map[uint32]id
	hash  func(Vertex) uint32
}

func newNameIndex() nameIndex {
	seed := maphash.MakeSeed()
	return nameIndex{map[uint32]id{}, func(v Vertex) uint32 { return uint32(maphash.Comparable(seed, v)) }}
}

func (g *Graph) find(v Vertex) (id, bool) {
	i := g.names.heads[g.names.hash(v)]
	for i != none && g.vertices.at(i).Vertex != v {
		i = g.vertices.at(i).sameHash
	}
	return i, i != none
}

func (g *Graph) intern(v Vertex) id {
	i, found := g.find(v)
	if !found {
		hash := g.names.hash(v)
		i = g.vertices.add(vertex{Vertex: v, layer: g.layers[v.Kind], sameHash: g.names.heads[hash]})
		g.names.heads[hash] = i
	}
	return i
}

func (g *Graph) releaseIfUnused(i id) {
	v := g.vertices.at(i)
	if v.isOwner || v.plainOut != none || v.lateOut != none || v.in != none {
		return
	}
	hash := g.names.hash(v.Vertex)
	head := g.names.heads[hash]
	link := &head
	for *link != i {
		link = &g.vertices.at(*link).sameHash
	}
	if *link = v.sameHash; head == none {
		delete(g.names.heads, hash)
	} else {
		g.names.heads[hash] = head
	}
	g.vertices.release(i)
}
