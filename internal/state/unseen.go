package state

import (
	"context"
	"slices"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// A client can hear of an object before our watch does. What is read live then serves one request and is not kept,
// because nothing would remove it if the watch had already delivered its deletion.

// catchUpPatience bounds that read, so that a refusal still comes quickly while the garden is away.
const catchUpPatience = 2 * time.Second

func readRecord(ctx context.Context, live Live, resource *gardener.Resource, key gardener.Key) record {
	ctx, cancel := context.WithTimeout(ctx, catchUpPatience)
	defer cancel()
	object, err := live.Get(ctx, resource, key, Whole)
	if err != nil {
		return nil // which grants nothing
	}
	return KindOf(resource).Trim(object).record
}

// CatchUp makes the view read live, once, each object that it looks up in vain.
func (v *View) CatchUp(ctx context.Context, live Live) {
	var read map[graph.Vertex]record
	v.catchUp = func(resource *gardener.Resource, key gardener.Key) record {
		object := Vertex(resource, key.Namespace, key.Name)
		if _, asked := read[object]; !asked {
			if read == nil {
				read = map[graph.Vertex]record{}
			}
			read[object] = readRecord(ctx, live, resource, key)
		}
		return read[object]
	}
}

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
	if kind == nil || resource != gardener.Seeds && !slices.Contains(kind.opens, kind.Kind) {
		return nil // only other objects say whose it is
	}
	view := g.View()
	known := view.Stored(kind, key)
	if seed, _ := known.Seeds(); known.Exists() && (resource != gardener.Shoots || seed != "") {
		return nil
	}
	found := readRecord(ctx, live, resource, key)
	if found == nil {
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

// describe gives what a record would state. The record may be nil.
func (g *Garden) describe(resource *gardener.Resource, key gardener.Key, r record) *statement {
	s := &statement{self: Vertex(resource, key.Namespace, key.Name), kind: KindOf(resource), garden: g, describing: true}
	if r != nil {
		g.mu.RLock()
		defer g.mu.RUnlock()
		r.relate(s)
	}
	return s
}
