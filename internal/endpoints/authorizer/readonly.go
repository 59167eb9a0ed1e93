package authorizer

import (
	"slices"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// writesOnlyOwn lets a client write only what it produces, and put a finalizer on its buckets' credentials.
func writesOnlyOwn(q *question, given answer) answer {
	resource, key := q.row.Resource, gardener.Key{Namespace: q.Namespace, Name: q.Name}
	if !resource.HoldsData() || slices.Contains(read, q.Verb) {
		return given
	}
	view := q.Garden.View()
	// Admission holds the client to finalizers, but is not asked about the names that gardenlets write all day.
	holdsFinalizer := resource == gardener.Secrets && q.Verb != "delete" && !gardener.IsRoutinelyWritten(key)
	return given.unless(
		view.Produces(q.client.Key, resource, key, q.Now) || holdsFinalizer && view.BacksUpWith(q.client.Key, key),
		hardening.ReadOnlyReferences, "a client may only read a "+resource.Kind+" that it does not produce")
}
