package graph

import (
	"iter"
	"strings"
)

// Companion is a vertex that every owner of one kind has, in its namespace and named after it, with an edge to it.
// Companions are derived from names when asked for, and take no memory.
type Companion struct {
	OwnerKind      string
	Kind           string
	Prefix, Suffix string
	Field          string
}

func (c Companion) hopTo(owner Vertex) Hop {
	from := Vertex{Kind: c.Kind, Namespace: owner.Namespace, Name: c.Prefix + owner.Name + c.Suffix}
	return Hop{Edge: Edge{From: from, To: owner, Field: c.Field}, Owner: owner}
}

// ownersOf yields the objects in the graph of which v is a companion.
func (g *Graph) ownersOf(v Vertex) iter.Seq2[id, Companion] {
	return func(yield func(id, Companion) bool) {
		for _, c := range g.companions[v.Kind] {
			name, hasPrefix := strings.CutPrefix(v.Name, c.Prefix)
			name, hasSuffix := strings.CutSuffix(name, c.Suffix)
			if !hasPrefix || !hasSuffix {
				continue
			}
			i, found := g.find(Vertex{Kind: c.OwnerKind, Namespace: v.Namespace, Name: name})
			if found && g.vertices.at(i).isOwner && !yield(i, c) {
				return
			}
		}
	}
}

func (g *Graph) companionsOf(v *vertex) []Companion {
	if !v.isOwner {
		return nil
	}
	return g.ownedBy[v.Kind]
}
