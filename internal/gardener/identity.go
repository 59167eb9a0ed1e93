package gardener

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
)

// Groups and prefixes of user names.
const (
	SeedsGroup           = "gardener.cloud:system:seeds"
	ShootsGroup          = "gardener.cloud:system:shoots"
	SeedUserPrefix       = "gardener.cloud:system:seed:"
	ShootUserPrefix      = "gardener.cloud:system:shoot:"
	GardenadmUserPrefix  = "gardener.cloud:gardenadm:shoot:"
	ServiceAccountsGroup = "system:serviceaccounts"
	ServiceAccountPrefix = "system:serviceaccount:"
)

// Role is the sort of program that a client is.
type Role string

// The roles.
const (
	Gardenlet Role = "gardenlet"
	Extension Role = "extension"
	Gardenadm Role = "gardenadm"
)

// Client is an agent of a seed, whose key has no namespace, or of a self-hosted shoot.
type Client struct {
	Role Role
	Key
}

// MayBeSeedExtension reports whether a shoot's client is also an extension of the seed of the shoot's name, if that
// exists.
func (c Client) MayBeSeedExtension() bool {
	return c.Role == Extension && c.Namespace == GardenNamespace
}

// SeedClient recognises a seed's gardenlet or extension.
func SeedClient(user string, groups []string) (Client, bool) {
	if slices.Contains(groups, SeedsGroup) {
		seed, found := strings.CutPrefix(user, SeedUserPrefix)
		return Client{Gardenlet, Key{Name: seed}}, found && seed != ""
	}
	if !slices.Contains(groups, ServiceAccountsGroup) {
		return Client{}, false
	}
	for _, group := range groups {
		if namespace, found := strings.CutPrefix(group, ServiceAccountsGroup+":"); found {
			seed, isSeed := strings.CutPrefix(namespace, SeedNamespacePrefix)
			account := strings.TrimPrefix(user, ServiceAccountPrefix+namespace+":")
			return Client{Extension, Key{Name: seed}}, isSeed && seed != "" && strings.HasPrefix(account, "extension-")
		}
	}
	return Client{}, false
}

// ShootClient recognises a self-hosted shoot's gardenlet, gardenadm or extension.
func ShootClient(user string, groups []string) (Client, bool) {
	if slices.Contains(groups, ShootsGroup) {
		if shoot, found := cutPair(user, ShootUserPrefix); found {
			return Client{Gardenlet, shoot}, true
		}
		shoot, found := cutPair(user, GardenadmUserPrefix)
		return Client{Gardenadm, shoot}, found
	}
	account, found := cutPair(user, ServiceAccountPrefix)
	if !found || !slices.Contains(groups, ServiceAccountsGroup) {
		return Client{}, false
	}
	shoot, found := ExtensionAccountShoot(account.Name)
	inProject := account.Namespace == GardenNamespace || strings.HasPrefix(account.Namespace, GardenNamespace+"-")
	return Client{Extension, Key{account.Namespace, shoot}}, found && inProject &&
		len(validation.ValidateNamespaceName(account.Namespace, false)) == 0 &&
		len(validation.ValidateServiceAccountName(account.Name, false)) == 0
}

// AnyClient recognises the client of a seed or of a self-hosted shoot.
func AnyClient(user string, groups []string) (Client, bool) {
	if client, isClient := SeedClient(user, groups); isClient {
		return client, true
	}
	return ShootClient(user, groups)
}

// Served gives the kind of the object that a client's key names.
func Served(client Key) *Resource {
	if client.Namespace == "" {
		return Seeds
	}
	return Shoots
}

// cutPair reads <prefix><namespace>:<name>, with no further colon.
func cutPair(text, prefix string) (Key, bool) {
	rest, hasPrefix := strings.CutPrefix(text, prefix)
	namespace, name, separated := strings.Cut(rest, ":")
	return Key{namespace, name}, hasPrefix && separated && !strings.Contains(name, ":")
}
