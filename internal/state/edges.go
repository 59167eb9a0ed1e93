package state

import (
	"slices"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/graph"
)

func Vertex(resource *gardener.Resource, namespace, name string) graph.Vertex {
	return graph.Vertex{Kind: resource.Kind, Namespace: namespace, Name: name}
}

// ResourceOf gives the resource of a vertex, or nil for a kind that no graph has.
func ResourceOf(v graph.Vertex) *gardener.Resource {
	for _, resource := range gardener.Resources {
		if resource.Kind == v.Kind {
			return resource
		}
	}
	return nil
}

func KeyOf(v graph.Vertex) gardener.Key { return gardener.Key{Namespace: v.Namespace, Name: v.Name} }

// ClientVertex is the Seed or Shoot that a client's paths lead to.
func ClientVertex(client gardener.Client) graph.Vertex {
	return Vertex(client.Kind, client.Namespace, client.Name)
}

func GardenletOf(v graph.Vertex) gardener.Client {
	return gardener.GardenletOf(ResourceOf(v), KeyOf(v))
}

func seedVertex(name string) graph.Vertex { return Vertex(gardener.Seeds, "", name) }

// layers orders the kinds so that nearly every edge leads to a later layer; the graph indexes such edges, and has to
// search along the others. A kind that no edge leads to is in the first layer.
func layers() [][]string {
	later := [][]string{
		{"BackupBucket", "ControllerDeployment", "CredentialsBinding", "Gardenlet", "ManagedSeed", "Namespace",
			"SecretBinding"},
		{"BackupEntry", "ControllerInstallation"},
		{"Shoot"},
		{"Seed"},
	}
	var first []string
	for _, resource := range gardener.Resources {
		if !slices.Contains(slices.Concat(later...), resource.Kind) && resource.Kind != gardener.Events.Kind {
			first = append(first, resource.Kind)
		}
	}
	return append([][]string{first}, later...)
}

const byName = "metadata.name"

func newGraph(companions ...graph.Companion) *graph.Graph {
	companions = append(companions, graph.Companion{Kind: gardener.ShootStates.Kind})
	for _, resource := range gardener.Resources {
		for _, suffix := range gardener.ShootOwnedSuffixes[resource] {
			companions = append(companions, graph.Companion{Kind: resource.Kind, Suffix: suffix})
		}
	}
	for i := range companions {
		companions[i].OwnerKind, companions[i].Field = gardener.Shoots.Kind, byName
	}
	return graph.New(graph.Layout{Layers: layers(), Companions: companions})
}

// graphs is a set of the two graphs.
type graphs uint8

const (
	seedGraph graphs = 1 << iota
	shootGraph
	bothGraphs = seedGraph | shootGraph
)

// edgeList collects the edges that one object adds to the graphs.
type edgeList struct {
	self graph.Vertex
	kind *Kind
	// garden is for the few edges that depend on a second object.
	garden     *Garden
	seedEdges  []graph.Edge
	shootEdges []graph.Edge
	// listed are the graphs that show the object even if it adds no edge.
	listed graphs
	// flaws describe the malformed references, which add no edge.
	flaws []string
	// describing is set when the write policy asks about an object. Then only the edges that say whose the object is are
	// kept, and references lists the other objects that it names.
	describing bool
	references []Mention
}

// Mention is an object that another names, and the field that does.
type Mention struct {
	Field  string
	Object graph.Vertex
	// Distrusted names the rule, if any, by which our authorizers do not follow the reference.
	Distrusted hardening.Rule
}

func (s *edgeList) add(in graphs, edge graph.Edge) {
	if s.describing && edge.From != s.self {
		s.references = append(s.references, Mention{edge.Field, edge.From, hardening.Rule(edge.Guard)})
	}
	s.addDerived(in, edge)
}

// mentions notes a name that adds no edge, but could become one when it is copied to another field or object.
func (s *edgeList) mentions(field string, named graph.Vertex) {
	if s.describing {
		s.references = append(s.references, Mention{Field: field, Object: named})
	}
}

// mentionsTemplate notes all that a Seed made from a template would name.
func (s *edgeList) mentionsTemplate(field string, template seedReferences) {
	if s.describing {
		seed := edgeList{kind: KindOf(gardener.Seeds), describing: true}
		template.relate(&seed)
		for _, mention := range seed.references {
			s.mentions(field+mention.Field, mention.Object)
		}
	}
}

// addDerived is add for an object whose name is derived from this one's, and so was not chosen by a writer.
func (s *edgeList) addDerived(in graphs, edge graph.Edge) {
	if !slices.Contains(s.kind.edgeStarts, edge.From.Kind) {
		s.malformed(edge.Field + " adds an edge from a " + edge.From.Kind + ", which its row in state.Kinds does not list")
		return
	}
	if s.describing && edge.From != s.self {
		return
	}
	if in&seedGraph != 0 {
		s.seedEdges = append(s.seedEdges, edge)
	}
	if in&shootGraph != 0 {
		s.shootEdges = append(s.shootEdges, edge)
	}
}

// uses adds the edge by which whoever may use the object may use that vertex.
func (s *edgeList) uses(in graphs, field string, used graph.Vertex) {
	s.add(in, graph.Edge{From: used, To: s.self, Field: field})
}

// usesDerived is uses for a name that follows from the object's own.
func (s *edgeList) usesDerived(in graphs, field string, used graph.Vertex) {
	s.addDerived(in, graph.Edge{From: used, To: s.self, Field: field})
}

// usesNamed is uses for an optional name.
func (s *edgeList) usesNamed(in graphs, field string, resource *gardener.Resource, namespace, name string) {
	if name != "" {
		s.uses(in, field, Vertex(resource, namespace, name))
	}
}

// belongsTo adds the edge by which whoever may use that vertex may use the object.
func (s *edgeList) belongsTo(in graphs, field string, user graph.Vertex) {
	s.add(in, graph.Edge{From: s.self, To: user, Field: field})
}

// onSeed is belongsTo for an optional seed name.
func (s *edgeList) onSeed(in graphs, field, seed string) {
	if seed != "" {
		s.belongsTo(in, field, seedVertex(seed))
	}
}

// usesCredentials adds the edge for a reference that must be to a Secret or a WorkloadIdentity.
func (s *edgeList) usesCredentials(in graphs, field string, ref Reference) {
	if resource := ref.among(gardener.Secrets, gardener.WorkloadIdentities); resource != nil {
		s.uses(in, field, Vertex(resource, ref.Namespace, ref.Name))
	} else {
		s.malformed(field + " is neither a Secret nor a WorkloadIdentity")
	}
}

// usesEitherRef adds the edge for the credentialsRef of a section, or else the older secretRef.
func (s *edgeList) usesEitherRef(in graphs, section string, c *Credentials) {
	switch {
	case c == nil:
	case c.CredentialsRef != nil:
		s.usesCredentials(in, section+".credentialsRef", *c.CredentialsRef)
	case c.SecretRef != nil:
		s.uses(in, section+".secretRef", Vertex(gardener.Secrets, c.SecretRef.Namespace, c.SecretRef.Name))
	default:
		s.malformed(section + " has no credentialsRef")
	}
}

// resourcesOf adds the edges for the named resources that user may use.
func (s *edgeList) resourcesOf(in graphs, field string, resources []namedResource, namespace string,
	user graph.Vertex) {
	for _, r := range resources {
		if resource := r.ResourceRef.among(gardener.Secrets, gardener.WorkloadIdentities,
			gardener.ConfigMaps); resource != nil {
			s.add(in, graph.Edge{From: Vertex(resource, namespace, r.ResourceRef.Name), To: user, Field: field})
		}
	}
}

// usesWhileBootstrapping adds edges of the seed graph that hold only in the bootstrap window.
func (s *edgeList) usesWhileBootstrapping(opensAfter time.Time, field string, used ...graph.Vertex) {
	for _, v := range used {
		s.addDerived(seedGraph, graph.Edge{From: v, To: s.self, Field: field, OpensAfter: opensAfter})
	}
}

func (s *edgeList) malformed(description string) {
	s.flaws = append(s.flaws, description)
}
