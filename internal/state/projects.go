package state

import "example.com/garden-admission/internal/gardener"

// Namespace is what is kept of a Namespace.
type Namespace struct {
	Metadata struct {
		Meta
		DeletionTimestamp string `json:"deletionTimestamp"`
		Labels            struct {
			Project *string `json:"project.gardener.cloud/name"`
		} `json:"labels"`
	} `json:"metadata"`
}

// Project gives the name of the project that the namespace is labelled with, if any.
func (n *Namespace) Project() string {
	if n.Metadata.Labels.Project == nil {
		return ""
	}
	return *n.Metadata.Labels.Project
}

func (n *Namespace) meta() *Meta       { return &n.Metadata.Meta }
func (n *Namespace) trim() record      { return n }
func (n *Namespace) relate(*statement) {}

// Project is what is kept of a Project.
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

func (p *Project) relate(s *statement) {
	if p.Spec.Namespace != "" {
		s.belongsTo(bothGraphs, "spec.namespace", Vertex(gardener.Namespaces, "", p.Spec.Namespace))
	}
}
