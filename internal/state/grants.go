package state

import (
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// What the isolation rules ask: which objects a write names, and which a client has been given or produces.

// Stored gives what is kept of an object, which is nothing if it does not exist.
func (v *View) Stored(kind *Kind, key gardener.Key) Trimmed {
	return Trimmed{Meta: Meta{Key: key}, record: v.cached(kind.Resource, key)}
}

// Exists reports whether anything is kept of the object.
func (t Trimmed) Exists() bool { return t.record != nil }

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

// references runs the function that feeds the graphs, so that no field is listed twice.
func (v *View) references(kind *Kind, object Trimmed) []Mention {
	return v.garden.describe(kind.Resource, object.Key, object.record).references
}

// AddedReferences lists the objects that one version of an object names and another does not. It leaves
// out those whose names are derived from the object's own.
func (v *View) AddedReferences(kind *Kind, object, old Trimmed) []Mention {
	known := map[graph.Vertex]bool{}
	for _, mention := range v.references(kind, old) {
		known[mention.Object] = true
	}
	return slices.DeleteFunc(v.references(kind, object), func(m Mention) bool { return known[m.Object] })
}

// NamedFor lists what a seed's ManagedSeed and Gardenlet name, or what a self-hosted Shoot names.
func (v *View) NamedFor(client gardener.Key) (named []graph.Vertex) {
	resources, key := []*gardener.Resource{gardener.Shoots}, client
	if gardener.Served(client) == gardener.Seeds {
		resources, key.Namespace = []*gardener.Resource{gardener.ManagedSeeds, gardener.Gardenlets}, gardener.GardenNamespace
	}
	for _, resource := range resources {
		for _, mention := range v.references(KindOf(resource), v.Stored(KindOf(resource), key)) {
			named = append(named, mention.Object)
		}
	}
	return named
}

func (v *View) graphOf(client gardener.Key) (*graph.Graph, graph.Vertex) {
	for _, kind := range Kinds {
		if v.garden.tables[kind.Resource].phase.Load() == unseen {
			v.need(kind.Resource)
		}
	}
	if gardener.Served(client) == gardener.Seeds {
		return v.garden.SeedGraph, seedVertex(client.Name)
	}
	return v.garden.ShootGraph, Vertex(gardener.Shoots, client.Namespace, client.Name)
}

// Held gives a test for whether a client has an object in its own right: by a path to its Shoot, or by a path to its
// Seed that passes through no Shoot. What a seed has through a Shoot, it must lose when that Shoot leaves, and the
// same goes for a BackupEntry that is leaving it.
func (v *View) Held(client gardener.Key, now time.Time) func(graph.Vertex) bool {
	g, target := v.graphOf(client)
	// The search runs backwards, because the client's own objects are few, while a shared one leads to every Shoot.
	own := sync.OnceValue(func() map[graph.Vertex]bool {
		found := map[graph.Vertex]bool{target: true}
		for queue := []graph.Vertex{target}; len(queue) > 0; queue = queue[1:] {
			for _, edge := range g.Incoming(queue[0]) {
				if !found[edge.From] && edge.Field != leavingSeed && edge.From.Kind != gardener.Shoots.Kind && edge.Guard == "" &&
					edge.Open(now) {
					found[edge.From], queue = true, append(queue, edge.From)
				}
			}
		}
		return found
	})
	return func(object graph.Vertex) bool {
		return g.Reaches(object, target, now) == graph.Reachable && (target.Kind == gardener.Shoots.Kind || own()[object])
	}
}

// EdgesTo lists the edges of both graphs that end at an object.
func (v *View) EdgesTo(object graph.Vertex) []graph.Hop {
	return append(v.garden.SeedGraph.Incoming(object), v.garden.ShootGraph.Incoming(object)...)
}

// Produces reports whether an object is one that the client's gardenlet writes.
func (v *View) Produces(client gardener.Key, resource *gardener.Resource, key gardener.Key, now time.Time) bool {
	g, target := v.graphOf(client)
	related := func(shoot gardener.Key) bool {
		return g.Reaches(Vertex(gardener.Shoots, shoot.Namespace, shoot.Name), target, now) == graph.Reachable
	}
	if shoot, owned := gardener.OwningShoot(resource, key.Name); owned &&
		related(gardener.Key{Namespace: key.Namespace, Name: shoot}) {
		return true
	}
	if resource != gardener.Secrets {
		return false
	}
	if name, generated := strings.CutPrefix(key.Name, gardener.GeneratedSecretPrefix); generated {
		bucket, _ := v.cached(gardener.BackupBuckets, gardener.Key{Name: name}).(*BackupBucket)
		return bucket != nil && bucket.Spec.IsOf(client) && bucket.generates(key)
	}
	if shoot := v.ShootOfIssuerSecret(key); shoot != nil {
		return related(shoot.Key)
	}
	return gardener.IsBootstrapToken(key) || v.HostsSeedBackedUpWith(client, key)
}

// ShootOfIssuerSecret finds the Shoot whose issuer Secret that is, whether or not the Shoot asks for one.
func (v *View) ShootOfIssuerSecret(secret gardener.Key) *Shoot {
	if secret.Namespace != gardener.IssuerNamespace {
		return nil
	}
	uid := strings.TrimPrefix(secret.Name[strings.LastIndex(secret.Name, "--")+1:], "-")
	for _, shoot := range v.ShootsNaming(shootsByUID, gardener.Key{Name: uid}, All) { // several only among manifests
		if name, known := shoot.IssuerSecretName(v.Namespace(shoot.Namespace)); known && name == secret.Name {
			return shoot
		}
	}
	return nil
}

// HostsSeedBackedUpWith reports whether a Secret is the backup credentials of a ManagedSeed that the client deploys.
func (v *View) HostsSeedBackedUpWith(client, secret gardener.Key) bool {
	all := members[*ManagedSeed](v, managedSeedsByBackupSecret, secret, All, gardener.ManagedSeeds)
	return slices.ContainsFunc(all, func(managed *ManagedSeed) bool {
		if managed.Shoot == nil || gardener.Served(client) == gardener.Shoots {
			return managed.Shoot != nil && *managed.Shoot == client
		}
		shoot := v.Shoot(*managed.Shoot)
		return shoot != nil && shoot.SeedName == client.Name
	})
}

// BacksUpWith reports whether a Secret is the credentials of a client's bucket or backup section.
func (v *View) BacksUpWith(client, secret gardener.Key) bool {
	backup, _ := v.BackupOf(client)
	buckets := members[*BackupBucket](v, bucketsBySecret, secret, All, gardener.BackupBuckets)
	return backup != nil && backup.Credentials == Vertex(gardener.Secrets, secret.Namespace, secret.Name) ||
		slices.ContainsFunc(buckets, func(bucket *BackupBucket) bool { return bucket.Spec.IsOf(client) })
}

// TokenOwners lists the clients from whose name, or whose ManagedSeed's or Gardenlet's, a bootstrap token's is derived.
func (v *View) TokenOwners(token string) (clients []gardener.Key) {
	for _, owner := range members[record](v, ownersOfToken, gardener.Key{Name: token}, All,
		gardener.ManagedSeeds, gardener.Gardenlets, gardener.Seeds, gardener.Shoots) {
		switch owner := owner.(type) {
		case *Seed:
			clients = append(clients, gardener.Key{Name: owner.Name})
		case *Shoot:
			clients = append(clients, owner.Key)
		case dependent:
			clients = append(clients, gardener.DeployedClient(owner.identify()))
		}
	}
	return clients
}

func tokenKey(owner gardener.Key) indexKey {
	return indexKey{ownersOfToken, gardener.Key{Name: gardener.BootstrapTokenName(owner)}}
}

// BootstrappedByAdministrator reports whether a seed's certificate was requested with a token that no client can
// create. Kubernetes removes such a request an hour after it was approved.
func (v *View) BootstrappedByAdministrator(seed string) bool {
	own := gardener.BootstrapTokenName(gardener.Key{Namespace: gardener.GardenNamespace, Name: seed})
	return slices.ContainsFunc(v.garden.SeedGraph.Incoming(seedVertex(seed)), func(edge graph.Hop) bool {
		csr, _ := v.cached(gardener.CertificateSigningRequests, gardener.Key{Name: edge.From.Name}).(*clientCSR)
		if csr == nil || csr.subject != edge.To {
			return false
		}
		id, byToken := strings.CutPrefix(csr.requester, gardener.BootstrapUserPrefix)
		return byToken && gardener.BootstrapTokenPrefix+id != own && v.TokenOwners(gardener.BootstrapTokenPrefix+id) == nil
	})
}
