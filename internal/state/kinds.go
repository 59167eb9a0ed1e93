// Package state holds what is known of the garden: trimmed objects, their indexes and the two graphs. It does no I/O.
package state

import (
	"reflect"
	"slices"
	"strings"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// Kind is a resource that is kept in memory.
type Kind struct {
	*gardener.Resource
	// Optional kinds may be unknown to an older Gardener.
	Optional bool
	wire     reflect.Type
	// opens are the kinds at which its edges may start. Any other edge is dropped.
	opens []string
}

// Kinds lists every kind that is kept: the struct that names the fields which are read, and the kinds of the objects
// that its edges give access to.
var Kinds = []*Kind{
	kept[BackupBucket](gardener.BackupBuckets, "BackupBucket Secret WorkloadIdentity"),
	kept[BackupEntry](gardener.BackupEntries, "BackupBucket BackupEntry"),
	kept[bastion](gardener.Bastions, "Bastion").optional(),
	kept[csrWire](gardener.CertificateSigningRequests, "CertificateSigningRequest"),
	kept[controllerDeployment](gardener.ControllerDeployments, "ConfigMap Secret").optional(),
	kept[controllerInstallation](gardener.ControllerInstallations,
		"ControllerDeployment ControllerInstallation ControllerRegistration"),
	kept[credentialsBinding](gardener.CredentialsBindings, "InternalSecret Secret WorkloadIdentity").optional(),
	kept[gardenletWire](gardener.Gardenlets, "Gardenlet Secret WorkloadIdentity").optional(),
	kept[managedSeedWire](gardener.ManagedSeeds,
		"ClusterRoleBinding ConfigMap ManagedSeed Secret Seed ServiceAccount WorkloadIdentity").optional(),
	kept[Namespace](gardener.Namespaces, ""),
	kept[Project](gardener.Projects, "Project"),
	kept[secretBinding](gardener.SecretBindings, "Secret"),
	kept[Seed](gardener.Seeds, "ConfigMap Lease Namespace Secret WorkloadIdentity"),
	kept[serviceAccount](gardener.ServiceAccounts, "Secret ServiceAccount"),
	kept[shootWire](gardener.Shoots, "CloudProfile ConfigMap CredentialsBinding ExposureClass InternalSecret Lease "+
		"Namespace NamespacedCloudProfile Secret SecretBinding Shoot ShootState WorkloadIdentity"),
}

func kept[Wire any](resource *gardener.Resource, opens string) *Kind {
	return &Kind{Resource: resource, wire: reflect.TypeFor[Wire](), opens: strings.Fields(opens)}
}

func (k *Kind) optional() *Kind {
	k.Optional = true
	return k
}

// StatedBy lists the kinds whose objects can add an edge from a vertex.
func StatedBy(from graph.Vertex) []*gardener.Resource {
	var kinds []*gardener.Resource
	for _, kind := range Kinds {
		if slices.Contains(kind.opens, from.Kind) {
			kinds = append(kinds, kind.Resource)
		}
	}
	if from.Kind == gardener.Secrets.Kind && from.Namespace == gardener.IssuerNamespace {
		kinds = append(kinds, gardener.Namespaces) // its name holds a label of the Shoot's Namespace
	}
	return kinds
}

// KindOf gives the Kind of a resource, or nil if it is not kept.
func KindOf(resource *gardener.Resource) *Kind {
	for _, kind := range Kinds {
		if kind.Resource == resource {
			return kind
		}
	}
	return nil
}

// Meta is the metadata that is read of every kind.
type Meta struct {
	gardener.Key
	ResourceVersion string `json:"resourceVersion"`
}

// wire is an object as it is decoded.
type wire interface {
	meta() *Meta
	// trim gives what is kept, often the receiver itself, or nil if the object is of no interest.
	trim() record
}

// record is an object as it is kept. It never changes, so readers need no lock to use it.
type record interface {
	// relate states the object's edges.
	relate(*statement)
}

// Trimmed is an object on its way into a Garden.
type Trimmed struct {
	Meta
	record record
	flaw   error
}

// Trim reads an object's JSON. A field of the wrong type costs only that field.
func (k *Kind) Trim(data []byte) Trimmed {
	object := reflect.New(k.wire).Interface().(wire)
	flaw := decode.Salvage(data, object)
	meta := object.meta()
	if !k.Namespaced {
		meta.Namespace = ""
	}
	trimmed := Trimmed{Meta: *meta, flaw: flaw}
	meta.ResourceVersion = "" // so that a record changes only when a field of interest does
	trimmed.record = object.trim()
	return trimmed
}
