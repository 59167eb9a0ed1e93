package restriction

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"example.com/garden-admission/internal/endpoints/rule"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/pkg/admission"
)

// ShootServiceAccounts reserves the accounts whose name makes them an extension of a self-hosted shoot.
func ShootServiceAccounts(_ context.Context, c *rule.Call) admission.Verdict {
	if c.Known() != gardener.ServiceAccounts {
		return admission.Deny(http.StatusBadRequest, rule.WrongRequest, "only serviceaccounts are checked here")
	}
	name := c.Name
	if name == "" { // the API server has generated it
		var account withMetadata
		if err := rule.Decode("object", c.Object, gardener.ServiceAccounts, &account); err != nil {
			return rule.Malformed(err)
		}
		name = cmp.Or(account.Metadata.Name, account.Metadata.GenerateName)
	}
	if !strings.HasPrefix(name, gardener.ExtensionAccountPrefix) {
		return admission.Allow(rule.NotApplicable)
	}
	client, isClient := gardener.ShootClient(c.User, c.Groups)
	shoot, named := gardener.ExtensionAccountShoot(name)
	owner := gardener.GardenletOf(gardener.Shoots, gardener.Key{Namespace: c.Namespace, Name: shoot})
	if c.User == gardener.InternalUser || isClient && named && client == owner {
		return admission.Allow(rule.Passed)
	}
	return rule.Forbid(rule.ReservedName, "names that start with "+gardener.ExtensionAccountPrefix+
		" are reserved for the gardenlet of that shoot")
}
