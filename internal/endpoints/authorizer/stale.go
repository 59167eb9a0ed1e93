package authorizer

import (
	"errors"
	"slices"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

var errStale = errors.New("this replica has been cut off from the garden for too long to hand out credentials")

// yieldsCredentials holds for writes too, since their answer is the object.
func (q *question) yieldsCredentials() bool {
	switch q.row.Resource {
	case gardener.Secrets, gardener.InternalSecrets, gardener.ShootStates:
		return q.Verb != "create"
	}
	return q.Subresource == "token"
}

// restsOnStaleKinds reports whether an allowed request might be refused by a replica that sees the garden.
func (q *question) restsOnStaleKinds(reason string) bool {
	stale := q.Garden.StaleKinds()
	switch {
	case stale == nil:
		return false
	case slices.Contains(stale, gardener.Namespaces.Kind): // the client may be in quarantine by now
		return true
	case reason != PathFound && reason != PathFoundLive:
		return false
	}
	for v := range graph.Walk(q.object, q.authorizer.Graph(q.Garden).Outgoing, func(edge graph.Hop) bool {
		return edge.Open(q.Now) && edge.Guard == "" && !slices.Contains(stale, edge.Owner.Kind)
	}) {
		if v == state.ClientVertex(q.client) {
			return false
		}
	}
	return true
}
