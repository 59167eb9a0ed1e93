package endpoints

import (
	"slices"
	"strconv"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"

	"example.com/garden-admission/internal/endpoints/isolation"
	"example.com/garden-admission/internal/gardener"
)

// The entries that we register and Gardener v1.150 does not. Their conditions keep other users' writes from depending
// on the server.

type conditions = []registrationv1.MatchCondition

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

// clientWriteEntries send every write that the write policy judges, apart from its routine ones.
var clientWriteEntries = func() []Entry {
	var routine []string
	for _, row := range isolation.Table {
		if row.Routine != nil {
			routine = append(routine, "request.resource.resource == '"+row.Resource.Plural+"' && "+row.Routine.Expression)
		}
	}
	resources := slices.Clone(isolation.Resources)
	slices.SortStableFunc(resources, func(a, b *gardener.Resource) int { return strings.Compare(a.Group, b.Group) })
	return []Entry{{
		Name: "client-writes", Rules: onSubresource("/*", writeOrRemove, resources...),
		Conditions: conditions{policyUsers, when("not-routine", "!("+strings.Join(routine, " || ")+")")},
	}}
}()

// QuarantineEntries send everything that clients in quarantine do. Where our authorizers answer, they refuse it first.
func QuarantineEntries(clients []gardener.Client) []Entry {
	var users []string
	for _, client := range clients {
		names, prefixes := client.Users()
		for _, name := range names {
			users = append(users, "request.userInfo.username == "+strconv.Quote(name))
		}
		for _, prefix := range prefixes {
			users = append(users, "request.userInfo.username.startsWith("+strconv.Quote(prefix)+")")
		}
	}
	if users == nil {
		return nil
	}
	anything := &gardener.Resource{Group: "*", Version: "*", Plural: "*"}
	return []Entry{{Name: "quarantine", Rules: onSubresource("/*", operations{registrationv1.OperationAll}, anything),
		Conditions: conditions{when("in-quarantine", users...)}}}
}
