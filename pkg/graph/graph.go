// Package graph answers whether one vertex reaches another, in time that does not grow with a vertex's fan-out.
//
// Kinds of vertices lie in layers. An unconditional edge that leads to a later layer is plain; any other is late.
// The vertices of the last layer are anchors. Each vertex counts, per anchor, its plain edges that lead there,
// so a search follows only late edges and jumps from a vertex straight to its anchors.
package graph

import (
	"fmt"
	"sync"
	"time"
)

// Vertex names an object. Namespace is empty for kinds that have none.
type Vertex struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// String gives Kind:namespace/name, or Kind:name.
func (v Vertex) String() string {
	if v.Namespace == "" {
		return v.Kind + ":" + v.Name
	}
	return v.Kind + ":" + v.Namespace + "/" + v.Name
}

// Edge points from an object towards whoever may use it.
type Edge struct {
	From Vertex `json:"from"`
	To   Vertex `json:"to"`
	// Field names the field that adds the edge. Like Guard it is never freed, so it must come from a fixed set.
	Field string `json:"field"`
	// Guard, if set, names a rule that distrusts the edge.
	Guard string `json:"guard,omitempty"`
	// OpensAfter, if set, hides the edge until strictly after that time.
	OpensAfter time.Time `json:"opensAfter,omitzero"`
}

// Open reports whether the edge is in force at that time.
func (e Edge) Open(now time.Time) bool {
	return e.OpensAfter.IsZero() || now.After(e.OpensAfter)
}

// Hop is an edge and its owner: the object that adds it.
type Hop struct {
	Edge
	Owner Vertex `json:"statedBy"`
}

// Layout is the fixed shape of a graph.
type Layout struct {
	// Layers lists every kind once. Late edges may start only in the first and the last layer.
	Layers [][]string
	// Companions are vertices that owners have by name.
	Companions []Companion
}

// Graph is safe for concurrent use.
type Graph struct {
	layers     map[string]uint8
	lastLayer  uint8
	companions map[string][]Companion // by the companion's kind
	ownedBy    map[string][]Companion // by the owner's kind

	mu       sync.RWMutex
	names    nameIndex
	vertices arena[vertex]
	edges    arena[edge]
	labels   []label
	labelIDs map[label]uint32
	opens    map[id]time.Time // of the few edges that wait for a time
}

// New returns an empty graph.
func New(layout Layout) *Graph {
	g := &Graph{
		layers: map[string]uint8{}, lastLayer: uint8(len(layout.Layers) - 1),
		companions: map[string][]Companion{}, ownedBy: map[string][]Companion{},
		names: newNameIndex(), labelIDs: map[label]uint32{}, opens: map[id]time.Time{},
	}
	for layer, kinds := range layout.Layers {
		for _, kind := range kinds {
			g.layers[kind] = uint8(layer)
		}
	}
	for _, c := range layout.Companions {
		g.companions[c.Kind] = append(g.companions[c.Kind], c)
		g.ownedBy[c.OwnerKind] = append(g.ownedBy[c.OwnerKind], c)
	}
	return g
}

// Replace sets the edges that an object adds, in one step. Several objects can add the same edge, which is removed when
// the last of them drops it. If an edge does not fit the layout, nothing changes.
func (g *Graph) Replace(owner Vertex, edges []Edge) error {
	if _, known := g.layers[owner.Kind]; !known {
		return fmt.Errorf("the layout has no kind %q", owner.Kind)
	}
	for _, e := range edges {
		if err := g.check(e); err != nil {
			return fmt.Errorf("edge from %s to %s: %w", e.From, e.To, err)
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	ownerID := g.intern(owner)
	v := g.vertices.at(ownerID)
	previous := v.added
	v.added, v.isOwner = none, true
	// Adding before removing keeps an unchanged edge's counts above zero, so that no predecessor has to be updated.
	for _, e := range edges {
		g.addEdge(ownerID, e)
	}
	g.removeEdges(previous)
	return nil
}

// Remove removes an object and the edges that it adds.
func (g *Graph) Remove(owner Vertex) {
	g.mu.Lock()
	defer g.mu.Unlock()
	ownerID, found := g.find(owner)
	if !found {
		return
	}
	v := g.vertices.at(ownerID)
	g.removeEdges(v.added)
	v.added, v.isOwner = none, false
	g.releaseIfUnused(ownerID)
}

func (g *Graph) check(e Edge) error {
	from, knownFrom := g.layers[e.From.Kind]
	to, knownTo := g.layers[e.To.Kind]
	switch {
	case !knownFrom || !knownTo:
		return fmt.Errorf("the layout lacks the kind %q or %q", e.From.Kind, e.To.Kind)
	case !isPlain(e, from, to) && from != 0 && from != g.lastLayer:
		return fmt.Errorf("a late edge cannot start at the kind %q, which is in a middle layer", e.From.Kind)
	case len(g.companions[e.To.Kind]) > 0:
		return fmt.Errorf("no edge may end at the companion kind %q", e.To.Kind)
	}
	return nil
}

func isPlain(e Edge, fromLayer, toLayer uint8) bool {
	return fromLayer < toLayer && e.Guard == "" && e.OpensAfter.IsZero()
}
