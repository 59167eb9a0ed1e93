package restriction

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
)

// markedObject holds the marks by which other controllers, and our own rules, treat an object specially.
type markedObject struct {
	Type     string `json:"type"`
	Metadata struct {
		Labels struct {
			Role *string `json:"gardener.cloud/role"`
		} `json:"labels"`
		Annotations struct {
			Grant string `json:"garden-admission/allowed-seeds"`
		} `json:"annotations"`
	} `json:"metadata"`
}

// plainSecrets keeps a client from adding such marks. Those that an object has already stay allowed.
func plainSecrets(c agentCall) {
	if !c.resource.HoldsData() && c.resource != gardener.BackupBuckets && c.resource != gardener.WorkloadIdentities {
		return // a client can name no other kind that it can also write
	}
	var object, old markedObject
	isUpdate := c.Operation == admissionv1.Update
	if len(c.Object) > 0 && decode.Into(c.Object, &object) != nil || isUpdate && decode.Into(c.OldObject, &old) != nil {
		c.ObjectUnless(false, hardening.PlainSecrets, "the object's type, labels or annotations cannot be read")
		return
	}
	if c.client.Role == gardener.Gardenadm { // it stores the owner's Secrets, of any type that fills in no token
		c.ObjectUnless(object.Type != "kubernetes.io/service-account-token", hardening.PlainSecrets,
			"gardenadm may not create a ServiceAccount's token")
		return
	}
	grant := object.Metadata.Annotations.Grant
	c.ObjectUnless(grant == "" || grant == old.Metadata.Annotations.Grant, hardening.PlainSecrets,
		"a client may not set the annotation "+gardener.GrantAnnotation)
	if !c.resource.HoldsData() {
		return
	}
	usualType, usualRole := usualMarks(c.resource, c.Key())
	c.ObjectUnless(cmp.Or(object.Type, "Opaque") == usualType || isUpdate && object.Type == old.Type,
		hardening.PlainSecrets, fmt.Sprintf("a %s of this name has the type %s", c.resource.Kind, usualType))
	role := object.Metadata.Labels.Role
	c.ObjectUnless(role == nil || usualRole != "" && *role == usualRole ||
		reflect.DeepEqual(role, old.Metadata.Labels.Role),
		hardening.PlainSecrets,
		fmt.Sprintf("a gardenlet does not give a %s of this name that label %s", c.resource.Kind, gardener.RoleLabel))
}

// usualMarks gives the type and role that a gardenlet gives an object.
func usualMarks(resource *gardener.Resource, key gardener.Key) (secretType, role string) {
	if shoot, owned := gardener.OwningShoot(resource, key.Name); owned {
		return "Opaque", strings.TrimSuffix(key.Name[len(shoot)+1:], ".old")
	}
	if resource == gardener.Secrets && gardener.IsBootstrapToken(key) {
		return bootstrapTokenType, ""
	}
	return "Opaque", ""
}
