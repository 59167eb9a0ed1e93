package authorizer

import (
	"context"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

const anyToken = gardener.BootstrapTokenPrefix + "*"

var seedLabel = label(gardener.SeedLabelPrefix+"<seed>", "true")

// Seed is the authorizer for seeds' gardenlets and extensions.
var Seed = &Authorizer{
	Name: "seed", Serves: gardener.Seeds, Identify: gardener.SeedClient,
	Graph: func(g *state.Garden) *graph.Graph { return g.SeedGraph },
	Rows: []Row{
		{Resource: gardener.BackupBuckets, Always: verbs(create, read), Path: verbs(write, remove),
			Subresources: statusFinalizers},
		{Resource: gardener.BackupEntries, Always: verbs(create, read), Path: verbs(write, remove), Subresources: status},
		{Resource: gardener.Bastions, Always: create, Path: verbs(read, write), Subresources: status,
			Selector: field("spec.seedName", "<seed>")},
		{Resource: gardener.CertificateSigningRequests, Role: gardener.Gardenlet, Always: create, Path: read,
			Subresources: []string{"seedclient"}},
		{Resource: gardener.CertificateSigningRequests, Role: gardener.Extension, Path: read},
		{Resource: gardener.CloudProfiles, Path: read},
		{Resource: gardener.ClusterRoleBindings, Role: gardener.Gardenlet, Always: create, Path: verbs(get, write),
			Specials: []Special{ownBootstrapBinding}},
		{Resource: gardener.ClusterRoleBindings, Role: gardener.Extension, Path: get},
		{Resource: gardener.ConfigMaps, Always: create, Path: verbs(read, write, remove), Specials: []Special{
			may(get, gardener.PublicNamespace, gardener.InfoConfigMap),
		}},
		{Resource: gardener.ControllerDeployments, Path: read},
		{Resource: gardener.ControllerInstallations, Path: verbs(read, write), Subresources: status,
			Selector: field("spec.seedRef.name", "<seed>")},
		{Resource: gardener.ControllerRegistrations, Always: read},
		{Resource: gardener.CredentialsBindings, Path: read},
		{Resource: gardener.CoreEvents, Always: verbs(create, patch)},
		{Resource: gardener.Events, Always: verbs(create, patch)},
		{Resource: gardener.ExposureClasses, Path: read},
		{
			Resource: gardener.Gardenlets, Always: create, Path: verbs(read, write), Subresources: status,
			Namespace: gardener.GardenNamespace, Selector: field("metadata.name", "<seed>"),
		},
		{Resource: gardener.InternalSecrets, Always: create, Path: verbs(read, write, remove), Subresources: metadata},
		{Resource: gardener.Leases, Role: gardener.Gardenlet, Always: create, Path: verbs(read, write)},
		{Resource: gardener.Leases, Role: gardener.Extension, Specials: []Special{seedExtensionLeases}},
		{Resource: gardener.ManagedSeeds, Path: verbs(read, write), Subresources: status, Selector: seedLabel},
		{Resource: gardener.NamespacedCloudProfiles, Path: read},
		{Resource: gardener.Namespaces, Path: read},
		{Resource: gardener.Projects, Path: read},
		{Resource: gardener.SecretBindings, Path: read},
		{Resource: gardener.Secrets, Always: create, Path: verbs(get, write, remove), Specials: []Special{
			may(read, "seed-<seed>", ""), ownBootstrapToken,
		}},
		{Resource: gardener.Seeds, Always: create, Path: verbs(read, write, remove), Subresources: status,
			Selector: seedLabel},
		{Resource: gardener.ServiceAccounts, Role: gardener.Gardenlet, Always: create, Path: verbs(get, write),
			Specials: []Special{
				may(remove, gardener.GardenNamespace, gardener.BootstrapAccountPrefix+"<seed>"), may(nil, "seed-<seed>", ""),
			}},
		{Resource: gardener.ServiceAccounts, Role: gardener.Extension, Path: get},
		{Resource: gardener.Shoots, Path: verbs(read, write), Subresources: statusFinalizers, Selector: seedLabel,
			Specials: []Special{
				may(get, gardener.GardenNamespace, "<seed>"),
			}},
		{Resource: gardener.ShootStates, Always: create, Path: verbs(read, write, remove), Subresources: metadata},
		identityMetadata, identities,
	},
}

var ownBootstrapBinding = Special{
	remove, "", gardener.BootstrapperRole + ":garden:*",
	"delete of `" + gardener.BootstrapperRole + ":garden:gardenlet-bootstrap-<seed>`, also without `gardenlet-bootstrap-`",
	func(_ context.Context, q *question) (answer, bool) {
		account, named := gardener.BootstrapperAccount(q.Name)
		return allow(SpecialCase), q.Verb == "delete" && named && account.Namespace == gardener.GardenNamespace &&
			strings.TrimPrefix(account.Name, gardener.BootstrapAccountPrefix) == q.client.Name
	},
}

var ownBootstrapToken = Special{
	remove, gardener.SystemNamespace, anyToken,
	"delete of the bootstrap token in `kube-system` whose id is derived from `garden/<seed>`",
	func(_ context.Context, q *question) (answer, bool) {
		return allow(SpecialCase), q.Verb == "delete" && q.isAboutBootstrapToken() && q.Name == q.client.TokenName()
	},
}

var seedExtensionLeases = Special{
	leaseVerbs, "seed-<seed>", "",
	"create, get, list, watch, update, patch, delete, deletecollection in `seed-<seed>`",
	func(_ context.Context, q *question) (answer, bool) {
		return q.leasesIn(gardener.SeedNamespacePrefix + q.client.Name), true
	},
}

func (q *question) leasesIn(namespace string) answer {
	switch {
	case q.Namespace != namespace:
		return wrongNamespace(namespace)
	case !slices.Contains(leaseVerbs, q.Verb):
		return wrongVerb(leaseVerbs)
	}
	return allow(SpecialCase)
}
