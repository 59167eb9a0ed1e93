package restriction

import (
	"context"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

// isolationChecks keep a client's own writes from widening its access. Each notes findings on the call, and must pass
// over what it has nothing to say about.
var isolationChecks = []func(agentCall){grantedReferences, readOnlyReferences, plainSecrets, bootstrapUpdates,
	unchangedOwners}

// isolate applies them to a CREATE or UPDATE that is otherwise allowed.
func (c agentCall) isolate(verdict admission.Verdict) admission.Verdict {
	if verdict.Allowed && c.resource != nil && (c.Operation == admissionv1.Create || c.Operation == admissionv1.Update) {
		for _, check := range isolationChecks {
			check(c)
		}
	}
	return verdict
}

// ClientWrites applies the isolation checks alone, for the writes that neither restriction takes.
func ClientWrites(ctx context.Context, c *rule.Call) admission.Verdict {
	client, isClient := gardener.AnyClient(c.User, c.Groups)
	if !isClient {
		return admission.Allow(rule.NotApplicable)
	}
	return newCall(ctx, c, client).isolate(admission.Allow(rule.Passed))
}

// WithShootUpdates adds the checks to a rule that gets every UPDATE of a Shoot. gardener-operator sends those to no
// restriction.
func WithShootUpdates(decide rule.Func) rule.Func {
	return func(ctx context.Context, c *rule.Call) admission.Verdict {
		verdict := decide(ctx, c)
		client, isClient := gardener.AnyClient(c.User, c.Groups)
		if isClient && c.Operation == admissionv1.Update && c.Known() == gardener.Shoots {
			return newCall(ctx, c, client).isolate(verdict)
		}
		return verdict
	}
}

// identities are the Seed or Shoot that the client acts for. An extension of a shoot in garden also acts for the seed
// of that name.
func (c agentCall) identities() []gardener.Key {
	if c.client.MayBeSeedExtension() {
		return []gardener.Key{c.client.Key, {Name: c.client.Name}}
	}
	return []gardener.Key{c.client.Key}
}
