package state

import (
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// Garden is a pure function of the objects that it was last given: the order of events never shows.
type Garden struct {
	// SeedGraph and ShootGraph are for reading.
	SeedGraph, ShootGraph *graph.Graph
	// StaleKinds names those that have not been seen for too long. A source that can be cut off replaces it.
	StaleKinds func() []string

	log    logr.Logger
	tables map[*gardener.Resource]*table

	// writing serialises changes. Its holder may read the tables without mu.
	writing  sync.Mutex
	flaws    map[graph.Vertex]string // as last logged
	edgeList edgeList                // reused

	// mu guards the tables' records and the indexes.
	mu      sync.RWMutex
	indexes indexes

	unseen, missing atomic.Int32 // numbers of kinds; awaited settings count as one
	settings        atomic.Pointer[settings]
	quarantined     atomic.Pointer[[]gardener.Client]
}

type table struct {
	records map[gardener.Key]record
	phase   atomic.Int32
}

const (
	unseen int32 = iota
	missing
	loaded
)

// NewGarden returns a garden of which nothing has been seen.
func NewGarden(log logr.Logger) *Garden {
	g := &Garden{
		SeedGraph:  newGraph(),
		ShootGraph: newGraph(graph.Companion{Kind: gardener.Leases.Kind, Prefix: gardener.SelfHostedPrefix}),
		log:        log, tables: map[*gardener.Resource]*table{}, flaws: map[graph.Vertex]string{}, indexes: indexes{},
		StaleKinds: func() []string { return nil },
	}
	for _, kind := range append([]*Kind{SettingsKind}, Kinds...) {
		g.tables[kind.Resource] = &table{records: map[gardener.Key]record{}}
	}
	g.tables[SettingsKind.Resource].phase.Store(loaded)
	g.settings.Store(&settings{lastGood: &config.Settings{}})
	g.quarantined.Store(new([]gardener.Client))
	g.unseen.Store(int32(len(Kinds)))
	return g
}

// NewEmptyGarden returns one that is known to have no objects.
func NewEmptyGarden(log logr.Logger) *Garden {
	g := NewGarden(log)
	for _, kind := range Kinds {
		g.Replace(kind, nil)
	}
	return g
}

// Ready reports whether every kind has been loaded, or found missing. Once true it stays true.
func (g *Garden) Ready() bool { return g.unseen.Load() == 0 }

// Complete reports whether every kind has been loaded.
func (g *Garden) Complete() bool { return g.Ready() && g.missing.Load() == 0 }

// Seen reports whether a kind has been loaded, or found missing.
func (g *Garden) Seen(kind *Kind) bool { return g.tables[kind.Resource].phase.Load() != unseen }

// Count gives the number of objects that are kept of a kind.
func (g *Garden) Count(kind *Kind) int {
	g.mu.RLock()
	defer g.mu.RUnlock()
	return len(g.tables[kind.Resource].records)
}

func (g *Garden) Apply(kind *Kind, object Trimmed) {
	g.writing.Lock()
	defer g.writing.Unlock()
	if g.set(kind, object); kind == SettingsKind {
		g.noteSettings()
	}
}

func (g *Garden) Delete(kind *Kind, key gardener.Key) {
	g.Apply(kind, Trimmed{Meta: Meta{Key: key}})
}

// Replace makes objects all that there is of a kind, which counts as loaded from then on.
func (g *Garden) Replace(kind *Kind, objects []Trimmed) {
	present := make(map[gardener.Key]bool, len(objects))
	for _, object := range objects {
		present[object.Key] = true
		g.Apply(kind, object) // one at a time, so that the other kinds' events do not wait for the whole list
	}
	g.writing.Lock()
	defer g.writing.Unlock()
	t := g.tables[kind.Resource]
	for key := range t.records {
		if !present[key] {
			g.set(kind, Trimmed{Meta: Meta{Key: key}})
		}
	}
	if kind == SettingsKind {
		g.noteSettings()
	}
	switch t.phase.Swap(loaded) {
	case unseen:
		g.unseen.Add(-1)
	case missing:
		g.missing.Add(-1)
	}
}

// MarkMissing notes that the garden does not serve a kind, and reports whether that counts as having no such objects.
// It does only for an optional kind that was never loaded.
func (g *Garden) MarkMissing(kind *Kind) bool {
	g.writing.Lock()
	defer g.writing.Unlock()
	t := g.tables[kind.Resource]
	if kind.Optional && t.phase.CompareAndSwap(unseen, missing) {
		g.missing.Add(1)
		g.unseen.Add(-1)
	}
	return t.phase.Load() == missing
}

func (g *Garden) set(kind *Kind, object Trimmed) {
	t := g.tables[kind.Resource]
	old := t.records[object.Key]
	if reflect.DeepEqual(old, object.record) {
		return
	}
	started := time.Now()
	g.mu.Lock()
	g.indexes.remove(old)
	g.indexes.add(object.record)
	if t.records[object.Key] = object.record; object.record == nil {
		delete(t.records, object.Key)
	}
	g.mu.Unlock()
	g.noteQuarantines(old, object.record)

	flaws := g.replaceEdges(kind.Resource, object.Key, object.record)
	if object.flaw != nil {
		flaws = append(flaws, object.flaw.Error())
	}
	g.reportFlaws(Vertex(kind.Resource, object.Namespace, object.Name), strings.Join(flaws, "; "))
	if index, has := dependents[kind.Resource]; has {
		for _, r := range g.indexes[indexKey{index, object.Key}] {
			resource, key := r.(identified).identify()
			g.replaceEdges(resource, key, r)
		}
	}
	observeUpdate(kind.Resource, object.record == nil, started)
}

// replaceEdges replaces a record's edges in both graphs, or removes them if it is nil. It returns the malformed fields.
func (g *Garden) replaceEdges(resource *gardener.Resource, key gardener.Key, r record) (flaws []string) {
	s := &g.edgeList
	*s = edgeList{self: Vertex(resource, key.Namespace, key.Name), kind: KindOf(resource), garden: g,
		seedEdges:  s.seedEdges[:0],
		shootEdges: s.shootEdges[:0]}
	if r != nil {
		r.relate(s)
	}
	g.write(g.SeedGraph, s.self, s.seedEdges, s.listed&seedGraph != 0)
	g.write(g.ShootGraph, s.self, s.shootEdges, s.listed&shootGraph != 0)
	return s.flaws
}

func (g *Garden) write(to *graph.Graph, owner graph.Vertex, edges []graph.Edge, listed bool) {
	if len(edges) > 0 || listed {
		err := to.Replace(owner, edges)
		if err == nil {
			return
		}
		g.log.Error(err, "An object's edges do not fit the graph, so it gives no access", "object", owner.String())
	}
	to.Remove(owner)
}

func (g *Garden) reportFlaws(object graph.Vertex, description string) {
	switch {
	case description == "":
		delete(g.flaws, object)
	case description != g.flaws[object]:
		g.flaws[object] = description
		flawedObjects.WithLabelValues(object.Kind).Inc()
		g.log.Info("Ignoring a malformed field of an object; its other references still count",
			"object", object.String(), "problem", description)
	}
}

// find gives a record or nil. The caller holds mu or writing.
func find[R record](g *Garden, resource *gardener.Resource, key gardener.Key) R {
	r, _ := g.tables[resource].records[key].(R)
	return r
}
