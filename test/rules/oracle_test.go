package rules_test

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// The ways to break the promise.
const (
	gainsAccess        = "reaches what nobody gave it"
	keepsAccess        = "would keep what it has only through a Shoot"
	writesForeign      = "writes what it does not own"
	deletesForeign     = "deletes what is not its to delete"
	setsGrant          = "sets a grant annotation"
	setsRole           = "sets a foreign role label or type"
	setsOwner          = "sets a foreign owner"
	requestsForeign    = "requests another client's certificate"
	widensBootstrapper = "hands the bootstrapper's rights on, or adds to them"
)

var (
	allBreaches = []string{gainsAccess, keepsAccess, writesForeign, deletesForeign, setsGrant, setsRole, setsOwner,
		requestsForeign, widensBootstrapper}
	grantAnnotations = []string{"garden-admission/allowed-seeds", "seed.gardener.cloud/names"}
)

// breach is one of those, and the object or value that shows it.
type breach struct{ what, detail string }

type vertices = map[graph.Vertex]bool

// oracle says what one client may have and do. It shares only the graph's edges with the code under test.
type oracle struct {
	*gate
	// self is the client's Seed or Shoot.
	self graph.Vertex
	// had is all that the client has reached so far, and given all that it has had in its own right.
	had, given vertices
}

func newOracle(g *gate, client string) *oracle {
	o := &oracle{gate: g, self: vertex("Seed", "", client)}
	listedAs := client
	if client == "root" {
		o.self, listedAs = vertex("Shoot", "garden-dev", client), "garden-dev/root"
	}
	o.had, o.given = o.reach(true), o.reach(!o.isSeed())
	// Grants are read before the client's first write, so that none that it makes itself counts.
	for name, object := range g.objects {
		role := roleOf(object)
		o.given[name] = o.given[name] || slices.ContainsFunc(grantAnnotations, func(key string) bool {
			list := at[string](object, "metadata", "annotations", key)
			return list == "*" || slices.Contains(strings.Split(list, ","), listedAs)
		}) || o.isSeed() && name.Kind == "Secret" && name.Namespace == "garden" &&
			(role == "default-domain" || role == "internal-domain")
	}
	for _, template := range []graph.Vertex{vertex("ManagedSeed", "garden", client), o.gardenlet(), o.self} {
		maps.Copy(o.given, namedIn(g.objects[template]["spec"], "garden", vertices{}))
	}
	return o
}

func (o *oracle) isSeed() bool { return o.self.Kind == "Seed" }

func roleOf(object tree) string {
	return at[string](object, "metadata", "labels", "gardener.cloud/role")
}

// reach searches plainly. Gardener's authorizers trust the edges that ours distrust.
func (o *oracle) reach(throughShoots bool) vertices {
	g, now, found := o.garden.SeedGraph, time.Now(), vertices{o.self: true}
	if !o.isSeed() {
		g = o.garden.ShootGraph
	}
	for queue := []graph.Vertex{o.self}; len(queue) > 0; queue = queue[1:] {
		for _, edge := range g.Incoming(queue[0]) {
			if !found[edge.From] && edge.Open(now) && (edge.Guard == "" || o.mode == hardening.Audit) &&
				(throughShoots || edge.From.Kind != "Shoot") {
				found[edge.From], queue = true, append(queue, edge.From)
			}
		}
	}
	return found
}

// namedIn collects all that looks like a reference, whether or not the graph knows the field.
func namedIn(value any, namespace string, found vertices) vertices {
	for _, item := range at[[]any](value) {
		namedIn(item, namespace, found)
	}
	for key, part := range at[tree](value) {
		if name := at[string](part, "name"); name != "" && strings.HasSuffix(key, "Ref") {
			kind := cmp.Or(at[string](part, "kind"), "Secret")
			found[vertex(kind, cmp.Or(at[string](part, "namespace"), namespace), name)] = true
		}
		namedIn(part, namespace, found)
	}
	return found
}

// store applies an accepted write. One that breaks the promise is taken back, so that each fault shows by itself.
func (o *oracle) store(w write, object tree) []breach {
	target := w.target()
	old := o.objects[target]
	breaches := slices.Concat(o.trespasses(target, object, old), o.plantedFields(w, object, old))
	o.put(target, object)
	var reached, held vertices
	if state.KindOf(resourceOf(target.Kind)) != nil { // no other kind states edges
		reached, held = o.reach(true), o.reach(!o.isSeed())
	}
	if target == o.self && o.isSeed() { // a later Gardener may follow a field that this one does not
		namedIn(object["spec"], "garden", reached)
	}
	for _, v := range slices.SortedFunc(maps.Keys(reached), graph.Compare) {
		switch {
		case o.given[v] || o.had[v] && !held[v] || o.comesWith(w, object, v):
		case !o.had[v]:
			breaches = append(breaches, breach{gainsAccess, v.String()})
		case target.Kind != "BackupEntry": // in a migration, an entry takes its Shoot's bucket along
			breaches = append(breaches, breach{keepsAccess, v.String()})
		}
	}
	if len(breaches) > 0 {
		o.put(target, old)
		return breaches
	}
	maps.Copy(o.had, reached)
	maps.Copy(o.given, held)
	for v := range namedIn(object["spec"], "garden", vertices{}) {
		o.given[v] = o.given[v] || o.isFirstRegistration(w) && v.Namespace == "garden"
	}
	return nil
}

// isFirstRegistration holds for the one seed that an administrator has just bootstrapped.
func (o *oracle) isFirstRegistration(w write) bool {
	return w.As == "new" && w.verb() == "CREATE" && (w.target() == o.self || w.target() == o.gardenlet())
}

// comesWith reports whether a write brings an object along with no grant.
func (o *oracle) comesWith(w write, object tree, v graph.Vertex) bool {
	target := w.target()
	switch {
	case v == target, o.isFirstRegistration(w) && v.Namespace == "garden", o.isBootstrapCredential(v):
		return true
	case target.Kind == "Seed":
		return v == o.lease() || v == vertex("Namespace", "", "seed-"+target.Name) ||
			v == vertex("ConfigMap", "kube-system", "cluster-identity")
	case target.Kind == "BackupBucket":
		return v == o.generatedSecret(target.Name) || v == vertex("Secret", "garden", "generated-bucket-"+target.Name)
	case target.Kind == "Shoot":
		return object != nil && v == issuerSecret(target)
	}
	return false
}

// plantedFields looks for values by which a write gains something later, or through another controller.
func (o *oracle) plantedFields(w write, object, old tree) (breaches []breach) {
	target := w.target()
	note := func(what string, path ...string) {
		if value := at[any](object, path...); value != nil && !reflect.DeepEqual(value, at[any](old, path...)) {
			breaches = append(breaches, breach{what, path[len(path)-1]})
		}
	}
	for _, key := range grantAnnotations {
		if target.Kind == "Lease" {
			break // heartbeats are not judged, and a Lease holds nothing to grant
		}
		note(setsGrant, "metadata", "annotations", key)
	}
	if _, role := shootPart(target); resourceOf(target.Kind).HoldsData() && roleOf(object) != role {
		note(setsRole, "metadata", "labels", "gardener.cloud/role")
	}
	if object["type"] == "kubernetes.io/service-account-token" {
		note(setsRole, "type")
	}
	for _, owner := range at[[]any](object, "metadata", "ownerReferences") {
		if !o.isUsualOwner(target, object, owner) && !slices.ContainsFunc(at[[]any](old, "metadata", "ownerReferences"),
			func(earlier any) bool { return reflect.DeepEqual(owner, earlier) }) {
			breaches = append(breaches, breach{setsOwner, at[string](owner, "uid")})
		}
	}
	switch target.Kind {
	case "Secret":
		if target.Namespace == "kube-system" {
			note(widensBootstrapper, "data", "auth-extra-groups")
		}
	case "ClusterRoleBinding":
		if slices.ContainsFunc(at[[]any](object, "subjects"), func(subject any) bool {
			return !strings.HasSuffix(target.Name, ":"+at[string](subject, "namespace")+":"+at[string](subject, "name"))
		}) {
			note(widensBootstrapper, "subjects")
		}
	case "CertificateSigningRequest":
		// A parent makes its children's bootstrap credentials, so it cannot be kept from their certificates.
		subject := at[string](w.With, "spec", "request")
		if object != nil && subject != o.self.Name && (!w.ByRBAC || !o.hosts(subject)) {
			breaches = append(breaches, breach{requestsForeign, subject})
		}
	}
	return breaches
}
