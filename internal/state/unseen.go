package state

import (
	"context"
	"slices"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// catchUpPatience bounds an authorizer's live read, which holds one of the API server's seats.
const catchUpPatience = time.Second

// UnseenUsers gives the vertices that an object leads to in a graph, itself among them, if it exists and our watch has
// not delivered it. A Shoot that we know without a seed counts as such, for it may just have been scheduled.
func (g *Garden) UnseenUsers(ctx context.Context, live Live, in *graph.Graph, object graph.Vertex) []graph.Vertex {
	resource, key := ResourceOf(object), gardener.Key{Namespace: object.Namespace, Name: object.Name}
	if shoot, owned := gardener.OwningShoot(resource, key.Name); owned {
		resource, key.Name = gardener.Shoots, shoot
	} else if resource == gardener.ShootStates {
		resource = gardener.Shoots
	}
	kind := KindOf(resource)
	if kind == nil || resource != gardener.Seeds && !slices.Contains(kind.edgeStarts, kind.Kind) {
		return nil // only other objects say whose it is
	}
	view := g.View()
	known := view.cached(resource, key)
	if shoot, isShoot := known.(*Shoot); known != nil && (!isShoot || shoot.SeedName != "") {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, catchUpPatience)
	defer cancel()
	found := g.Reader(live).answer(ctx, read{resource, key, Whole}).record
	if found == nil { // or the read failed: the request is refused as Gardener's controller refuses it
		return nil
	}
	s := g.describe(resource, key, found)
	users, edges := []graph.Vertex{s.self}, s.seedEdges
	if in == g.ShootGraph {
		edges = s.shootEdges
	}
	for _, edge := range edges {
		users = append(users, edge.To)
	}
	return users
}

// describe gives a record's references and owners, and leaves the graphs alone. The record may be nil.
func (g *Garden) describe(resource *gardener.Resource, key gardener.Key, r record) *edgeList {
	s := &edgeList{self: Vertex(resource, key.Namespace, key.Name), kind: KindOf(resource), garden: g, describing: true}
	if r != nil {
		g.mu.RLock()
		defer g.mu.RUnlock()
		r.relate(s)
	}
	return s
}
