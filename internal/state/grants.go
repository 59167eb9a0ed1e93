package state

import (
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// What the write policy asks about references: which an object has, and which a client has been given.

// Grants are the annotations that let clients name an object: ours, and that of Gardener v1.155.
type Grants struct {
	Ours      *string `json:"garden-admission/allowed-seeds,omitempty"`
	Gardeners *string `json:"seed.gardener.cloud/names,omitempty"`
}

// Listed gives the entries of one of them.
func Listed(annotation *string) []string {
	if annotation == nil {
		return nil
	}
	return strings.FieldsFunc(strings.Join(strings.Fields(*annotation), ""), func(c rune) bool { return c == ',' })
}

// Cover reports whether either lists the client, or is *.
func (g Grants) Cover(client gardener.Client) bool {
	return slices.ContainsFunc([][]string{Listed(g.Ours), Listed(g.Gardeners)}, func(names []string) bool {
		return slices.Contains(names, client.String()) || slices.Equal(names, []string{"*"})
	})
}

// Find gives what is kept of an object, which is nothing if it does not exist.
func (v *View) Find(resource *gardener.Resource, key gardener.Key) Trimmed {
	return Trimmed{Meta: Meta{Key: key}, record: v.get(resource, key)}
}

// Exists reports whether anything is kept of the object.
func (t Trimmed) Exists() bool { return t.record != nil }

// As gives the object's record, if it has that type.
func As[R Shoot | BackupEntry](t Trimmed) *R {
	r, _ := any(t.record).(*R)
	return r
}

// Seeds gives spec.seedName and status.seedName of the kinds that move between seeds.
func (t Trimmed) Seeds() (assigned, reported string) {
	switch r := t.record.(type) {
	case *Shoot:
		return r.SeedName, r.StatusSeedName
	case *BackupEntry:
		return r.Spec.SeedName, r.Status.SeedName
	}
	return "", ""
}

// References lists the objects that an object names, apart from those whose names are derived from its own. It runs
// the function that feeds the graphs, so that no field is listed twice.
func (v *View) References(resource *gardener.Resource, object Trimmed) []Mention {
	return v.garden.describe(resource, object.Key, object.record).references
}

// Users lists the Seeds and Shoots to which an object says that it belongs.
func (v *View) Users(resource *gardener.Resource, object Trimmed) (users []graph.Vertex) {
	s := v.garden.describe(resource, object.Key, object.record)
	for _, edge := range slices.Concat(s.seedEdges, s.shootEdges) {
		users = append(users, edge.To)
	}
	return users
}

// NamedFor lists what a seed's ManagedSeed or Gardenlet names, or a self-hosted Shoot does.
func (v *View) NamedFor(client gardener.Client) []Mention {
	names := func(resource *gardener.Resource, key gardener.Key) []Mention {
		found := v.Find(resource, key)
		mentions := v.References(resource, found)
		if agent, isAgent := found.record.(interface{ apparentReferences() []Mention }); isAgent {
			mentions = append(mentions, agent.apparentReferences()...)
		}
		return mentions
	}
	if client.Kind == gardener.Shoots {
		return names(gardener.Shoots, client.Key)
	}
	key := client.GardenletKey()
	return append(names(gardener.ManagedSeeds, key), names(gardener.Gardenlets, key)...)
}

func (a *Agent) apparentReferences() []Mention { return a.apparent }

// GraphOf gives the graph in which a client's paths are.
func (v *View) GraphOf(client gardener.Client) *graph.Graph {
	for _, kind := range Kinds {
		if v.garden.tables[kind.Resource].phase.Load() == unseen {
			v.need(kind.Resource)
		}
	}
	if client.Kind == gardener.Seeds {
		return v.garden.SeedGraph
	}
	return v.garden.ShootGraph
}

// Held gives a test for whether a client has an object in its own right: by a path to its Shoot, or by a path to its
// Seed that passes through no Shoot. What a seed has through a Shoot, it must lose when that Shoot leaves, and the
// same goes for a BackupEntry that is leaving it.
func (v *View) Held(client gardener.Client, now time.Time) func(graph.Vertex) bool {
	g, target := v.GraphOf(client), ClientVertex(client)
	mayLeave := func(edge graph.Hop) bool {
		if edge.From.Kind != gardener.BackupEntries.Kind {
			return edge.From.Kind == gardener.Shoots.Kind
		}
		entry, _ := v.cached(gardener.BackupEntries, KeyOf(edge.From)).(*BackupEntry)
		return entry == nil || entry.Spec.SeedName != edge.To.Name
	}
	// The search runs backwards, because the client's own objects are few, while a shared one leads to every Shoot.
	own := sync.OnceValue(func() map[graph.Vertex]bool {
		found := map[graph.Vertex]bool{target: true}
		for object := range graph.Walk(target, g.Incoming, func(edge graph.Hop) bool {
			return edge.Guard == "" && edge.Open(now) && !mayLeave(edge)
		}) {
			found[object] = true
		}
		return found
	})
	return func(object graph.Vertex) bool {
		return g.Reaches(object, target, now) == graph.Reachable && (client.Kind == gardener.Shoots || own()[object])
	}
}

// EdgesTo lists the edges of both graphs that end at an object.
func (v *View) EdgesTo(object graph.Vertex) []graph.Hop {
	return append(v.garden.SeedGraph.Incoming(object), v.garden.ShootGraph.Incoming(object)...)
}

// BootstrappedByAdministrator reports whether a seed's certificate was requested with a token that no client can
// create. Kubernetes removes such a request an hour after it was approved.
func (v *View) BootstrappedByAdministrator(seed gardener.Client) bool {
	return slices.ContainsFunc(v.garden.SeedGraph.Incoming(ClientVertex(seed)), func(edge graph.Hop) bool {
		csr, _ := v.cached(gardener.CertificateSigningRequests, KeyOf(edge.From)).(*clientCSR)
		if csr == nil || csr.subject != edge.To {
			return false
		}
		token := gardener.TokenOf(csr.requester)
		return csr.requester == gardener.TokenUser(token) && token != seed.TokenName() && v.TokenOwners(token) == nil
	})
}
