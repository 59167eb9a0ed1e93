// Package state holds what is known of the garden: trimmed objects, their indexes and the two graphs. It does no I/O.
package state

import (
	"reflect"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
)

// Kind is a resource that is kept in memory.
type Kind struct {
	*gardener.Resource
	// Optional kinds may be unknown to an older Gardener.
	Optional bool
	wire     reflect.Type
}

// Kinds lists every kind that is kept. The struct beside each names the fields that are read.
var Kinds = []*Kind{
	{gardener.BackupBuckets, false, reflect.TypeFor[BackupBucket]()},
	{gardener.BackupEntries, false, reflect.TypeFor[BackupEntry]()},
	{gardener.Bastions, true, reflect.TypeFor[bastion]()},
	{gardener.CertificateSigningRequests, false, reflect.TypeFor[csrWire]()},
	{gardener.ControllerDeployments, true, reflect.TypeFor[controllerDeployment]()},
	{gardener.ControllerInstallations, false, reflect.TypeFor[controllerInstallation]()},
	{gardener.CredentialsBindings, true, reflect.TypeFor[credentialsBinding]()},
	{gardener.Gardenlets, true, reflect.TypeFor[gardenletWire]()},
	{gardener.ManagedSeeds, true, reflect.TypeFor[managedSeedWire]()},
	{gardener.Namespaces, false, reflect.TypeFor[Namespace]()},
	{gardener.Projects, false, reflect.TypeFor[Project]()},
	{gardener.SecretBindings, false, reflect.TypeFor[secretBinding]()},
	{gardener.Seeds, false, reflect.TypeFor[Seed]()},
	{gardener.ServiceAccounts, false, reflect.TypeFor[serviceAccount]()},
	{gardener.Shoots, false, reflect.TypeFor[shootWire]()},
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
