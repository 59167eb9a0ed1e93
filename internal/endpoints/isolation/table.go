// Package isolation is the write policy: what a client may create, change and delete, on top of what Gardener refuses.
//
// The authorizers let a client touch what the garden's references lead to, and a client writes some of those references
// itself. So that no write gives it access which somebody else did not give it, five invariants hold:
//
//  1. A write adds no reference that was not granted (references.go).
//  2. An update changes only what its row lists (fields.go, marks.go).
//  3. A client writes and deletes only what it owns (owners.go).
//  4. Bootstrap credentials stay bound to one client (bootstrap.go).
//  5. A list is pinned to the client. Only an authorizer sees lists (authorizer/selector.go).
//
// A check is a pure function of the write and the garden. It notes findings, each under the name of a hardening rule,
// and the package judge makes the live reads that they need and applies the rules' modes.
package isolation

import (
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// Row says what a client may do to some objects of a resource. An operation without checks is refused.
type Row struct {
	Resource *gardener.Resource
	// Named limits the row to some names. The first row that fits decides.
	Named *Names
	// Subresource is the one that Create is about. Update covers every subresource.
	Subresource            string
	Create, Update, Delete []Check
	// Owners are the kinds of its own objects that a client may make an object's owner.
	Owners []*gardener.Resource
	// Routine picks frequent writes that every check passes. The API server need not send them.
	Routine *Routine
}

// Everywhere are the checks on every create and update, besides those of the row.
var Everywhere = []Check{grantedReferences, plainMarks, usualOwners}

// Table is for gardenlets and extensions. Resources that it lacks are Gardener's to judge.
var Table = []Row{
	{Resource: gardener.BackupBuckets, Owners: seeds,
		Create: all(owned(hardening.JudgedCreates), unreservedName, matchesBackupSection),
		Update: all(own, only(annotations, status, spec, extensionLabels), followsBackupSection),
		Delete: all(own)},
	{Resource: gardener.BackupEntries, Owners: shoots,
		Create: all(owned(hardening.JudgedCreates)),
		Update: all(own, only(annotations, status, spec, extensionLabels, entrySeedLabels), movesWithItsShoot,
			reportsAssignedSeed),
		Delete: all(own, isSourceCopy)},
	{Resource: gardener.Bastions, Owners: shoots,
		Create: all(own),
		Update: all(own, only(annotations, status, bastionPlacement), isOnItsShootsSeed)},
	{Resource: gardener.CertificateSigningRequests,
		Create: all(byGardenlet(hardening.BootstrapIdentity), owned(hardening.BootstrapIdentity))},
	{Resource: gardener.ClusterRoleBindings,
		Create: bootstrapBinding, Update: bootstrapBinding,
		Delete: all(ownOrItsLogin)},
	{Resource: gardener.ConfigMaps, Owners: shoots,
		Create: all(owned(hardening.JudgedCreates)),
		Update: all(produced)},
	{Resource: gardener.ControllerInstallations,
		Update: all(own, only(annotations, status))},
	{Resource: gardener.Gardenlets,
		Create: all(byGardenlet(hardening.NoSelfManagement), own, isNoManagedSeed, deploysNothing),
		Update: all(own, only(annotations, status), requestsNoOperation)},
	{Resource: gardener.InternalSecrets, Owners: shoots,
		Create: all(owned(hardening.JudgedCreates)),
		Update: all(produced)},
	{Resource: gardener.Leases, Owners: seedsAndShoots, Routine: heartbeats,
		Create: all(own), Update: all(own),
		Delete: all(own)},
	{Resource: gardener.ManagedSeeds,
		Update: all(byGardenlet(hardening.NoSelfManagement), owned(hardening.NoSelfManagement),
			only(annotations, status, seedLabels, templateDefaults), requestsNoOperation)},
	{Resource: gardener.Namespaces},
	{Resource: gardener.Secrets, Named: bootstrapTokens,
		Create: bootstrapToken, Update: bootstrapToken,
		Delete: all(ownOrItsLogin)},
	{Resource: gardener.Secrets, Named: issuerSecrets,
		Create: all(owned(hardening.IssuerSecretName), labelledAsNamed),
		Update: all(produced, labelledAsNamed),
		Delete: all(produced)},
	{Resource: gardener.Secrets, Named: generatedSecrets, Owners: buckets,
		Create: all(own), Update: all(producedOrBackupCredentials),
		Delete: all(produced)},
	{Resource: gardener.Secrets, Owners: shoots,
		Create: all(owned(hardening.JudgedCreates)),
		Update: all(producedOrBackupCredentials),
		Delete: all(produced)},
	{Resource: gardener.Seeds,
		Create: all(own), Update: all(own),
		Delete: all(isDeletedChild)},
	{Resource: gardener.ServiceAccounts, Named: bootstrapAccounts,
		Create: bootstrapAccount, Update: bootstrapAccount,
		Delete: all(ownOrItsLogin)},
	{Resource: gardener.ServiceAccounts,
		Create: all(byGardenlet(hardening.JudgedCreates), owned(hardening.JudgedCreates)),
		Update: all(own), Delete: all(own)},
	{Resource: gardener.ServiceAccounts, Subresource: "token",
		Create: all(own)},
	{Resource: gardener.Shoots, Routine: statusReports,
		Update: all(own, reportsAssignedSeed)}, // defaulting and mutating webhooks change a spec in anyone's write
	{Resource: gardener.ShootStates,
		Create: all(owned(hardening.JudgedCreates)),
		Update: all(own), Delete: all(own)},
	{Resource: gardener.WorkloadIdentities,
		Update: all(producedOrBackupCredentials)},
}

// GardenadmTable is for gardenadm, which stores a self-hosted Shoot as its owner wrote it, and so needs no grants.
// It may not write the other resources of Table.
var GardenadmTable = []Row{
	{Resource: gardener.ConfigMaps, Create: all(inOwnNamespace)},
	{Resource: gardener.Secrets, Create: all(inOwnNamespace, isOwnersSecret)},
	{Resource: gardener.Shoots, Create: all(owned(hardening.GardenadmScope)),
		Update: all(owned(hardening.GardenadmScope), reportsAssignedSeed, grantedReferences, usualOwners)},
	{Resource: gardener.WorkloadIdentities, Create: all(inOwnNamespace)},
}

// Bootstrappers is for those who logged in with bootstrap credentials. RBAC lets them write nothing else.
var Bootstrappers = Row{Resource: gardener.CertificateSigningRequests, Create: all(isForItsCredentials)}

var (
	own      = owned(hardening.OwnObjects)
	produced = owned(hardening.ReadOnlyReferences)

	bootstrapAccount = all(byGardenlet(hardening.BootstrapIdentity), owned(hardening.BootstrapIdentity))
	bootstrapBinding = append(all(bindsOnlyItsAccount), bootstrapAccount...)
	bootstrapToken   = all(hasNoExtraGroups, owned(hardening.BootstrapIdentity), describesItsOwner)

	buckets        = []*gardener.Resource{gardener.BackupBuckets}
	seeds          = []*gardener.Resource{gardener.Seeds}
	shoots         = []*gardener.Resource{gardener.Shoots}
	seedsAndShoots = []*gardener.Resource{gardener.Seeds, gardener.Shoots}
)

func all(checks ...Check) []Check { return checks }
