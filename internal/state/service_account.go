package state

import (
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/graph"
)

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

func (a *serviceAccount) relate(s *edgeList) {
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
