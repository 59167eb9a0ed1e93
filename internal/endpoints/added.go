package endpoints

import (
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"example.com/garden-admission/internal/gardener"
)

// The entries that we register and Gardener v1.150 does not. Their conditions send only what a rule could refuse, so
// that no other write comes to depend on the server.

type conditions = []registrationv1.MatchCondition

// restricted are the resources whose updates both restrictions judge.
var restricted = []*gardener.Resource{
	gardener.BackupBuckets, gardener.BackupEntries, gardener.ControllerInstallations, gardener.Bastions,
	gardener.Gardenlets, gardener.ManagedSeeds,
}

// judgedChange looks at more than spec, because a write to status can change metadata, and status holds references.
var judgedChange = when("judged-change",
	"request.operation != 'UPDATE'", "request.resource.resource == 'seeds' && request.subResource == 'metadata'",
	differ(".?spec", ".metadata.?annotations", ".metadata.?ownerReferences", ".?status.?seedName",
		".?status.?generatedSecretRef"),
)

func restrictionEntry(name, users string, rules ...[]registrationv1.RuleWithOperations) []Entry {
	withShoots := slices.Concat([]*gardener.Resource{gardener.Shoots}, restricted)
	return []Entry{{
		Name: name + "-additions", Conditions: conditions{usersOnly(users), judgedChange},
		Rules: slices.Concat(slices.Concat(rules...), on(update, restricted...),
			onSubresource("/metadata", update, withShoots...), onSubresource("/status", update, withShoots...)),
	}}
}

var (
	seedRestrictionEntries = restrictionEntry("seed-restriction", seedWriters,
		on(create, gardener.Gardenlets), onSubresource("/metadata", update, gardener.Seeds),
		onSubresource("/status", update, gardener.Seeds))
	shootRestrictionEntries = restrictionEntry("shoot-restriction", "("+shootClients+") && "+notGardenadm,
		on(create, gardener.CertificateSigningRequests, gardener.Gardenlets, gardener.Leases, gardener.ServiceAccounts,
			gardener.ShootStates))
)

var extensionAccountEntries = []Entry{{
	Name: "self-hosted-shoot-extension-serviceaccounts",
	Rules: slices.Concat(on(create, gardener.ServiceAccounts),
		onSubresource("/token", create, gardener.ServiceAccounts)),
	Conditions: conditions{when("extension-accounts",
		"request.?name.orValue('').startsWith('"+gardener.ExtensionAccountPrefix+"')",
		"object.?metadata.?generateName.orValue('').startsWith('"+gardener.ExtensionAccountPrefix+"')")},
}}

var finalized = []*gardener.Resource{
	gardener.Shoots, gardener.SecretBindings, {Group: gardener.CoreGroup, Plural: "quotas"},
	gardener.NamespacedCloudProfiles, gardener.CredentialsBindings, gardener.WorkloadIdentities, gardener.Bastions,
}

var finalizerEntries = []Entry{{
	Name: "finalizer-restriction",
	Rules: inAnyVersion(on(write, gardener.Secrets, gardener.ConfigMaps), on(write, finalized...),
		on(write, &gardener.Resource{Group: gardener.RBACGroup, Plural: "roles"},
			&gardener.Resource{Group: gardener.RBACGroup, Plural: "rolebindings"}),
		onSubresource("/metadata", update, finalized...)),
	Conditions: conditions{when("has-finalizers",
		"has(object.metadata.finalizers)", "oldObject != null && has(oldObject.metadata.finalizers)")},
}}

var clientWriteEntries = []Entry{{
	Name: "client-writes",
	Rules: slices.Concat(
		on(update, gardener.Secrets, gardener.ConfigMaps, gardener.ServiceAccounts, gardener.ClusterRoleBindings,
			gardener.InternalSecrets, gardener.WorkloadIdentities),
		onSubresource("/metadata", update, gardener.InternalSecrets, gardener.WorkloadIdentities)),
	Conditions: conditions{usersOnly(seedClients + " || " + shootClients), when("judged-change",
		differ(".metadata.?labels[?'"+gardener.RoleLabel+"']", ".metadata.?annotations[?'"+gardener.GrantAnnotation+"']",
			".?secrets"),
		"!("+routinelyWritten()+") && ("+changesMoreThanFinalizers+")")},
}}

var changesMoreThanFinalizers = differ(".metadata.?labels", ".metadata.?annotations", ".metadata.?ownerReferences") +
	" || size(object) != size(oldObject) || object.exists(key, key != 'metadata' && object[?key] != oldObject[?key])"

// routinelyWritten holds for the objects that gardenlets write in every reconciliation.
func routinelyWritten() string {
	each := []string{
		"request.resource.resource == 'serviceaccounts' && " +
			"!request.name.startsWith('" + gardener.BootstrapAccountPrefix + "')",
		"request.resource.resource == 'secrets' && (request.namespace == '" + gardener.IssuerNamespace + "' || " +
			"request.name.startsWith('" + gardener.GeneratedSecretPrefix + "'))",
	}
	for _, resource := range gardener.Resources {
		if suffixes := gardener.ShootOwnedSuffixes[resource]; suffixes != nil {
			each = append(each, "request.resource.resource == '"+resource.Plural+"' && "+
				"['"+strings.Join(suffixes, "', '")+"'].exists(suffix, request.name.endsWith(suffix))")
		}
	}
	return strings.Join(each, " || ")
}
