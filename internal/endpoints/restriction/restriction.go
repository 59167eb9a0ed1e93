// Package restriction holds the writes of gardenlets and their extensions that Gardener's own controller refuses. They
// are refused in every mode. What we refuse besides is in the package isolation.
package restriction

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

// agentCall is a call by a seed's or a shoot's client.
type agentCall struct {
	*rule.Call
	client   gardener.Client
	resource *gardener.Resource
}

type action struct {
	operation admissionv1.Operation
	resource  *gardener.Resource
}

// otherOperations stands for every operation that has no row of its own.
const otherOperations admissionv1.Operation = "*"

func create(resource *gardener.Resource) action { return action{admissionv1.Create, resource} }
func update(resource *gardener.Resource) action { return action{admissionv1.Update, resource} }

// table holds what a sort of client may attempt.
type table map[action]func(agentCall) admission.Verdict

// decide reads the objects that our watch has not delivered before it refuses: the client may be ahead of it.
func (t table) decide(ctx context.Context, c agentCall) (verdict admission.Verdict) {
	check := t[action{c.Operation, c.resource}]
	if check == nil {
		check = t[action{otherOperations, c.resource}]
	}
	if check == nil {
		return admission.Deny(http.StatusBadRequest, rule.Unlisted, fmt.Sprintf("no rule lets this %s %s", c.client.Role,
			c.Request))
	}
	c.Reader.CatchUp(ctx, &c.Garden, func() bool {
		verdict = check(c)
		return verdict.Allowed
	})
	return verdict
}

// withUpdates adds the updates that Gardener sends after v1.150. The authorizer has already tied them to the client.
func withUpdates(t table) table {
	for _, resource := range []*gardener.Resource{gardener.BackupBuckets, gardener.BackupEntries, gardener.Bastions,
		gardener.ControllerInstallations, gardener.Gardenlets, gardener.ManagedSeeds, gardener.Shoots} {
		if t[update(resource)] == nil {
			t[update(resource)] = func(agentCall) admission.Verdict { return admission.Allow(rule.Passed) }
		}
	}
	return t
}

// decoded makes a rule of one that needs the request's object.
func decoded[T rule.Object](check func(agentCall, *T) admission.Verdict) func(agentCall) admission.Verdict {
	return func(c agentCall) admission.Verdict {
		var object T
		if err := rule.Decode("object", c.Object, c.resource, &object); err != nil {
			return rule.Malformed(err)
		}
		return check(c, &object)
	}
}

// gardenletOnly keeps extensions from a rule.
func gardenletOnly(check func(agentCall) admission.Verdict) func(agentCall) admission.Verdict {
	return func(c agentCall) admission.Verdict {
		if c.client.Role != gardener.Gardenlet {
			return rule.Forbid(rule.NotOwn, fmt.Sprintf("an extension may not create %s", c.resource))
		}
		return check(c)
	}
}

// allowIf has one refusal text for "absent" and "not yours", so that a client learns nothing about other tenants.
func (c agentCall) allowIf(own bool) admission.Verdict {
	if own {
		return admission.Allow(rule.Passed)
	}
	return rule.Forbid(rule.NotOwn, c.notOwn())
}

func (c agentCall) notOwn() string {
	return fmt.Sprintf("%s %s does not belong to %s", c.resource.Kind, c.Key(), c.client.Key)
}

// cannotTell refuses for lack of an object that ought to exist.
func (c agentCall) cannotTell() admission.Verdict {
	return admission.Deny(http.StatusInternalServerError, rule.ObjectMissing, c.notOwn())
}

func invalid(code int32, message string) admission.Verdict {
	return admission.Deny(code, rule.InvalidObject, message)
}

// ownCertificate allows only a request for the certificate of the client itself.
func ownCertificate(c agentCall, csr *certificateRequest) admission.Verdict {
	resource, key, err := csr.Spec.Subject()
	if err != nil {
		return invalid(http.StatusBadRequest, err.Error())
	}
	return c.allowIf(c.client.Is(resource, key))
}

func ownBucket(c agentCall, bucket *placed) admission.Verdict {
	return c.allowIf(bucket.Spec.IsOf(c.client))
}

func (c agentCall) ownsBucket(name string) bool {
	bucket := c.Garden.BackupBucket(name)
	return bucket != nil && bucket.Spec.IsOf(c.client)
}

// Update lets only gardenlets and Gardener's own machinery change the objects that Gardener marks as restricted.
func Update(_ context.Context, c *rule.Call) admission.Verdict {
	if c.Operation == admissionv1.Delete && c.User == "system:serviceaccount:kube-system:generic-garbage-collector" ||
		c.Operation == admissionv1.Update && c.User == gardener.InternalUser ||
		slices.Contains(c.Groups, gardener.SeedsGroup) || slices.Contains(c.Groups, gardener.ShootsGroup) {
		return admission.Allow(rule.Exempt)
	}
	return rule.WithStatusReason(rule.Forbid(rule.Restricted,
		"this object is managed by Gardener, and only a gardenlet may change it"))
}
