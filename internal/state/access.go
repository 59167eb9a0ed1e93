package state

import (
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/graph"
)

type bastion struct {
	Metadata Meta `json:"metadata"`
	Spec     struct {
		SeedName string `json:"seedName"`
		ShootRef Named  `json:"shootRef"`
	} `json:"spec"`
}

func (b *bastion) meta() *Meta  { return &b.Metadata }
func (b *bastion) trim() record { return b }

func (b *bastion) relate(s *statement) {
	s.listed = seedGraph
	s.onSeed(seedGraph, "spec.seedName", b.Spec.SeedName)
	s.belongsTo(shootGraph, "spec.shootRef.name", Vertex(gardener.Shoots, b.Metadata.Namespace, b.Spec.ShootRef.Name))
}

type serviceAccount struct {
	Metadata Meta    `json:"metadata"`
	Secrets  []Named `json:"secrets"`
}

func (a *serviceAccount) meta() *Meta { return &a.Metadata }

func (a *serviceAccount) trim() record {
	if strings.HasPrefix(a.Metadata.Name, gardener.BootstrapAccountPrefix) ||
		strings.HasPrefix(a.Metadata.Name, gardener.ExtensionAccountPrefix) {
		return a
	}
	return nil
}

func (a *serviceAccount) relate(s *statement) {
	s.listed = seedGraph
	for _, secret := range a.Secrets {
		if secret.Name != "" { // a client writes this list itself
			s.add(seedGraph, graph.Edge{From: Vertex(gardener.Secrets, a.Metadata.Namespace, secret.Name), To: s.self,
				Field: "secrets[].name", Guard: string(hardening.AccountSecrets)})
		}
	}
	if shoot, found := gardener.ExtensionAccountShoot(a.Metadata.Name); found {
		s.belongsTo(shootGraph, byName, Vertex(gardener.Shoots, a.Metadata.Namespace, shoot))
	}
}

type csrWire struct {
	Metadata Meta             `json:"metadata"`
	Spec     gardener.CSRSpec `json:"spec"`
}

// clientCSR is a request for a gardenlet's certificate. No other request is kept.
type clientCSR struct {
	name, requester string
	subject         graph.Vertex
}

func (w *csrWire) meta() *Meta { return &w.Metadata }

func (w *csrWire) trim() record {
	if resource, key, _ := w.Spec.Subject(); resource != nil {
		return &clientCSR{w.Metadata.Name, w.Spec.Username, Vertex(resource, key.Namespace, key.Name)}
	}
	return nil
}

func (c *clientCSR) relate(s *statement) { s.belongsTo(bothGraphs, "spec.request", c.subject) }

func (c *clientCSR) indexKeys() []indexKey {
	return []indexKey{{csrsByRequester, gardener.Key{Name: c.requester}}}
}
