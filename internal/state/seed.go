package state

import (
	"time"

	"example.com/garden-admission/internal/gardener"
)

var clusterIdentity = Vertex(gardener.ConfigMaps, gardener.SystemNamespace, "cluster-identity")

type Seed struct {
	Name, UID  string
	expiry     string
	references seedReferences
	backup     *Backup
}

type seedWire struct {
	Metadata struct {
		Meta
		UID string `json:"uid"`
	} `json:"metadata"`
	Spec   seedSpec `json:"spec"`
	Status struct {
		CertificateExpiry string `json:"clientCertificateExpirationTimestamp"`
	} `json:"status"`
}

// seedSpec is the spec of a Seed or of a seed template.
type seedSpec struct {
	Provider struct {
		Region string `json:"region"`
	} `json:"provider"`
	Backup    *backupSection  `json:"backup"`
	Resources []namedResource `json:"resources"`
	DNS       seedDNS         `json:"dns"`
}

type seedDNS struct {
	Provider *Credentials `json:"provider"`
	Internal *dnsDomain   `json:"internal"`
	Defaults []dnsDomain  `json:"defaults"`
}

// seedReferences is what is kept of a seedSpec.
type seedReferences struct {
	backup    *Credentials
	resources []namedResource
	dns       seedDNS
}

func (spec seedSpec) references() seedReferences {
	references := seedReferences{resources: spec.Resources, dns: spec.DNS}
	if spec.Backup != nil {
		references.backup = new(spec.Backup.Credentials)
	}
	return references
}

type dnsDomain struct {
	CredentialsRef Reference `json:"credentialsRef"`
}

func (w *seedWire) meta() *Meta { return &w.Metadata.Meta }

func (w *seedWire) trim() record {
	return &Seed{w.Metadata.Name, w.Metadata.UID, w.Status.CertificateExpiry, w.Spec.references(),
		w.Spec.Backup.resolve(w.Spec.Provider.Region)}
}

// certificateExpiry gives false for a time that is absent or does not parse, so that neither opens the bootstrap
// window.
func (seed *Seed) certificateExpiry() (time.Time, bool) {
	expiry, err := time.Parse(time.RFC3339, seed.expiry)
	return expiry, err == nil
}

func (seed *Seed) relate(s *edgeList) {
	if _, known := seed.certificateExpiry(); !known && seed.expiry != "" {
		s.malformed("status.clientCertificateExpirationTimestamp is not a time")
	}
	name := seed.Name
	s.usesDerived(seedGraph, byName, Vertex(gardener.Namespaces, "", gardener.SeedNamespacePrefix+name))
	s.usesDerived(seedGraph, byName, Vertex(gardener.Leases, gardener.SeedLeaseNamespace, name))
	s.usesDerived(seedGraph, "always", clusterIdentity)
	seed.references.relate(s)
}

func (r seedReferences) relate(s *edgeList) {
	dns := r.dns
	s.usesEitherRef(seedGraph, "spec.backup", r.backup)
	s.usesEitherRef(seedGraph, "spec.dns.provider", dns.Provider)
	if dns.Internal != nil {
		s.usesCredentials(seedGraph, "spec.dns.internal.credentialsRef", dns.Internal.CredentialsRef)
	}
	for _, domain := range dns.Defaults {
		s.usesCredentials(seedGraph, "spec.dns.defaults[].credentialsRef", domain.CredentialsRef)
	}
	s.resourcesOf(seedGraph, "spec.resources[].resourceRef", r.resources, gardener.GardenNamespace, s.self)
}

func (seed *Seed) indexKeys() []indexKey {
	return []indexKey{
		{seedsByUID, gardener.Key{Name: seed.UID}},
		tokenKey(gardener.Key{Namespace: gardener.GardenNamespace, Name: seed.Name}),
	}
}

func (seed *Seed) identify() (*gardener.Resource, gardener.Key) {
	return gardener.Seeds, gardener.Key{Name: seed.Name}
}
