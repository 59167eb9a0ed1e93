package restriction

import (
	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// readOnlyReferences lets a client change only the finalizers of credentials that it did not produce. The authorizers
// keep it from all of those but a bucket's credentials and WorkloadIdentities.
func readOnlyReferences(c agentCall) {
	if c.Operation != admissionv1.Update || !c.resource.HoldsData() && c.resource != gardener.WorkloadIdentities {
		return
	}
	for _, client := range c.identities() {
		if c.Garden.Produces(client, c.resource, c.Key(), c.Now) {
			return
		}
	}
	c.ObjectUnless(c.ChangesOnlyFinalizers(c.ctx), hardening.ReadOnlyReferences,
		"a client may change only the finalizers of a "+c.resource.Kind+" that it did not produce")
}
