package restriction

import (
	"net/http"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// deployment is a Gardenlet or a ManagedSeed. Each says how a gardenlet is deployed, which is the operator's business.
type deployment struct {
	gardener.Header
	Metadata struct {
		Annotations struct {
			Operation string `json:"gardener.cloud/operation"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		KubeconfigSecretRef *state.Named `json:"kubeconfigSecretRef"`
		Shoot               *state.Named `json:"shoot"`
	} `json:"spec"`
}

func seedGardenlet(c agentCall) admission.Verdict {
	if c.Namespace != gardener.GardenNamespace {
		return invalid(http.StatusBadRequest, "a seed's Gardenlet must be in the namespace garden")
	}
	if c.Name != c.seed() {
		return c.allowIf(false)
	}
	var gardenlet deployment
	readable := rule.Decode("object", c.Object, c.resource, &gardenlet) == nil
	c.ObjectUnless(readable && gardenlet.Spec.KubeconfigSecretRef == nil && c.Garden.ManagedSeed(c.Key()) == nil,
		hardening.NoSelfManagement,
		"a seed may create its Gardenlet only without spec.kubeconfigSecretRef, and only if it is no managed seed")
	// In either case gardener-operator would apply the Gardenlet's chart to the garden's runtime cluster.
	c.ObjectUnless(gardenlet.Metadata.Annotations.Operation != "force-redeploy" && c.Garden.Seed(c.seed()) != nil,
		hardening.OwnObjects, "a seed may create its Gardenlet only after its Seed, and not with force-redeploy")
	return c.allowIf(true)
}

func changedDeployment[Spec any](c agentCall) admission.Verdict {
	var object, old deployment
	readable := rule.Decode("object", c.Object, c.resource, &object) == nil &&
		rule.Decode("oldObject", c.OldObject, c.resource, &old) == nil
	operation := object.Metadata.Annotations.Operation
	requested := operation != old.Metadata.Annotations.Operation &&
		(operation == "force-redeploy" || operation == "renew-kubeconfig")
	c.ObjectUnless(readable && !requested, hardening.NoSelfManagement,
		"a client may not set the annotation gardener.cloud/operation to force-redeploy or renew-kubeconfig")
	return unchangedSpec[Spec](c)
}
