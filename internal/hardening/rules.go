// Package hardening names the rules that refuse what Gardener v1.150's controller allows, and holds their modes.
package hardening

import (
	"fmt"
	"slices"
	"strings"
)

type Rule string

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

type Description struct {
	Name Rule
	// InAuthorizers says that the rule judges authorization requests, and so needs no object.
	InAuthorizers bool
	// Prevents is what stays possible while the rule is not enforced.
	Prevents string
}

var Rules = []Description{
	{PinnedSelectors, true, "Listing every tenant's Shoots with a selector such as `!x`"},
	{BootstrapCredentials, false, "Handing the bootstrapper role, or extra groups, to anyone"},
	{GeneratedSecret, true, "Reading any Secret by naming it in the status of one's own BackupBucket"},
	{IssuerSecretName, false, "Publishing keys under another Shoot's issuer"},
	{GardenadmScope, true, "Patching a sibling Shoot as gardenadm, or fetching its admin kubeconfig"},
	{ExtensionLeases, true, "Deleting the leases of a whole project"},
	{UnchangedSpec, false, "Deploying one's own chart, or pointing one's objects at others' credentials"},
	{MatchingBuckets, false, "Reading any Secret by naming it in a new BackupBucket"},
	{JudgedCreates, false, "Creating any object in the moment when its namesake is deleted"},
	{NoSelfManagement, false, "Forcing a redeployment, asking for new credentials, or deleting one's own Seed"},
	{IdentityTokens, true, "Creating a WorkloadIdentity, or using its token subresource with other verbs"},
	{AccountSecrets, true, "Reading any Secret of a namespace by listing it in a bootstrap ServiceAccount"},
	{GrantedReferences, false, "Reading any Secret by naming it in one's own Seed, Gardenlet, bucket or Shoot"},
	{ReadOnlyReferences, true, "Overwriting or deleting tenants' credentials, and Secrets that seeds share"},
	{PlainSecrets, false, "Obtaining a ServiceAccount's token, or having a Secret copied to every seed"},
	{BootstrapIdentity, false, "Obtaining another seed's certificate with one's own bootstrap credentials"},
	{RelatedDeletes, true, "Deleting any Secret, ConfigMap or backup that nothing refers to"},
	{OwnObjects, false, "Running one's chart in the runtime cluster, or opening a Bastion to a foreign Shoot"},
	{KubeconfigReferences, false, "Reading a component's files, or impersonating, through a tenant's kubeconfig"},
}

func (r Rule) Prevents() string {
	return Rules[slices.IndexFunc(Rules, func(d Description) bool { return d.Name == r })].Prevents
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

func Join(rules []Rule) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(rules), "[]"), " ", ", ")
}
