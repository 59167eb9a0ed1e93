package state

import (
	"slices"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/graph"
)

// Placement is the part of a backup object's spec that says whose it is.
type Placement struct {
	SeedName string        `json:"seedName"`
	ShootRef *gardener.Key `json:"shootRef"`
}

// IsOf reports whether the object is that Seed's, or that Shoot's.
func (p Placement) IsOf(client gardener.Client) bool {
	return client.Is(gardener.Seeds, gardener.Key{Name: p.SeedName}) ||
		p.ShootRef != nil && client.Is(gardener.Shoots, *p.ShootRef)
}

type BackupBucket struct {
	Metadata Meta `json:"metadata"`
	Spec     struct {
		Credentials
		Placement
	} `json:"spec"`
	Status struct {
		GeneratedSecretRef *gardener.Key `json:"generatedSecretRef"`
	} `json:"status"`
}

func (b *BackupBucket) meta() *Meta  { return &b.Metadata }
func (b *BackupBucket) trim() record { return b }

func (b *BackupBucket) relate(s *edgeList) {
	s.usesEitherRef(bothGraphs, "spec", &b.Spec.Credentials)
	s.onSeed(bothGraphs, "spec.seedName", b.Spec.SeedName)
	if shoot := b.Spec.ShootRef; shoot != nil {
		s.belongsTo(bothGraphs, "spec.shootRef", Vertex(gardener.Shoots, shoot.Namespace, shoot.Name))
	}
	if secret := b.Status.GeneratedSecretRef; secret != nil {
		edge := graph.Edge{From: Vertex(gardener.Secrets, secret.Namespace, secret.Name), To: s.self,
			Field: "status.generatedSecretRef"}
		if b.Generates(*secret) {
			s.addDerived(bothGraphs, edge)
		} else { // The client writes this status itself, and could name any Secret.
			edge.Guard = string(hardening.GeneratedSecret)
			s.add(bothGraphs, edge)
		}
	}
}

// Generates reports whether a Secret is the one that a gardenlet makes for the bucket.
func (b *BackupBucket) Generates(secret gardener.Key) bool {
	return secret.Name == gardener.GeneratedSecretPrefix+b.Metadata.Name &&
		(secret.Namespace == gardener.GardenNamespace ||
			b.Spec.ShootRef != nil && secret.Namespace == gardener.SystemNamespace)
}

func (b *BackupBucket) indexKeys() []indexKey {
	return []indexKey{{bucketsByCredentials, KeyOf(b.Spec.vertex())}}
}

type BackupEntry struct {
	Metadata struct {
		Meta
		OwnerReferences []kindAndName `json:"ownerReferences"`
	} `json:"metadata"`
	Spec struct {
		BucketName string `json:"bucketName"`
		SeedName   string `json:"seedName"`
		// ShootRef is whole, because specs are compared.
		ShootRef *struct {
			Reference
			UID             string `json:"uid"`
			ResourceVersion string `json:"resourceVersion"`
			FieldPath       string `json:"fieldPath"`
		} `json:"shootRef"`
	} `json:"spec"`
	Status struct {
		SeedName string `json:"seedName"`
	} `json:"status"`
}

// OwningShoot gives the name in the first owner reference to a Shoot.
func (e *BackupEntry) OwningShoot() string {
	owners := e.Metadata.OwnerReferences
	if i := slices.IndexFunc(owners, func(o kindAndName) bool { return o.Kind == gardener.Shoots.Kind }); i >= 0 {
		return owners[i].Name
	}
	return ""
}

func (e *BackupEntry) meta() *Meta  { return &e.Metadata.Meta }
func (e *BackupEntry) trim() record { return e }

func (e *BackupEntry) relate(s *edgeList) {
	s.uses(bothGraphs, "spec.bucketName", Vertex(gardener.BackupBuckets, "", e.Spec.BucketName))
	s.onSeed(bothGraphs, "spec.seedName", e.Spec.SeedName)
	s.onSeed(bothGraphs, "status.seedName", e.Status.SeedName)
	if shoot := e.OwningShoot(); shoot != "" {
		s.belongsTo(seedGraph, "metadata.ownerReferences", Vertex(gardener.Shoots, e.Metadata.Namespace, shoot))
	}
	if shoot := e.Spec.ShootRef; shoot != nil {
		s.belongsTo(shootGraph, "spec.shootRef", Vertex(gardener.Shoots, e.Metadata.Namespace, shoot.Name))
	}
}
