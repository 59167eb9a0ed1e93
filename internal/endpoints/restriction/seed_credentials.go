package restriction

import (
	"net/http"
	"strings"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/pkg/admission"
)

const issuerNaming = "an issuer Secret must be named <project>--<UID> after the Shoot that its labels name"

func seedSecret(c agentCall) admission.Verdict {
	bucket, generated := strings.CutPrefix(c.Name, gardener.GeneratedSecretPrefix)
	_, shootOwned := gardener.OwningShoot(gardener.Secrets, c.Name)
	// These names are judged first in any namespace, and must be no way around the issuer's rule.
	c.ObjectUnless(c.Namespace != gardener.IssuerNamespace || !generated && !shootOwned, hardening.IssuerSecretName,
		issuerNaming)
	switch {
	case generated:
		c.ObjectUnless(c.Namespace == gardener.GardenNamespace, hardening.OwnObjects,
			"a bucket's generated Secret belongs in the namespace garden")
		return c.allowIf(c.ownsBucket(bucket))
	case shootOwned:
		return seedShootOwned(c)
	case c.Namespace == gardener.IssuerNamespace:
		return decoded(seedIssuerSecret)(c)
	case gardener.IsBootstrapToken(c.Key()):
		return decoded(seedToken)(c)
	}
	return c.allowIf(c.Garden.HostsSeedBackedUpWith(c.client.Key, c.Key()))
}

func seedIssuerSecret(c agentCall, secret *issuerSecret) admission.Verdict {
	labels := secret.Metadata.Labels
	if labels.Shoot == nil || labels.Namespace == nil || labels.Public != "serviceaccount" {
		return invalid(http.StatusUnprocessableEntity, "an issuer Secret needs the labels shoot.gardener.cloud/name, "+
			"shoot.gardener.cloud/namespace and discovery.gardener.cloud/public=serviceaccount")
	}
	shoot := c.Garden.Shoot(gardener.Key{Namespace: *labels.Namespace, Name: *labels.Shoot})
	if shoot == nil || shoot.SeedName != c.seed() {
		return c.allowIf(false)
	}
	name, known := shoot.IssuerSecretName(c.Garden.Namespace(shoot.Namespace))
	c.ObjectUnless(known && name == c.Name, hardening.IssuerSecretName, issuerNaming)
	return c.allowIf(true)
}

func seedToken(c agentCall, token *bootstrapToken) admission.Verdict {
	if token.Type != bootstrapTokenType || token.hasExtraGroups() ||
		string(token.Data["usage-bootstrap-authentication"]) != "true" ||
		string(token.Data["usage-bootstrap-signing"]) != "true" {
		return invalid(http.StatusUnprocessableEntity, "a bootstrap token needs its own Secret type, "+
			"usage-bootstrap-authentication and usage-bootstrap-signing switched on, and no auth-extra-groups")
	}
	resource, target := token.target(c)
	c.objectUnlessNamedFor(target)
	switch resource {
	case gardener.ManagedSeeds:
		return c.bootstrapsManagedSeed(target)
	case gardener.Gardenlets:
		return c.bootstrapsItself(target)
	}
	return invalid(http.StatusBadRequest, "the token's description names neither a ManagedSeed nor a Gardenlet")
}

func seedBinding(c agentCall) admission.Verdict {
	account, named := gardener.BootstrapperAccount(c.Name)
	if !named {
		return c.allowIf(false)
	}
	return decoded(func(c agentCall, binding *clusterRoleBinding) admission.Verdict {
		if role := binding.RoleRef; role.APIGroup != gardener.RBACGroup || role.Kind != "ClusterRole" ||
			role.Name != gardener.BootstrapperRole {
			return invalid(http.StatusForbidden, "a gardenlet may bind only the ClusterRole "+gardener.BootstrapperRole)
		}
		subjects := binding.Subjects
		c.ObjectUnless(len(subjects) == 1 && subjects[0].Kind == gardener.ServiceAccounts.Kind && subjects[0].Key == account,
			hardening.BootstrapCredentials, "the binding's only subject must be the ServiceAccount "+account.String())
		return c.bootstrapsManagedSeed(gardener.Key{Namespace: account.Namespace,
			Name: strings.TrimPrefix(account.Name, gardener.BootstrapAccountPrefix)})
	})(c)
}

func seedAccount(c agentCall) admission.Verdict {
	if managed, found := strings.CutPrefix(c.Name, gardener.BootstrapAccountPrefix); found {
		return c.bootstrapsManagedSeed(gardener.Key{Namespace: c.Namespace, Name: managed})
	}
	return c.allowIf(c.Namespace == c.seedNamespace())
}

func (c agentCall) bootstrapsManagedSeed(key gardener.Key) admission.Verdict {
	managed := c.Garden.ManagedSeed(key)
	if managed == nil {
		return c.allowIf(false)
	}
	if managed.Shoot == nil || c.Garden.Shoot(*managed.Shoot) == nil {
		return c.cannotTell()
	}
	if !c.hosts(*managed.Shoot) {
		return c.allowIf(false)
	}
	seed := c.Garden.Seed(managed.Name)
	return whileBootstrapping(seed == nil || managed.RenewalDue(seed, c.Now))
}

func (c agentCall) bootstrapsItself(key gardener.Key) admission.Verdict {
	if key != (gardener.Key{Namespace: gardener.GardenNamespace, Name: c.seed()}) {
		return c.allowIf(false)
	}
	gardenlet, seed := c.Garden.Gardenlet(key), c.Garden.Seed(key.Name)
	if gardenlet == nil || seed == nil {
		return c.allowIf(false)
	}
	return whileBootstrapping(gardenlet.RenewalDue(seed, c.Now))
}

func whileBootstrapping(open bool) admission.Verdict {
	if open {
		return admission.Allow(rule.Passed)
	}
	return admission.Deny(http.StatusBadRequest, rule.AlreadyBootstrapped,
		"the seed is bootstrapped already, and no renewal is due")
}
