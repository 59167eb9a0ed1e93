package rig

import (
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

// AwaitRBAC waits until a role lets a user list a resource. kube-apiserver learns of roles and bindings a moment after
// it stores them.
func (g *Garden) AwaitRBAC(t testing.TB, user User, resource *gardener.Resource) {
	t.Helper()
	Eventually(t, user.Username+" may list "+resource.Plural, func() bool {
		review := AccessReview(user, "list", resource, "", "")
		Must(t, g.Admin.Create(t.Context(), review))
		return review.Status.Allowed && strings.HasPrefix(review.Status.Reason, "RBAC:")
	})
}

// AwaitCaches waits until kube-apiserver's caches hold what is stored. A server takes its first lists from them, and is
// then ready.
func (g *Garden) AwaitCaches(t testing.TB) {
	t.Helper()
	for _, kind := range state.Kinds {
		versions := func(resourceVersion string) (map[string]string, error) {
			list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: kind.APIVersion(),
				Kind: kind.Kind + "List"}}
			err := g.Admin.List(t.Context(), list,
				&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: resourceVersion}})
			found := map[string]string{}
			for _, item := range list.Items {
				found[item.Namespace+"/"+item.Name] = item.ResourceVersion
			}
			return found, err
		}
		Eventually(t, "the cache of "+kind.Plural+" is current", func() bool {
			stored, storedErr := versions("")
			cached, cachedErr := versions("0")
			return storedErr == nil && cachedErr == nil && maps.Equal(stored, cached)
		})
	}
}
