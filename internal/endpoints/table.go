// Package endpoints holds the one table of endpoints, from which routes, registrations and offline checks derive,
// and the one place where their answers are finished: modes applied, logged and counted.
package endpoints

import (
	"context"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints/authorizer"
	"example.com/garden-admission/internal/endpoints/finalizers"
	"example.com/garden-admission/internal/endpoints/limits"
	"example.com/garden-admission/internal/endpoints/namespaces"
	"example.com/garden-admission/internal/endpoints/restriction"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/endpoints/secrets"
	"example.com/garden-admission/internal/endpoints/shootconfig"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

type Admission struct {
	// Name, with .gardener.cloud after it, is the webhook's.
	Name, Path string
	Mutating   bool
	// The selectors hold for all of the endpoint's entries.
	NamespaceSelector, ObjectSelector *metav1.LabelSelector
	// JudgesOnly, if set, picks every user whom the endpoint could refuse.
	JudgesOnly *registrationv1.MatchCondition

	// rules are what Gardener v1.150 registers, and added what we register besides.
	rules   []registrationv1.RuleWithOperations
	added   []Entry
	newRule func(*config.Config) rule.Func
	// isolates, if set, picks the requests to which the write policy applies here. gardener-operator sends a client's
	// updates in projects to no restriction, so other endpoints stand in.
	isolates func(*admission.Request) bool
	// refuse words an enforced finding, if not as a 403.
	refuse func(reason, message string) admission.Verdict
}

// ResourceSize names the endpoint whose rules come from the configured limits.
const ResourceSize = "validate-resource-size"

// Admissions lists the admission endpoints in the order of their registration.
var Admissions = []*Admission{
	{
		Name: "validate-namespace-deletion", Path: "/webhooks/validate-namespace-deletion",
		rules: on(remove, gardener.Namespaces), NamespaceSelector: projects, newRule: fixed(namespaces.Deletion),
	},
	{
		Name: "validate-kubeconfig-secrets", Path: "/webhooks/validate-kubeconfig-secrets",
		rules: on(write, gardener.Secrets), NamespaceSelector: tenantProjects, newRule: fixed(secrets.Kubeconfig),
		refuse: secrets.RefuseKubeconfig,
	},
	{
		Name: "internal-domain-secret", Path: "/webhooks/admission/validate-internal-domain",
		rules: on(writeOrRemove, gardener.Secrets), ObjectSelector: labelled("role", "internal-domain"),
		newRule: fixed(secrets.InternalDomain),
	},
	{
		Name: "audit-policies", Path: "/webhooks/audit-policies", rules: shootConfigRules, NamespaceSelector: projects,
		isolates: updatesOf(gardener.Shoots, gardener.ConfigMaps),
		newRule: func(c *config.Config) rule.Func {
			return shootconfig.AuditPolicy(c.FeatureGates[config.StrictAuditPolicyValidation])
		},
	},
	{
		Name: "authentication-configuration", Path: "/webhooks/authentication-configuration",
		rules: shootConfigRules, NamespaceSelector: projects, newRule: fixed(shootconfig.Authentication),
	},
	{
		Name: "authorization-configuration", Path: "/webhooks/authorization-configuration",
		rules: shootConfigRules, NamespaceSelector: projects, newRule: fixed(shootconfig.Authorization),
	},
	{
		Name: "shoot-kubeconfig-secret-ref", Path: "/webhooks/validate-shoot-kubeconfig-secret-ref",
		rules: on(update, gardener.Secrets), NamespaceSelector: projects, newRule: fixed(secrets.ReferencedKubeconfig),
		isolates: updatesOf(gardener.Secrets),
	},
	{
		Name: "update-restriction", Path: "/webhooks/update-restriction",
		rules:          on(writeOrRemove, gardener.Secrets, gardener.ConfigMaps),
		ObjectSelector: labelled("gardener.cloud/update-restriction", "true"), newRule: fixed(restriction.Update),
	},
	{
		Name: ResourceSize, Path: "/webhooks/validate-resource-size", NamespaceSelector: tenantProjects,
		newRule: func(c *config.Config) rule.Func { return limits.New(c.Server.ResourceAdmission) },
	},
	{
		Name: "seed-restriction", Path: "/webhooks/admission/seedrestriction", newRule: fixed(restriction.Seed),
		isolates: everything, JudgesOnly: &policyUsers,
		rules: slices.Concat(
			on(create, gardener.ConfigMaps, gardener.Secrets, gardener.ServiceAccounts, gardener.ClusterRoleBindings,
				gardener.Leases, gardener.CertificateSigningRequests, gardener.BackupEntries, gardener.InternalSecrets,
				gardener.ShootStates),
			on(slices.Concat(create, remove), gardener.BackupBuckets),
			on(writeOrRemove, gardener.Seeds),
			on(create, gardener.Bastions),
		),
	},
	{
		Name: "shoot-restriction", Path: "/webhooks/admission/shootrestriction", newRule: fixed(restriction.Shoot),
		isolates: byShootClients, JudgesOnly: new(usersOnly(shootClients)),
		rules: on(create, gardener.ConfigMaps, gardener.Secrets, gardener.BackupBuckets, gardener.BackupEntries,
			gardener.InternalSecrets, gardener.Projects, gardener.Shoots),
	},
	{
		Name: "sync-provider-secret-labels", Path: "/webhooks/sync-provider-secret-labels", Mutating: true,
		NamespaceSelector: projects,
		rules:             on(write, gardener.Secrets, gardener.InternalSecrets),
		newRule:           fixed(secrets.ProviderLabels),
		isolates:          updatesOf(gardener.InternalSecrets),
	},
	{
		Name: "shoot-service-accounts", Path: "/webhooks/admission/shootserviceaccounts",
		added: extensionAccountEntries, NamespaceSelector: projects, newRule: fixed(restriction.ShootServiceAccounts),
	},
	{
		Name: "finalizer-restriction", Path: "/webhooks/finalizer-restriction",
		added: finalizerEntries, newRule: fixed(finalizers.Restrict),
	},
	ClientWrites,
}

// ClientWrites is the write policy alone, for every write that it judges.
var ClientWrites = &Admission{
	Name: "client-writes", Path: "/webhooks/admission/clientwrites", added: clientWriteEntries, JudgesOnly: &policyUsers,
	isolates: everything,
	newRule: fixed(func(context.Context, *rule.Call) admission.Verdict {
		return admission.Allow(rule.NotApplicable)
	}),
}

type Authorization struct {
	Name, Path string
	// MatchCondition is the CEL expression by which kube-apiserver picks the requests to send.
	MatchCondition string
	Authorizer     *authorizer.Authorizer
}

// Authorizations lists the authorizers in the order in which kube-apiserver asks them, after RBAC.
var Authorizations = []*Authorization{
	{"seed-authorizer", "/webhooks/auth/seed", inAuthorization.Replace(seedClients), authorizer.Seed},
	{"shoot-authorizer", "/webhooks/auth/shoot", inAuthorization.Replace(shootClients), authorizer.Shoot},
}

var (
	shootConfigRules = slices.Concat(on(write, gardener.Shoots), on(update, gardener.ConfigMaps))

	projects       = labelled(gardener.RoleLabel, "project")
	tenantProjects = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: gardener.RoleLabel, Operator: metav1.LabelSelectorOpIn, Values: []string{"project"}},
		{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"gardener"}},
	}}
)

func labelled(key, value string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{key: value}}
}

func fixed(decide rule.Func) func(*config.Config) rule.Func {
	return func(*config.Config) rule.Func { return decide }
}

func everything(*admission.Request) bool { return true }

func byShootClients(r *admission.Request) bool {
	_, isClient := gardener.ShootClient(r.User, r.Groups)
	return isClient
}

func updatesOf(resources ...*gardener.Resource) func(*admission.Request) bool {
	return func(r *admission.Request) bool {
		return r.Operation == admissionv1.Update &&
			slices.Contains(resources, gardener.ByPlural(r.Resource.Group, r.Resource.Resource))
	}
}
