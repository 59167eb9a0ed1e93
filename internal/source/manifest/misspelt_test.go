package manifest

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/gardener"
)

func TestAMisspeltKindIsToldFromAnotherKind(t *testing.T) {
	for written, want := range map[[2]string]*gardener.Resource{
		{"v1", "Secert"}: gardener.Secrets,
		{"core.gardener.cloud/v1beta1", "shoots"}:         gardener.Shoots,
		{"core.gardener.cloud", "Shoot"}:                  gardener.Shoots,
		{"core.gardner.cloud/v1beta1", "Seed"}:            gardener.Seeds,
		{"core.gardener.cloud/v1alpha1", "ManagedSeed"}:   gardener.ManagedSeeds,
		{"v1", "Secret"}:                                  nil,
		{"v1", "Service"}:                                 nil,
		{"extensions.gardener.cloud/v1alpha1", "Bastion"}: nil,
		{"project.openshift.io/v1", "Project"}:            nil,
		{"", "Secrets"}:                                   nil,
	} {
		if got := (Document{Type: schema.FromAPIVersionAndKind(written[0], written[1])}).MeantKind(); got != want {
			t.Errorf("%s: got %v, want %v", written, got, want)
		}
	}
}
