package apiserver

import (
	"slices"
	"strings"
	"testing"

	corev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	operationsv1alpha1 "github.com/gardener/gardener/pkg/apis/operations/v1alpha1"
	securityv1alpha1 "github.com/gardener/gardener/pkg/apis/security/v1alpha1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
)

func TestStoredResourcesAreGardeners(t *testing.T) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1beta1.AddToScheme, operationsv1alpha1.AddToScheme,
		securityv1alpha1.AddToScheme, seedmanagementv1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	var want []string
	for kind := range scheme.AllKnownTypes() {
		if item, isList := strings.CutSuffix(kind.Kind, "List"); isList && kind.Group != "" {
			resource, _ := meta.UnsafeGuessKindToResource(kind.GroupVersion().WithKind(item))
			want = append(want, resource.GroupResource().String())
		}
	}
	slices.Sort(want)
	if got := slices.Sorted(slices.Values(storedResources)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
