package state

import (
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/graph"
)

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

func (c *clientCSR) relate(s *edgeList) { s.belongsTo(bothGraphs, "spec.request", c.subject) }

func (c *clientCSR) indexKeys() []indexKey {
	return []indexKey{{csrsByRequester, gardener.Key{Name: c.requester}}}
}
