package restriction

import (
	"context"
	"errors"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/internal/decode"
	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

// gardener-controller-manager approves a bootstrapper's request for any seed's certificate, and a client can make
// itself a bootstrapper. The rule bootstrap-identity ties each credential to the gardenlet that it is for.

const bootstrapTokenType = "bootstrap.kubernetes.io/token"

// bootstrapRequest judges a CertificateSigningRequest by a user who is no client.
func bootstrapRequest(c *rule.Call) admission.Verdict {
	id, isToken := strings.CutPrefix(c.User, gardener.BootstrapUserPrefix)
	seed, isAccount := gardener.BootstrapAccountSeed(c.User)
	var csr certificateRequest
	if !isToken && !isAccount || c.Operation != admissionv1.Create {
		return admission.Allow(rule.NotApplicable)
	} else if err := rule.Decode("object", c.Object, gardener.CertificateSigningRequests, &csr); err != nil {
		return rule.Malformed(err)
	}
	asked, forClient := csr.Spec.Client()
	if !forClient {
		return admission.Allow(rule.NotApplicable)
	}
	owners := []gardener.Key{{Name: seed}}
	if isToken {
		owners = c.Garden.TokenOwners(gardener.BootstrapTokenPrefix + id)
	}
	isOwner := slices.Contains(owners, asked.Key)
	if isOwner && asked.Role != gardener.Gardenadm {
		return admission.Allow(rule.Passed)
	}
	finding := &hardening.Finding{Rule: hardening.BootstrapIdentity,
		Message: "these bootstrap credentials are not for the " + string(asked.Role) + " of " + asked.String()}
	if live := c.Live; isOwner || len(owners) == 0 {
		finding.Excused = func(ctx context.Context) bool {
			resource, target, err := readTokenTarget(ctx, live, id)
			if err != nil { // a client can delete its token once it has logged in, but then the id has an owner
				return !isOwner && errors.Is(err, state.ErrNotFound)
			}
			return resource == nil || asked.Role != gardener.Gardenadm && gardener.DeployedClient(resource, target) == asked.Key
		}
	}
	c.Findings = append(c.Findings, finding)
	return admission.Allow(rule.Passed)
}

// readTokenTarget reads a token's description. It names a ManagedSeed or Gardenlet in every token that a client
// creates, even in one that has outlived that object, so a token that names neither is an administrator's.
func readTokenTarget(ctx context.Context, live state.Live, id string) (*gardener.Resource, gardener.Key, error) {
	var token bootstrapToken
	key := gardener.Key{Namespace: gardener.SystemNamespace, Name: gardener.BootstrapTokenPrefix + id}
	data, err := live.Get(ctx, gardener.Secrets, key, state.Whole)
	if err == nil {
		err = decode.Into(data, &token)
	}
	resource, target := gardener.TokenTarget(string(token.Data["description"]))
	return resource, target, err
}

// objectUnlessNamedFor keeps a client from taking an id that would pass for an administrator's.
func (c agentCall) objectUnlessNamedFor(target gardener.Key) {
	target.Name = strings.TrimPrefix(target.Name, gardener.SelfHostedPrefix)
	c.ObjectUnless(c.Name == gardener.BootstrapTokenName(target) && len(c.Garden.TokenOwners(c.Name)) > 0,
		hardening.BootstrapIdentity, "a bootstrap token's id must be derived from the existing object in its description")
}

// bootstrapUpdates holds an UPDATE of bootstrap credentials to the rules for their CREATE.
func bootstrapUpdates(c agentCall) {
	isCredential := c.resource == gardener.ClusterRoleBindings ||
		c.resource == gardener.Secrets && gardener.IsBootstrapToken(c.Key()) ||
		c.resource == gardener.ServiceAccounts && strings.HasPrefix(c.Name, gardener.BootstrapAccountPrefix)
	if c.Operation != admissionv1.Update || !isCredential {
		return
	}
	rules, earlier := shootTable, len(c.Findings)
	if c.serves == gardener.Seeds {
		rules = seedTable
	}
	objection := "a " + string(c.client.Role) + " may not write this " + c.resource.Kind
	if check, listed := rules[create(c.resource)]; listed {
		if objection = check(c).Message; len(c.Findings) > earlier {
			objection, c.Findings = c.Findings[earlier].Message, c.Findings[:earlier]
		}
	}
	c.ObjectUnless(objection == "", hardening.BootstrapIdentity, objection)
}
