package restriction

import (
	"maps"
	"reflect"

	corev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	operationsv1alpha1 "github.com/gardener/gardener/pkg/apis/operations/v1alpha1"
	seedmanagementv1alpha1 "github.com/gardener/gardener/pkg/apis/seedmanagement/v1alpha1"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/admission"
)

// withUpdates adds the updates that Gardener sends after v1.150. The authorizer has already tied them to the client.
func withUpdates(t table) table {
	updates := table{
		update(gardener.BackupBuckets):           changedBucket,
		update(gardener.BackupEntries):           unchangedEntry,
		update(gardener.Bastions):                unchangedSpec[operationsv1alpha1.BastionSpec],
		update(gardener.ControllerInstallations): unchangedSpec[corev1beta1.ControllerInstallationSpec],
		update(gardener.Gardenlets):              changedDeployment[seedmanagementv1alpha1.GardenletSpec],
		update(gardener.ManagedSeeds):            changedDeployment[seedmanagementv1alpha1.ManagedSeedSpec],
		// Defaulting changes a Shoot's spec, so it is not compared.
		update(gardener.Shoots): func(agentCall) admission.Verdict { return admission.Allow(rule.Passed) },
	}
	maps.Copy(updates, t)
	return updates
}

func sameSpec[Spec any](c agentCall) bool { return c.specsHold(sameMeaning[Spec]) }

func unchangedSpec[Spec any](c agentCall) admission.Verdict {
	c.ObjectUnless(sameSpec[Spec](c), hardening.UnchangedSpec, "a client may not change spec")
	return admission.Allow(rule.Passed)
}

func unchangedEntry(c agentCall) admission.Verdict {
	var movedTo *string
	sameShoot := c.specsHold(func(spec, old map[string]any) bool {
		if bucket, _ := spec["bucketName"].(string); !reflect.DeepEqual(spec["bucketName"], old["bucketName"]) {
			movedTo = &bucket
		}
		return sameMeaning[corev1beta1.BackupEntrySpec](
			map[string]any{"shootRef": spec["shootRef"]}, map[string]any{"shootRef": old["shootRef"]})
	})
	c.ObjectUnless(sameShoot && (movedTo == nil || c.ownsBucket(*movedTo)), hardening.UnchangedSpec,
		"a client may not change spec.shootRef, and may change spec.bucketName only to a bucket of its own")
	return admission.Allow(rule.Passed)
}
