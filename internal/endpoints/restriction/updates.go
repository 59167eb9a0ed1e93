package restriction

import (
	"maps"
	"reflect"

	admissionv1 "k8s.io/api/admission/v1"
	kubejson "sigs.k8s.io/json"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/admission"
)

// withUpdates adds the updates that Gardener sends after v1.151. The authorizer has already tied them to the client.
func withUpdates(t table) table {
	updates := table{
		// Defaulting changes a Shoot's spec, so it is not compared.
		{admissionv1.Update, gardener.Shoots}: func(agentCall) admission.Verdict { return admission.Allow(rule.Passed) },
	}
	for _, resource := range []*gardener.Resource{
		gardener.BackupBuckets, gardener.BackupEntries, gardener.Bastions, gardener.ControllerInstallations, gardener.Gardenlets, gardener.ManagedSeeds,
	} {
		updates[action{admissionv1.Update, resource}] = unchangedSpec
	}
	maps.Copy(updates, t)
	return updates
}

// unchangedSpec compares untyped specs, so that it also sees fields that are newer or older than our types.
func unchangedSpec(c agentCall) admission.Verdict {
	spec, readable := specOf(c.Object)
	old, oldReadable := specOf(c.OldObject)
	unchanged, message := reflect.DeepEqual(spec, old), "a client may not change spec"
	if c.resource == gardener.BackupEntries {
		bucket, _ := spec["bucketName"].(string)
		unchanged = reflect.DeepEqual(spec["shootRef"], old["shootRef"]) && (reflect.DeepEqual(spec["bucketName"], old["bucketName"]) || c.ownsBucket(bucket))
		message = "a client may not change spec.shootRef, and may change spec.bucketName only to a bucket of its own"
	}
	c.ObjectUnless(readable && oldReadable && unchanged, hardening.UnchangedSpec, message)
	return admission.Allow(rule.Passed)
}

func specOf(data []byte) (spec map[string]any, readable bool) {
	var object struct {
		Spec map[string]any `json:"spec"`
	}
	err := kubejson.UnmarshalCaseSensitivePreserveInts(data, &object)
	spec, _ = withoutEmpty(object.Spec).(map[string]any)
	return spec, err == nil
}

// withoutEmpty drops nulls, empty lists and empty maps, which mean the same as nothing.
func withoutEmpty(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if value[key] = withoutEmpty(member); value[key] == nil {
				delete(value, key)
			}
		}
		if len(value) == 0 {
			return nil
		}
	case []any:
		for i, element := range value {
			value[i] = withoutEmpty(element)
		}
		if len(value) == 0 {
			return nil
		}
	}
	return value
}
