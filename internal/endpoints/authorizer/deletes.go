package authorizer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/graph"
)

// unreferencedDelete answers for an object that has no vertex. Gardener allows that, so that a client can clean up
// after the object that referred to it has gone.
func (q *question) unreferencedDelete(ctx context.Context) answer {
	given := allow(UnreferencedDelete)
	if q.isLeftover() {
		return given
	}
	// Deleting what does not exist is harmless, and the client needs to hear NotFound. So is deleting an
	// object of its own that our watch has not delivered.
	live, resource, key := q.Live, q.row.Resource, gardener.Key{Namespace: q.Namespace, Name: q.Name}
	isHarmless := func(ctx context.Context) bool {
		_, err := live.Get(ctx, resource, key, state.MetadataOnly)
		return errors.Is(err, state.ErrNotFound) || err == nil && q.reachesUnseen(ctx)
	}
	switch {
	case q.Garden.Complete():
		given.findings = []*hardening.Finding{{Rule: hardening.RelatedDeletes, Message: q.unrelated(), Excused: isHarmless}}
	case !isHarmless(ctx): // an object of the missing kind might refer to it
		return noOpinion(KindMissing, q.unrelated())
	}
	return given
}

// isLeftover reports whether the object is one that Gardener's clients delete although nothing refers to it.
func (q *question) isLeftover() bool {
	view := q.Garden.View()
	related := func(resource *gardener.Resource, namespace, name string) bool {
		return q.reach(state.Vertex(resource, namespace, name)) == graph.Reachable
	}
	switch resource := q.row.Resource; {
	case resource == gardener.Secrets && q.Namespace == gardener.IssuerNamespace:
		shoot := view.ShootOfIssuerSecret(gardener.Key{Namespace: q.Namespace, Name: q.Name})
		return shoot != nil && related(gardener.Shoots, shoot.Namespace, shoot.Name)
	case resource == gardener.Secrets && q.isAboutBootstrapToken():
		requester := gardener.BootstrapUserPrefix + strings.TrimPrefix(q.Name, gardener.BootstrapTokenPrefix)
		return slices.ContainsFunc(view.CSRsRequestedBy(requester), func(csr string) bool {
			return related(gardener.CertificateSigningRequests, "", csr)
		})
	case resource == gardener.BackupBuckets && q.authorizer.Serves == gardener.Seeds:
		seed := view.Seed(q.client.Name)
		return seed != nil && seed.UID == q.Name
	case resource == gardener.BackupEntries:
		original, isCopy := strings.CutPrefix(q.Name, gardener.SourceEntryPrefix)
		return isCopy && related(gardener.BackupEntries, q.Namespace, original)
	}
	return false
}

func (q *question) isAboutBootstrapToken() bool {
	return gardener.IsBootstrapToken(gardener.Key{Namespace: q.Namespace, Name: q.Name})
}
