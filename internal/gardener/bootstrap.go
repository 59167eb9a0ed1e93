package gardener

import (
	"errors"
	"strings"
)

func IsBootstrapToken(secret Key) bool {
	return secret.Namespace == SystemNamespace && strings.HasPrefix(secret.Name, BootstrapTokenPrefix)
}

// TokenTarget reads from a bootstrap token's description the ManagedSeed or Gardenlet that it is for.
// The resource is nil if the description names neither. The key is part of a Secret's value: never print it.
func TokenTarget(description string) (*Resource, Key) {
	for _, resource := range []*Resource{ManagedSeeds, Gardenlets} {
		kind := resource.APIVersion() + "." + resource.Kind + " resource"
		if strings.Contains(description, kind) {
			target := strings.TrimPrefix(strings.TrimSuffix(description, "."), "A bootstrap token for the Gardenlet for "+kind+
				" ")
			return resource, splitKey(target, "/")
		}
	}
	return nil, Key{}
}

// TokenShoot reads from a bootstrap token's description the self-hosted Shoot that owns it, if one does.
func TokenShoot(description string) (shoot Key, owned bool, err error) {
	if rest, found := strings.CutPrefix(description, "Used for connecting the self-hosted Shoot "); found {
		words := strings.Fields(rest)
		if len(words) == 0 || strings.Count(words[0], "/") != 1 {
			return Key{}, false, errors.New("the token's description does not name a Shoot as namespace/name")
		}
		return splitKey(words[0], "/"), true, nil
	}
	resource, target := TokenTarget(description)
	target.Name = strings.TrimPrefix(target.Name, SelfHostedPrefix)
	return target, resource == Gardenlets, nil
}

// GardenletOf gives the gardenlet of a Seed or a self-hosted Shoot, or the one that a ManagedSeed or Gardenlet deploys.
func GardenletOf(resource *Resource, key Key) Client {
	shoot, selfHosted := strings.CutPrefix(key.Name, SelfHostedPrefix)
	switch {
	case resource == Shoots:
		return Client{Gardenlet, Shoots, key}
	case resource == Gardenlets && (selfHosted || key.Namespace != GardenNamespace):
		return Client{Gardenlet, Shoots, Key{key.Namespace, shoot}}
	}
	return Client{Gardenlet, Seeds, Key{Name: key.Name}}
}

// IsBootstrapper reports whether a user logged in with bootstrap credentials.
func IsBootstrapper(user string) bool {
	_, isAccount := BootstrapAccountSeed(user)
	return isAccount || strings.HasPrefix(user, BootstrapUserPrefix)
}

// BootstrapAccountSeed gives the seed that a user's ServiceAccount is to bootstrap.
func BootstrapAccountSeed(user string) (string, bool) {
	account, isAccount := cutPair(user, ServiceAccountPrefix)
	seed, prefixed := strings.CutPrefix(account.Name, BootstrapAccountPrefix)
	return seed, isAccount && prefixed
}

// TokenUser is who logs in with the bootstrap token of that name, and TokenOf is the reverse.
func TokenUser(token string) string {
	return BootstrapUserPrefix + strings.TrimPrefix(token, BootstrapTokenPrefix)
}

func TokenOf(user string) string {
	return BootstrapTokenPrefix + strings.TrimPrefix(user, BootstrapUserPrefix)
}
