// Package gardener holds Gardener's conventions: its resources, its clients' identities and the names it derives.
package gardener

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/words"
)

const (
	CoreGroup           = "core.gardener.cloud"
	SeedManagementGroup = "seedmanagement.gardener.cloud"
	SecurityGroup       = "security.gardener.cloud"
	OperationsGroup     = "operations.gardener.cloud"
	RBACGroup           = "rbac.authorization.k8s.io"
)

// Verbs are those that an API server derives from a request.
var Verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}

// Resource is a kind of object in the garden. Those of Resources compare by pointer.
type Resource struct {
	Group, Version, Plural, Kind string
	Namespaced                   bool
	// Readable says that the role which Gardener gives its admission controller may read it.
	Readable bool
}

func (r *Resource) APIVersion() string {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}.String()
}

func (r *Resource) String() string { return ResourceName(r.Group, r.Plural, "") }

// ResourceName gives plural.group/subresource, as kubectl writes it.
func ResourceName(group, plural, subresource string) string {
	return plural + words.OrElse(group, ".", "") + words.OrElse(subresource, "/", "")
}

// HoldsData reports whether the resource is Secrets, InternalSecrets or ConfigMaps.
func (r *Resource) HoldsData() bool { return r == Secrets || r == InternalSecrets || r == ConfigMaps }

// The resources that some rule speaks of.
var (
	BackupBuckets              = &Resource{CoreGroup, "v1beta1", "backupbuckets", "BackupBucket", false, true}
	BackupEntries              = &Resource{CoreGroup, "v1beta1", "backupentries", "BackupEntry", true, true}
	Bastions                   = &Resource{OperationsGroup, "v1alpha1", "bastions", "Bastion", true, true}
	CertificateSigningRequests = &Resource{"certificates.k8s.io", "v1", "certificatesigningrequests",
		"CertificateSigningRequest", false, true}
	CloudProfiles           = &Resource{CoreGroup, "v1beta1", "cloudprofiles", "CloudProfile", false, false}
	ClusterRoleBindings     = &Resource{RBACGroup, "v1", "clusterrolebindings", "ClusterRoleBinding", false, false}
	ConfigMaps              = &Resource{"", "v1", "configmaps", "ConfigMap", true, true}
	ControllerDeployments   = &Resource{CoreGroup, "v1", "controllerdeployments", "ControllerDeployment", false, true}
	ControllerInstallations = &Resource{CoreGroup, "v1beta1", "controllerinstallations", "ControllerInstallation", false,
		true}
	ControllerRegistrations = &Resource{CoreGroup, "v1beta1", "controllerregistrations", "ControllerRegistration", false,
		false}
	CoreEvents              = &Resource{"", "v1", "events", "Event", true, false}
	CredentialsBindings     = &Resource{SecurityGroup, "v1alpha1", "credentialsbindings", "CredentialsBinding", true, true}
	Events                  = &Resource{"events.k8s.io", "v1", "events", "Event", true, false}
	ExposureClasses         = &Resource{CoreGroup, "v1beta1", "exposureclasses", "ExposureClass", false, false}
	Gardenlets              = &Resource{SeedManagementGroup, "v1alpha1", "gardenlets", "Gardenlet", true, true}
	InternalSecrets         = &Resource{CoreGroup, "v1beta1", "internalsecrets", "InternalSecret", true, true}
	Leases                  = &Resource{"coordination.k8s.io", "v1", "leases", "Lease", true, true}
	ManagedSeeds            = &Resource{SeedManagementGroup, "v1alpha1", "managedseeds", "ManagedSeed", true, true}
	NamespacedCloudProfiles = &Resource{CoreGroup, "v1beta1", "namespacedcloudprofiles", "NamespacedCloudProfile", true,
		false}
	Namespaces         = &Resource{"", "v1", "namespaces", "Namespace", false, true}
	Projects           = &Resource{CoreGroup, "v1beta1", "projects", "Project", false, true}
	SecretBindings     = &Resource{CoreGroup, "v1beta1", "secretbindings", "SecretBinding", true, true}
	Secrets            = &Resource{"", "v1", "secrets", "Secret", true, true}
	Seeds              = &Resource{CoreGroup, "v1beta1", "seeds", "Seed", false, true}
	ServiceAccounts    = &Resource{"", "v1", "serviceaccounts", "ServiceAccount", true, true}
	Shoots             = &Resource{CoreGroup, "v1beta1", "shoots", "Shoot", true, true}
	ShootStates        = &Resource{CoreGroup, "v1beta1", "shootstates", "ShootState", true, true}
	WorkloadIdentities = &Resource{SecurityGroup, "v1alpha1", "workloadidentities", "WorkloadIdentity", true, false}
)

var Resources = []*Resource{
	BackupBuckets, BackupEntries, Bastions, CertificateSigningRequests, CloudProfiles, ClusterRoleBindings, ConfigMaps,
	ControllerDeployments, ControllerInstallations, ControllerRegistrations, CoreEvents, CredentialsBindings, Events,
	ExposureClasses, Gardenlets, InternalSecrets, Leases, ManagedSeeds, NamespacedCloudProfiles, Namespaces, Projects,
	SecretBindings, Secrets, Seeds, ServiceAccounts, Shoots, ShootStates, WorkloadIdentities,
}

// ByPlural finds one of Resources, or gives nil.
func ByPlural(group, plural string) *Resource {
	for _, r := range Resources {
		if r.Plural == plural && r.Group == group {
			return r
		}
	}
	return nil
}

// ByKind finds one of Resources, or gives nil.
func ByKind(group, kind string) *Resource {
	for _, r := range Resources {
		if r.Kind == kind && r.Group == group {
			return r
		}
	}
	return nil
}
