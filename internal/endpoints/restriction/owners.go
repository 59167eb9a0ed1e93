package restriction

import (
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// foundations are the objects that say who a client is. With one of them gone, it could write the next as it likes.
var foundations = []*gardener.Resource{gardener.Seeds, gardener.Gardenlets, gardener.ManagedSeeds, gardener.Shoots}

// unchangedOwners keeps a client from having the garbage collector delete one, by naming an owner that does not exist.
func unchangedOwners(c agentCall) {
	if !slices.Contains(foundations, c.resource) {
		return
	}
	var object, old struct {
		Metadata struct {
			Owners []struct {
				APIVersion string `json:"apiVersion"`
				Kind       string `json:"kind"`
				Name       string `json:"name"`
				UID        string `json:"uid"`
			} `json:"ownerReferences"`
		} `json:"metadata"`
	}
	unchanged := len(c.Object) == 0 || decode.Into(c.Object, &object) == nil && (len(object.Metadata.Owners) == 0 ||
		c.Operation == admissionv1.Update && decode.Into(c.OldObject, &old) == nil && reflect.DeepEqual(object, old))
	c.ObjectUnless(unchanged, hardening.OwnObjects, "a client may not give a "+c.resource.Kind+" an owner")
}
