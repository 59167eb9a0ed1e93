package restriction

import (
	"net/http"
	"slices"
	"strings"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/pkg/admission"
)

func seedSecret(c agentCall) admission.Verdict {
	bucket, generated := strings.CutPrefix(c.Name, gardener.GeneratedSecretPrefix)
	_, shootOwned := gardener.OwningShoot(gardener.Secrets, c.Name)
	switch {
	case generated:
		return c.allowIf(c.ownsBucket(bucket))
	case shootOwned:
		return seedShootOwned(c)
	case c.Namespace == gardener.IssuerNamespace:
		return decoded(seedIssuerSecret)(c)
	case gardener.IsBootstrapToken(c.Key()):
		return decoded(seedToken)(c)
	}
	return c.allowIf(slices.ContainsFunc(c.Garden.ManagedSeedsBackedUpWith(c.Key()), func(m *state.ManagedSeed) bool {
		return m.Shoot != nil && c.hosts(*m.Shoot)
	}))
}

func seedIssuerSecret(c agentCall, secret *withMetadata) admission.Verdict {
	labels := secret.Metadata.Labels
	name, hasName := labels["shoot.gardener.cloud/name"]
	namespace, hasNamespace := labels["shoot.gardener.cloud/namespace"]
	if !hasName || !hasNamespace || labels["discovery.gardener.cloud/public"] != "serviceaccount" {
		return invalid(http.StatusUnprocessableEntity, "an issuer Secret needs the labels shoot.gardener.cloud/name, "+
			"shoot.gardener.cloud/namespace and discovery.gardener.cloud/public=serviceaccount")
	}
	return c.allowIf(c.hosts(gardener.Key{Namespace: namespace, Name: name}))
}

func seedToken(c agentCall, token *bootstrapToken) admission.Verdict {
	if token.Type != gardener.BootstrapTokenType || token.hasExtraGroups() ||
		string(token.Data["usage-bootstrap-authentication"]) != "true" ||
		string(token.Data["usage-bootstrap-signing"]) != "true" {
		return invalid(http.StatusUnprocessableEntity, "a bootstrap token needs its own Secret type, "+
			"usage-bootstrap-authentication and usage-bootstrap-signing switched on, and no auth-extra-groups")
	}
	resource, target := token.target(c)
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
