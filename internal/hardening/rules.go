// Package hardening names the rules that refuse what Gardener v1.150's controller allows, and holds their modes.
package hardening

import "slices"

// Rule is a hardening rule's name.
type Rule string

// The rules.
const (
	PinnedSelectors      Rule = "pinned-selectors"
	BootstrapCredentials Rule = "bootstrap-credentials"
	GeneratedSecret      Rule = "generated-secret"
	IssuerSecretName     Rule = "issuer-secret-name"
	GardenadmScope       Rule = "gardenadm-scope"
	ExtensionLeases      Rule = "extension-leases"
	UnchangedSpec        Rule = "unchanged-spec"
	MatchingBuckets      Rule = "matching-buckets"
	JudgedCreates        Rule = "judged-creates"
	NoSelfManagement     Rule = "no-self-management"
	IdentityTokens       Rule = "identity-tokens"
	AccountSecrets       Rule = "account-secrets"
	GrantedReferences    Rule = "granted-references"
	ReadOnlyReferences   Rule = "read-only-references"
	PlainSecrets         Rule = "plain-secrets"
	BootstrapIdentity    Rule = "bootstrap-identity"
	RelatedDeletes       Rule = "related-deletes"
	OwnObjects           Rule = "own-objects"
	KubeconfigReferences Rule = "kubeconfig-references"
)

// Description says what a rule is for.
type Description struct {
	Name Rule
	// Default is Enforce only where Gardener's own clients never trip the rule.
	Default Mode
	// InAuthorizers says that the rule judges authorization requests, and so needs no object.
	InAuthorizers bool
	// Prevents is what stays possible while the rule is not enforced.
	Prevents string
}

// Rules describes every rule.
var Rules = []Description{
	{PinnedSelectors, Enforce, true, "Listing every tenant's Shoots with a selector such as `!x`"},
	{BootstrapCredentials, Enforce, false, "Handing the bootstrapper role, or extra groups, to anyone"},
	{GeneratedSecret, Enforce, true, "Reading any Secret by naming it in the status of one's own BackupBucket"},
	{IssuerSecretName, Enforce, false, "Publishing keys under another Shoot's issuer"},
	{GardenadmScope, Enforce, true, "Patching a sibling Shoot as gardenadm, or fetching its admin kubeconfig"},
	{ExtensionLeases, Enforce, true, "Deleting the leases of a whole project"},
	{UnchangedSpec, Enforce, false, "Deploying one's own chart, or pointing one's objects at others' credentials"},
	{MatchingBuckets, Enforce, false, "Reading any Secret by naming it in a new BackupBucket"},
	{JudgedCreates, Enforce, false, "Creating any object in the moment when its namesake is deleted"},
	{NoSelfManagement, Enforce, false, "Forcing a redeployment, asking for new credentials, or deleting one's own Seed"},
	{IdentityTokens, Enforce, true, "Creating a WorkloadIdentity, or using its token subresource with other verbs"},
	{AccountSecrets, Enforce, true, "Reading any Secret of a namespace by listing it in a bootstrap ServiceAccount"},
	{GrantedReferences, Audit, false, "Reading any Secret by naming it in one's own Seed, Gardenlet, bucket or Shoot"},
	{ReadOnlyReferences, Audit, true, "Overwriting or deleting tenants' credentials, and Secrets that seeds share"},
	{PlainSecrets, Audit, false, "Obtaining a ServiceAccount's token, or having a Secret copied to every seed"},
	{BootstrapIdentity, Audit, false, "Obtaining another seed's certificate with one's own bootstrap credentials"},
	{RelatedDeletes, Audit, true, "Deleting any Secret, ConfigMap or backup that nothing refers to"},
	{OwnObjects, Audit, false, "Running one's chart in the runtime cluster, or opening a Bastion to a foreign Shoot"},
	{KubeconfigReferences, Audit, false, "Reading a component's files, or impersonating, through a tenant's kubeconfig"},
}

// Names lists the rules in the alphabet's order.
func Names() []Rule {
	var names []Rule
	for _, rule := range Rules {
		names = append(names, rule.Name)
	}
	slices.Sort(names)
	return names
}
