package state

import (
	"time"

	"example.com/garden-admission/internal/gardener"
)

var clusterIdentity = Vertex(gardener.ConfigMaps, gardener.SystemNamespace, "cluster-identity")

// Seed is what is kept of a Seed.
type Seed struct {
	Metadata struct {
		Meta
		UID string `json:"uid"`
	} `json:"metadata"`
	Spec struct {
		seedTemplateSpec
		DNS struct {
			Provider *Credentials `json:"provider"`
			Internal *dnsDomain   `json:"internal"`
			Defaults []dnsDomain  `json:"defaults"`
		} `json:"dns"`
	} `json:"spec"`
	Status struct {
		CertificateExpiry string `json:"clientCertificateExpirationTimestamp"`
	} `json:"status"`
}

// seedTemplateSpec is the part of a Seed's spec that states edges in a template too.
type seedTemplateSpec struct {
	Backup    *Credentials    `json:"backup"`
	Resources []namedResource `json:"resources"`
}

type dnsDomain struct {
	CredentialsRef Reference `json:"credentialsRef"`
}

func (seed *Seed) meta() *Meta  { return &seed.Metadata.Meta }
func (seed *Seed) trim() record { return seed }

// certificateExpiry gives false for a time that is absent or does not parse, so that neither opens the bootstrap
// window.
func (seed *Seed) certificateExpiry() (time.Time, bool) {
	expiry, err := time.Parse(time.RFC3339, seed.Status.CertificateExpiry)
	return expiry, err == nil
}

func (seed *Seed) relate(s *statement) {
	if _, known := seed.certificateExpiry(); !known && seed.Status.CertificateExpiry != "" {
		s.odd("status.clientCertificateExpirationTimestamp is not a time")
	}
	name, dns := seed.Metadata.Name, seed.Spec.DNS
	s.uses(seedGraph, byName, Vertex(gardener.Namespaces, "", gardener.SeedNamespacePrefix+name))
	s.uses(seedGraph, byName, Vertex(gardener.Leases, gardener.SeedLeaseNamespace, name))
	s.uses(seedGraph, "always", clusterIdentity)
	s.usesEitherRef(seedGraph, "spec.backup", seed.Spec.Backup)
	s.usesEitherRef(seedGraph, "spec.dns.provider", dns.Provider)
	if dns.Internal != nil {
		s.usesCredentials(seedGraph, "spec.dns.internal.credentialsRef", dns.Internal.CredentialsRef)
	}
	for _, domain := range dns.Defaults {
		s.usesCredentials(seedGraph, "spec.dns.defaults[].credentialsRef", domain.CredentialsRef)
	}
	s.resourcesOf(seedGraph, "spec.resources[].resourceRef", seed.Spec.Resources, gardener.GardenNamespace, s.self)
}

func (seed *Seed) indexKeys() []indexKey {
	return []indexKey{{seedsByUID, gardener.Key{Name: seed.Metadata.UID}}}
}
