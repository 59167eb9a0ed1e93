// Package state holds what is known of the garden: trimmed objects, their indexes and the two graphs. It does no I/O.
package state

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "github.com/gardener/gardener/pkg/apis/core/v1"
	core "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	operations "github.com/gardener/gardener/pkg/apis/operations/v1alpha1"
	security "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	seedmanagement "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	certificates "k8s.io/api/certificates/v1"
	kubernetes "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/decode/protobuf"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// Kind is a resource that is kept in memory.
type Kind struct {
	*gardener.Resource
	// Optional kinds may be unknown to an older Gardener.
	Optional bool
	// Only, if set, is the one object that is kept.
	Only gardener.Key
	// Projection turns the kind's protobuf into JSON for Trim. It fails if protobuf cannot deliver a field of wire.
	Projection func() (*protobuf.Projection, error)
	wire, api  reflect.Type
	// edgeStarts are the kinds at which its edges may start. Any other edge is dropped.
	edgeStarts []string
}

// Kinds lists every kind that is kept: the struct that names the fields which are read, the API type whose tags
// give their protobuf numbers, and the kinds of the objects that its edges give access to.
var Kinds = []*Kind{
	kept[BackupBucket, core.BackupBucket](gardener.BackupBuckets, "BackupBucket Secret WorkloadIdentity"),
	kept[BackupEntry, core.BackupEntry](gardener.BackupEntries, "BackupBucket BackupEntry"),
	kept[bastion, operations.Bastion](gardener.Bastions, "Bastion").optional(),
	kept[csrWire, certificates.CertificateSigningRequest](gardener.CertificateSigningRequests,
		"CertificateSigningRequest"),
	kept[controllerDeployment, corev1.ControllerDeployment](gardener.ControllerDeployments, "ConfigMap Secret").optional(),
	kept[controllerInstallation, core.ControllerInstallation](gardener.ControllerInstallations,
		"ControllerDeployment ControllerInstallation ControllerRegistration"),
	kept[credentialsBinding, security.CredentialsBinding](gardener.CredentialsBindings,
		"InternalSecret Secret WorkloadIdentity").optional(),
	kept[gardenletWire, seedmanagement.Gardenlet](gardener.Gardenlets, "Gardenlet Secret WorkloadIdentity").optional(),
	kept[managedSeedWire, seedmanagement.ManagedSeed](gardener.ManagedSeeds,
		"ClusterRoleBinding ConfigMap ManagedSeed Secret Seed ServiceAccount WorkloadIdentity").optional(),
	kept[Namespace, kubernetes.Namespace](gardener.Namespaces, ""),
	kept[Project, core.Project](gardener.Projects, "Project"),
	kept[secretBinding, core.SecretBinding](gardener.SecretBindings, "Secret"), //nolint:staticcheck // still in use
	kept[seedWire, core.Seed](gardener.Seeds, "ConfigMap Lease Namespace Secret WorkloadIdentity"),
	kept[serviceAccount, kubernetes.ServiceAccount](gardener.ServiceAccounts, "Secret ServiceAccount"),
	kept[shootWire, core.Shoot](gardener.Shoots, "CloudProfile ConfigMap CredentialsBinding ExposureClass "+
		"InternalSecret Lease Namespace NamespacedCloudProfile Secret SecretBinding Shoot ShootState WorkloadIdentity"),
}

// removed are the fields that older servers still send. Their numbers are reserved, so they cannot change.
var removed = protobuf.Removed{
	reflect.TypeFor[core.BackupBucketSpec](): reflect.TypeFor[struct {
		SecretRef *kubernetes.SecretReference `json:"secretRef" protobuf:"bytes,3"`
	}](),
	reflect.TypeFor[core.Backup](): reflect.TypeFor[struct {
		SecretRef *kubernetes.SecretReference `json:"secretRef" protobuf:"bytes,4"`
	}](),
	reflect.TypeFor[core.SeedDNSProvider](): reflect.TypeFor[struct {
		SecretRef *kubernetes.SecretReference `json:"secretRef" protobuf:"bytes,2"`
	}](),
}

func kept[Wire, API any](resource *gardener.Resource, edgeStarts string) *Kind {
	k := &Kind{Resource: resource, wire: reflect.TypeFor[Wire](), api: reflect.TypeFor[API]()}
	k.edgeStarts = strings.Fields(edgeStarts)
	k.Projection = sync.OnceValues(func() (*protobuf.Projection, error) {
		return protobuf.NewProjection(k.wire, k.api, removed)
	})
	return k
}

func (k *Kind) optional() *Kind {
	k.Optional = true
	return k
}

func (k *Kind) only(key gardener.Key) *Kind {
	k.Only = key
	return k
}

// KindsReferringTo lists the kinds whose objects can add an edge from a vertex.
func KindsReferringTo(from graph.Vertex) []*gardener.Resource {
	var kinds []*gardener.Resource
	for _, kind := range Kinds {
		if slices.Contains(kind.edgeStarts, from.Kind) {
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
	// relate adds the object's edges.
	relate(*edgeList)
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
