package authorizer

import (
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// Both authorizers have these rows for WorkloadIdentities. A gardenlet patches one to put a finalizer on it.
var (
	identities = Row{
		Resource: gardener.WorkloadIdentities, Path: verbs(read, create, patch), Subresources: []string{"token"},
	}
	identityMetadata = Row{
		Resource: gardener.WorkloadIdentities, Path: write, Subresources: metadata,
		Only: &Condition{"the subresource `metadata`", func(q *question) bool { return q.Subresource == "metadata" }},
	}
)

func createsOnlyTokens(q *question, given answer) answer {
	return given.unless(q.row.Resource != gardener.WorkloadIdentities ||
		(q.Verb == "create") == (q.Subresource == "token"),
		hardening.IdentityTokens, "create goes only with the subresource token, and token only with create")
}
