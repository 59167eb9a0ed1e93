package state

import "example.com/garden-admission/internal/gardener"

type bastion struct {
	Metadata Meta `json:"metadata"`
	Spec     struct {
		SeedName string `json:"seedName"`
		ShootRef Named  `json:"shootRef"`
	} `json:"spec"`
}

func (b *bastion) meta() *Meta  { return &b.Metadata }
func (b *bastion) trim() record { return b }

func (b *bastion) relate(s *edgeList) {
	s.listed = seedGraph
	s.onSeed(seedGraph, "spec.seedName", b.Spec.SeedName)
	s.belongsTo(shootGraph, "spec.shootRef.name", Vertex(gardener.Shoots, b.Metadata.Namespace, b.Spec.ShootRef.Name))
}
