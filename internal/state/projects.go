package state

import (
	"strings"

	"example.com/garden-admission/internal/gardener"
)

type Namespace struct {
	Metadata struct {
		Meta
		DeletionTimestamp string            `json:"deletionTimestamp"`
		Labels            map[string]string `json:"labels"`
	} `json:"metadata"`
}

// Project gives the name of the project that the namespace is labelled with, if any.
func (n *Namespace) Project() string { return n.Metadata.Labels[projectLabel] }

const projectLabel = "project.gardener.cloud/name"

func (n *Namespace) meta() *Meta      { return &n.Metadata.Meta }
func (n *Namespace) relate(*edgeList) {}

func (n *Namespace) trim() record {
	all := n.Metadata.Labels
	n.Metadata.Labels = map[string]string{}
	for key, value := range all {
		if key == projectLabel || strings.HasPrefix(key, gardener.QuarantineLabel) {
			n.Metadata.Labels[key] = value
		}
	}
	return n
}

type Project struct {
	Metadata struct {
		Meta
		DeletionTimestamp string `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec struct {
		Namespace string `json:"namespace"`
		Owner     Named  `json:"owner"`
	} `json:"spec"`
}

func (p *Project) meta() *Meta  { return &p.Metadata.Meta }
func (p *Project) trim() record { return p }

func (p *Project) relate(s *edgeList) {
	if p.Spec.Namespace != "" {
		s.belongsTo(bothGraphs, "spec.namespace", Vertex(gardener.Namespaces, "", p.Spec.Namespace))
	}
}
