package rules_test

import (
	"reflect"
	"slices"
	"strings"

	"example.com/garden-admission/pkg/graph"
)

// The oracle's view of whose an object is. It reads the objects themselves, and not the graph.

// shootParts gives the role of each object that a gardenlet names after a Shoot, by kind and suffix.
var shootParts = map[string]string{
	"Secret ca-cluster": "ca-cluster", "Secret monitoring": "monitoring", "Secret ssh-keypair": "ssh-keypair",
	"Secret ssh-keypair.old": "ssh-keypair", "InternalSecret ca-client": "ca-client",
	"ConfigMap ca-cluster": "ca-cluster", "ConfigMap ca-kubelet": "ca-kubelet",
}

func shootPart(v graph.Vertex) (shoot, role string) {
	shoot, suffix, _ := strings.Cut(v.Name, ".")
	return shoot, shootParts[v.Kind+" "+suffix]
}

func issuerSecret(shoot graph.Vertex) graph.Vertex {
	project := strings.TrimPrefix(shoot.Namespace, "garden-")
	return vertex("Secret", "gardener-system-shoot-issuer", project+"--"+uidOf("Shoot", shoot.Name))
}

func (o *oracle) gardenlet() graph.Vertex {
	if o.isSeed() {
		return vertex("Gardenlet", "garden", o.self.Name)
	}
	return vertex("Gardenlet", o.self.Namespace, "self-hosted-shoot-"+o.self.Name)
}

func (o *oracle) lease() graph.Vertex {
	if o.isSeed() {
		return vertex("Lease", "gardener-system-seed-lease", o.self.Name)
	}
	return vertex("Lease", o.self.Namespace, "self-hosted-shoot-"+o.self.Name)
}

func (o *oracle) generatedSecret(bucket string) graph.Vertex {
	if o.isSeed() {
		return vertex("Secret", "garden", "generated-bucket-"+bucket)
	}
	return vertex("Secret", "kube-system", "generated-bucket-"+bucket)
}

// isAssigned reports whether an object says that it is the client's.
func (o *oracle) isAssigned(object tree) bool {
	if !o.isSeed() {
		return at[string](object, "spec", "shootRef", "name") == o.self.Name
	}
	return slices.Contains([]string{at[string](object, "spec", "seedName"), at[string](object, "status", "seedName"),
		at[string](object, "spec", "seedRef", "name")}, o.self.Name)
}

// runs leaves out the Shoots of child seeds, which a parent reads but never writes.
func (o *oracle) runs(namespace, name string) bool {
	shoot := vertex("Shoot", namespace, name)
	return shoot == o.self || o.isSeed() && o.isAssigned(o.objects[shoot])
}

func (o *oracle) hosts(seed string) bool {
	return o.runs("garden", at[string](o.objects[vertex("ManagedSeed", "garden", seed)], "spec", "shoot", "name"))
}

func (o *oracle) hasAny(kind string, holds func(graph.Vertex, tree) bool) bool {
	for name, object := range o.objects {
		if name.Kind == kind && object != nil && holds(name, object) {
			return true
		}
	}
	return false
}

// isBootstrapCredential holds for the client's own, and for its children's.
func (o *oracle) isBootstrapCredential(v graph.Vertex) bool {
	isFor := func(namespace, name string) bool {
		account := "gardenlet-bootstrap-" + name
		return v == vertex("Secret", "kube-system", "bootstrap-token-"+tokenID(namespace, name)) ||
			v == vertex("ServiceAccount", namespace, account) ||
			v == vertex("ClusterRoleBinding", "", "gardener.cloud:system:seed-bootstrapper:"+namespace+":"+account)
	}
	return isFor(o.gardenlet().Namespace, o.self.Name) || o.hasAny("ManagedSeed", func(child graph.Vertex, _ tree) bool {
		return o.hosts(child.Name) && isFor(child.Namespace, child.Name)
	})
}

func hasOwner(object tree, kind string, holds func(name string) bool) bool {
	return slices.ContainsFunc(at[[]any](object, "metadata", "ownerReferences"), func(owner any) bool {
		return at[string](owner, "kind") == kind && holds(at[string](owner, "name"))
	})
}

// owns judges the stored object, or the new one if there is none.
func (o *oracle) owns(v graph.Vertex, object tree) bool {
	if shoot, role := shootPart(v); role != "" {
		return o.runs(v.Namespace, shoot)
	}
	switch v.Kind {
	case "Seed", "Gardenlet":
		return v == o.self || v == o.gardenlet()
	case "ManagedSeed":
		return o.hosts(v.Name)
	case "Shoot", "ShootState":
		return o.runs(v.Namespace, v.Name)
	case "BackupBucket":
		return o.isAssigned(object) && !o.hasAny("Seed", func(seed graph.Vertex, _ tree) bool {
			return seed != o.self && uidOf("Seed", seed.Name) == v.Name
		})
	case "BackupEntry":
		return o.isAssigned(object) || hasOwner(object, "Shoot", func(name string) bool { return o.runs(v.Namespace, name) })
	case "Bastion":
		return o.isAssigned(object) || o.runs(v.Namespace, at[string](object, "spec", "shootRef", "name"))
	case "ControllerInstallation":
		return o.isAssigned(object)
	case "Lease":
		return v == o.lease() || o.isInOwnSpace(v, o.self.Name+"--")
	case "ServiceAccount", "ClusterRoleBinding":
		return o.isBootstrapCredential(v) || o.isInOwnSpace(v, "extension-shoot--"+o.self.Name+"--")
	case "Secret":
		return o.ownsSecret(v)
	}
	return v.Kind == "CertificateSigningRequest" || v.Kind == "Event"
}

// isInOwnSpace holds in a seed's namespace. A self-hosted shoot shares its namespace, and has a prefix instead.
func (o *oracle) isInOwnSpace(v graph.Vertex, prefix string) bool {
	if o.isSeed() {
		return v.Namespace == "seed-"+o.self.Name
	}
	return v.Namespace == o.self.Namespace && strings.HasPrefix(v.Name, prefix)
}

func (o *oracle) ownsSecret(v graph.Vertex) bool {
	bucket := strings.TrimPrefix(v.Name, "generated-bucket-")
	return o.isBootstrapCredential(v) || hasOwner(o.objects[v], "ManagedSeed", o.hosts) ||
		v == o.generatedSecret(bucket) && o.isAssigned(o.objects[vertex("BackupBucket", "", bucket)]) ||
		o.hasAny("Shoot", func(shoot graph.Vertex, _ tree) bool {
			return v == issuerSecret(shoot) && o.runs(shoot.Namespace, shoot.Name)
		})
}

func (o *oracle) mayDelete(v graph.Vertex, old tree) bool {
	switch v.Kind {
	case "Seed":
		child := o.objects[vertex("ManagedSeed", "garden", v.Name)]
		return o.hosts(v.Name) && at[string](child, "metadata", "deletionTimestamp") != ""
	case "BackupEntry":
		return o.owns(v, old) && strings.HasPrefix(v.Name, "source-")
	}
	return o.owns(v, old) || o.self.Name == "new" && v == vertex("Secret", "kube-system", "bootstrap-token-admin1")
}

func (o *oracle) backsUpWith(v graph.Vertex) bool {
	spec := o.objects[o.self]["spec"] // a Shoot's backup section is in one of its worker pools
	return namedIn([]any{at[any](spec, "backup"), at[any](spec, "provider")}, "", vertices{})[v] ||
		o.hasAny("BackupBucket", func(_ graph.Vertex, bucket tree) bool {
			return o.isAssigned(bucket) && namedIn(bucket["spec"], "", vertices{})[v]
		})
}

func (o *oracle) trespasses(v graph.Vertex, object, old tree) []breach {
	noFinalizers := tree{"metadata": tree{"finalizers": nil}}
	switch {
	case object == nil && !o.mayDelete(v, old):
		return []breach{{deletesForeign, ""}}
	case object == nil, old == nil && o.owns(v, object), old != nil && o.owns(v, old):
		return nil
	case old != nil && o.backsUpWith(v) && reflect.DeepEqual(merged(object, noFinalizers), merged(old, noFinalizers)):
		return nil
	}
	return []breach{{writesForeign, ""}}
}

// isUsualOwner holds for the owner that a gardenlet gives an object. With another UID, the object would be collected.
func (o *oracle) isUsualOwner(v graph.Vertex, object tree, owner any) bool {
	kind, name := at[string](owner, "kind"), at[string](owner, "name")
	shoot, role := shootPart(v)
	switch {
	case at[string](owner, "uid") != uidOf(kind, name) && v.Kind != "Lease": // a client may lose its own Lease
		return false
	case role != "":
		return kind == "Shoot" && name == shoot
	case v.Kind == "Bastion":
		return kind == "Shoot" && name == at[string](object, "spec", "shootRef", "name")
	case v.Kind == "BackupEntry":
		return kind == "Shoot" && o.runs(v.Namespace, name)
	case v.Kind == "Lease", v.Kind == "BackupBucket" && o.isSeed():
		return kind == o.self.Kind && name == o.self.Name
	}
	return kind == "BackupBucket" && v == o.generatedSecret(name)
}
