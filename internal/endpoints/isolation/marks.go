package isolation

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
)

// plainMarks keeps a client from adding the marks by which other controllers, and our own rules, treat an object
// specially. Those that an object has already may stay.
var plainMarks = Check{"gets no grant annotation, and no Secret type or role label but a gardenlet's", theObjects,
	func(w *write) {
		grants, before := w.new.Metadata.Annotations.Grants, w.old.Metadata.Annotations.Grants
		w.insist(isUnsetOrSame(grants.Ours, before.Ours) && isUnsetOrSame(grants.Gardeners, before.Gardeners),
			hardening.PlainSecrets,
			"a client may not set the annotation "+gardener.GrantAnnotation+" or seed.gardener.cloud/names")
		if !w.resource.HoldsData() {
			return
		}
		usualType, usualRole := w.usualMarks()
		if cmp.Or(w.new.Type, "Opaque") != usualType && (w.isNew || w.new.Type != w.old.Type) {
			w.object(hardening.PlainSecrets, fmt.Sprintf("a %s of this name has the type %s", w.resource.Kind, usualType))
		}
		role := w.new.Metadata.Labels.Role
		if !isUnsetOrSame(role, w.old.Metadata.Labels.Role) && (usualRole == "" || *role != usualRole) {
			w.object(hardening.PlainSecrets,
				fmt.Sprintf("a gardenlet does not give a %s of this name that label %s", w.resource.Kind, gardener.RoleLabel))
		}
	}}

func isUnsetOrSame(value, old *string) bool { return value == nil || reflect.DeepEqual(value, old) }

// usualMarks gives the type and role that a gardenlet gives an object. A Shoot's object has its name's suffix as its
// role. In garden, where a role can have a Secret copied to every seed, that holds only for the suffixes that we know.
func (w *write) usualMarks() (secretType, role string) {
	if w.resource == gardener.Secrets && bootstrapTokens.holds(w.key) {
		return gardener.BootstrapTokenType, ""
	}
	if _, known := gardener.OwningShoot(w.resource, w.key.Name); known || w.key.Namespace != gardener.GardenNamespace {
		name := strings.TrimSuffix(w.key.Name, ".old")
		if dot := strings.LastIndex(name, "."); dot >= 0 {
			role = name[dot+1:]
		}
	}
	return "Opaque", role
}

var isOwnersSecret = Check{"is no ServiceAccount's token and no bucket's generated Secret", theObjects, func(w *write) {
	w.insist(w.new.Type != "kubernetes.io/service-account-token", hardening.PlainSecrets,
		"gardenadm may not create a ServiceAccount's token")
	w.insist(!generatedSecrets.holds(w.key) || w.key.Namespace == gardener.SystemNamespace, hardening.OwnObjects,
		"a bucket's generated Secret belongs in the namespace kube-system")
}}

// A Gardenlet or a ManagedSeed says how a gardenlet is deployed, which is the operator's business.

const forceRedeploy, renewKubeconfig = "force-redeploy", "renew-kubeconfig"

var requestsNoOperation = Check{"requests no redeployment or renewal", theObjects, func(w *write) {
	operation, old := w.new.Metadata.Annotations.Operation, w.old.Metadata.Annotations.Operation
	w.insist(operation == old || operation != forceRedeploy && operation != renewKubeconfig, hardening.NoSelfManagement,
		"a client may not set the annotation gardener.cloud/operation to force-redeploy or renew-kubeconfig")
}}

var isNoManagedSeed = Check{"is not for a managed seed", theUser, func(w *write) {
	if client := w.client; client.Kind == gardener.Seeds {
		key := client.GardenletKey()
		w.require(hardening.NoSelfManagement, "a managed seed may not create a Gardenlet", func(v *state.View) bool {
			return v.IsAbsent(gardener.ManagedSeeds, key, state.MetadataOnly)
		})
	}
}}

// deploysNothing keeps gardener-operator from applying the Gardenlet's chart, to the runtime cluster or with a
// kubeconfig.
var deploysNothing = Check{"follows its Seed, with no kubeconfig or `force-redeploy`", theObjects, func(w *write) {
	var gardenlet struct {
		KubeconfigSecretRef *state.Named `json:"kubeconfigSecretRef"`
	}
	w.insist(w.new.decodeSpec(&gardenlet) && gardenlet.KubeconfigSecretRef == nil, hardening.NoSelfManagement,
		"a client may create its Gardenlet only without spec.kubeconfigSecretRef")
	client, isForced := w.client, w.new.Metadata.Annotations.Operation == forceRedeploy
	w.require(hardening.OwnObjects, "a client may create its Gardenlet only after its Seed, and not with force-redeploy",
		func(v *state.View) bool {
			return !isForced && (client.Kind != gardener.Seeds || v.Seed(client.Name) != nil)
		})
}}
