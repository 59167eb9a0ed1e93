package state

import (
	"slices"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

// Shoot is what is kept of a Shoot. Of its status only what rarely changes is kept, so most events change nothing.
type Shoot struct {
	gardener.Key
	UID            string
	SeedName       string
	StatusSeedName string
	// AuditPolicy names a ConfigMap.
	AuditPolicy    string
	Authentication *Authentication
	Authorization  *Authorization
	ManagedIssuer  bool
	Restoring      bool
	MigratingLive  bool

	secretBinding      string
	credentialsBinding string
	exposureClass      string
	cloudProfileName   string
	cloudProfile       *kindAndName
	dnsCredentials     []localReference
	dnsSecrets         []string
	resources          []namedResource
	pluginSecrets      []string
	// backup is a self-hosted Shoot's.
	backup *Backup
}

// Authentication is kept for a Shoot that names an authentication ConfigMap.
type Authentication struct {
	ConfigMap     string
	SetsAnonymous bool
	// Issuers are the Shoot's own, sorted and without repeats.
	Issuers []string
}

// Authorization is a Shoot's structuredAuthorization.
type Authorization struct {
	ConfigMap   string `json:"configMapName"`
	Kubeconfigs []struct {
		AuthorizerName string `json:"authorizerName"`
		SecretName     string `json:"secretName"`
	} `json:"kubeconfigs"`
}

// Authorizers lists the names that have a kubeconfig, sorted and without repeats.
func (a *Authorization) Authorizers() []string {
	var names []string
	for _, kubeconfig := range a.Kubeconfigs {
		names = append(names, kubeconfig.AuthorizerName)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// RunsOn reports whether the Shoot is on that seed, or is moving away from it.
func (sh *Shoot) RunsOn(seed string) bool {
	return sh.SeedName == seed || sh.StatusSeedName == seed
}

// ShootInReview is a Shoot as an admission request carries it.
type ShootInReview struct {
	*Shoot
	Deleting          bool
	KubernetesVersion string
}

// ParseShoot reads the Shoot of an admission request. No JSON at all is an empty Shoot.
func ParseShoot(data []byte) (ShootInReview, error) {
	var w struct {
		gardener.Header
		shootWire
	}
	if len(data) > 0 {
		if err := decode.Into(data, &w); err != nil {
			return ShootInReview{}, err
		}
	}
	if err := w.Check(gardener.Shoots); err != nil {
		return ShootInReview{}, err
	}
	return ShootInReview{w.shoot(), w.Metadata.DeletionTimestamp != "", w.Spec.Kubernetes.Version}, nil
}

func (sh *Shoot) relate(s *edgeList) {
	const api = "spec.kubernetes.kubeAPIServer."
	ns := sh.Namespace
	s.onSeed(bothGraphs, "spec.seedName", sh.SeedName)
	s.onSeed(bothGraphs, "status.seedName", sh.StatusSeedName)
	s.usesDerived(bothGraphs, "metadata.namespace", Vertex(gardener.Namespaces, "", ns))
	s.usesDerived(shootGraph, "always", clusterIdentity)
	s.usesNamed(bothGraphs, "spec.secretBindingName", gardener.SecretBindings, ns, sh.secretBinding)
	s.usesNamed(bothGraphs, "spec.credentialsBindingName", gardener.CredentialsBindings, ns, sh.credentialsBinding)
	s.usesNamed(bothGraphs, "spec.exposureClassName", gardener.ExposureClasses, "", sh.exposureClass)
	s.usesNamed(bothGraphs, api+"auditConfig.auditPolicy.configMapRef.name", gardener.ConfigMaps, ns, sh.AuditPolicy)
	if sh.Authentication != nil {
		s.usesNamed(bothGraphs, api+"structuredAuthentication.configMapName", gardener.ConfigMaps, ns,
			sh.Authentication.ConfigMap)
	}
	if sh.Authorization != nil {
		s.usesNamed(bothGraphs, api+"structuredAuthorization.configMapName", gardener.ConfigMaps, ns,
			sh.Authorization.ConfigMap)
		for _, kubeconfig := range sh.Authorization.Kubeconfigs {
			s.usesNamed(bothGraphs, api+"structuredAuthorization.kubeconfigs[].secretName", gardener.Secrets, ns,
				kubeconfig.SecretName)
		}
	}
	for _, ref := range sh.dnsCredentials {
		s.usesCredentials(bothGraphs, "spec.dns.providers[].credentialsRef", ref.in(ns))
	}
	s.resourcesOf(bothGraphs, "spec.resources[].resourceRef", sh.resources, ns, s.self)
	sh.relateCloudProfile(s)
	for _, name := range sh.dnsSecrets { // gardener-apiserver copies it to credentialsRef in anyone's write
		s.mentions("spec.dns.providers[].secretName", Vertex(gardener.Secrets, ns, name))
	}
	if sh.backup != nil && sh.backup.Credentials != (graph.Vertex{}) {
		s.mentions("spec.provider.workers[].controlPlane.backup", sh.backup.Credentials)
	}
	if sh.ManagedIssuer {
		if name, known := sh.IssuerSecretName(find[*Namespace](s.garden, gardener.Namespaces,
			gardener.Key{Name: ns})); known {
			s.usesDerived(bothGraphs, "metadata.annotations[authentication.gardener.cloud/issuer]",
				Vertex(gardener.Secrets, gardener.IssuerNamespace, name))
		}
	}
}

func (sh *Shoot) relateCloudProfile(s *edgeList) {
	switch profile := sh.cloudProfile; {
	case profile == nil:
		s.usesNamed(bothGraphs, "spec.cloudProfileName", gardener.CloudProfiles, "", sh.cloudProfileName)
	case profile.Kind == "" || profile.Kind == gardener.CloudProfiles.Kind:
		s.usesNamed(bothGraphs, "spec.cloudProfile", gardener.CloudProfiles, "", profile.Name)
	case profile.Kind == gardener.NamespacedCloudProfiles.Kind:
		s.usesNamed(bothGraphs, "spec.cloudProfile", gardener.NamespacedCloudProfiles, sh.Namespace, profile.Name)
	default:
		s.malformed("spec.cloudProfile.kind is neither CloudProfile nor NamespacedCloudProfile")
	}
}

// IssuerSecretName names the Shoot's issuer Secret, given its Namespace, which may be nil.
func (sh *Shoot) IssuerSecretName(namespace *Namespace) (string, bool) {
	if namespace == nil {
		return "", false
	}
	project, isLabelled := namespace.Metadata.Labels[projectLabel]
	return gardener.IssuerSecretName(project, sh.UID), isLabelled
}

func (sh *Shoot) indexKeys() []indexKey {
	keys := []indexKey{{shootsByUID, gardener.Key{Name: sh.UID}}}
	seen := map[indexKey]bool{}
	named := func(index Index, name string) {
		key := indexKey{index, gardener.Key{Namespace: sh.Namespace, Name: name}}
		if name != "" && !seen[key] {
			keys, seen[key] = append(keys, key), true
		}
	}
	named(ShootsByAuditPolicy, sh.AuditPolicy)
	if sh.Authentication != nil {
		named(ShootsByAuthentication, sh.Authentication.ConfigMap)
	}
	if sh.Authorization != nil {
		named(ShootsByAuthorization, sh.Authorization.ConfigMap)
		for _, kubeconfig := range sh.Authorization.Kubeconfigs {
			named(ShootsByKubeconfig, kubeconfig.SecretName)
		}
	}
	for _, secret := range sh.pluginSecrets {
		named(ShootsByKubeconfig, secret)
	}
	if sh.SeedName == "" { // as a self-hosted Shoot is
		keys = append(keys, tokenKey(sh.Key))
	}
	if sh.ManagedIssuer {
		keys = append(keys, indexKey{dependentsOfNamespace, gardener.Key{Name: sh.Namespace}})
	}
	return keys
}

func (sh *Shoot) identify() (*gardener.Resource, gardener.Key) { return gardener.Shoots, sh.Key }
