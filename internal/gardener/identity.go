package gardener

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation"
)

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

const (
	Gardenlet Role = "gardenlet"
	Extension Role = "extension"
	Gardenadm Role = "gardenadm"
)

// Client is an agent of a seed or of a self-hosted shoot.
type Client struct {
	Role Role
	// Kind is Seeds or Shoots, and Key names the one that the client acts for.
	Kind *Resource
	Key
}

// Is reports whether the client acts for that object.
func (c Client) Is(kind *Resource, key Key) bool { return c.Kind == kind && c.Key == key }

// AsSeedExtension gives the second identity of a shoot's extension in garden: it also acts for the seed of the shoot's
// name, if that exists.
func (c Client) AsSeedExtension() (Client, bool) {
	return Client{Extension, Seeds, Key{Name: c.Name}},
		c.Role == Extension && c.Kind == Shoots && c.Namespace == GardenNamespace
}

// Identities gives the client, and its second identity if it has one.
func (c Client) Identities() []Client {
	if second, has := c.AsSeedExtension(); has {
		return []Client{c, second}
	}
	return []Client{c}
}

// Labels names clients as annotations and metrics do: a seed by its name, and a shoot as namespace/name.
func Labels(clients []Client) []string {
	labels := make([]string, len(clients))
	for i, client := range clients {
		labels[i] = client.String()
	}
	return labels
}

// ByLabel gives the gardenlet that one of those names.
func ByLabel(label string) Client {
	if namespace, name, isShoot := strings.Cut(label, "/"); isShoot {
		return Client{Gardenlet, Shoots, Key{namespace, name}}
	}
	return Client{Gardenlet, Seeds, Key{Name: label}}
}

// GardenletKey names the Gardenlet object that deploys the client.
func (c Client) GardenletKey() Key {
	if c.Kind == Seeds {
		return Key{GardenNamespace, c.Name}
	}
	return Key{c.Namespace, SelfHostedPrefix + c.Name}
}

// TokenName names the bootstrap token that is derived from the client's name.
func (c Client) TokenName() string {
	return BootstrapTokenName(Key{c.GardenletKey().Namespace, c.Name})
}

// SeedClient recognises a seed's gardenlet or extension.
func SeedClient(user string, groups []string) (Client, bool) {
	if slices.Contains(groups, SeedsGroup) {
		seed, found := strings.CutPrefix(user, SeedUserPrefix)
		return Client{Gardenlet, Seeds, Key{Name: seed}}, found && seed != ""
	}
	if !slices.Contains(groups, ServiceAccountsGroup) {
		return Client{}, false
	}
	for _, group := range groups {
		if namespace, found := strings.CutPrefix(group, ServiceAccountsGroup+":"); found {
			seed, isSeed := strings.CutPrefix(namespace, SeedNamespacePrefix)
			account := strings.TrimPrefix(user, ServiceAccountPrefix+namespace+":")
			return Client{Extension, Seeds, Key{Name: seed}},
				isSeed && seed != "" && strings.HasPrefix(account, "extension-")
		}
	}
	return Client{}, false
}

// ShootClient recognises a self-hosted shoot's gardenlet, gardenadm or extension.
func ShootClient(user string, groups []string) (Client, bool) {
	if slices.Contains(groups, ShootsGroup) {
		if shoot, found := cutPair(user, ShootUserPrefix); found {
			return Client{Gardenlet, Shoots, shoot}, true
		}
		shoot, found := cutPair(user, GardenadmUserPrefix)
		return Client{Gardenadm, Shoots, shoot}, found
	}
	account, found := cutPair(user, ServiceAccountPrefix)
	if !found || !slices.Contains(groups, ServiceAccountsGroup) {
		return Client{}, false
	}
	shoot, found := ExtensionAccountShoot(account.Name)
	inProject := account.Namespace == GardenNamespace || strings.HasPrefix(account.Namespace, GardenNamespace+"-")
	return Client{Extension, Shoots, Key{account.Namespace, shoot}}, found && inProject &&
		len(validation.ValidateNamespaceName(account.Namespace, false)) == 0 &&
		len(validation.ValidateServiceAccountName(account.Name, false)) == 0
}

// AnyClient recognises the client of a seed or of a self-hosted shoot.
func AnyClient(user string, groups []string) (Client, bool) {
	if client, isClient := SeedClient(user, groups); isClient {
		return client, true
	}
	if client, isClient := ShootClient(user, groups); isClient {
		return client, true
	}
	return Client{}, false
}

// cutPair reads <prefix><namespace>:<name>, with no further colon.
func cutPair(text, prefix string) (Key, bool) {
	rest, hasPrefix := strings.CutPrefix(text, prefix)
	namespace, name, separated := strings.Cut(rest, ":")
	return Key{namespace, name}, hasPrefix && separated && !strings.Contains(name, ":")
}

// User gives the client's user name. An extension's is a prefix, which its account's name goes on from.
func (c Client) User() string {
	switch shoot := c.Namespace + ":" + c.Name; {
	case c.Role == Extension && c.Kind == Seeds:
		return ServiceAccountPrefix + SeedNamespacePrefix + c.Name + ":extension-"
	case c.Role == Extension:
		return ServiceAccountPrefix + c.Namespace + ":" + ExtensionAccountPrefix + c.Name + "--"
	case c.Role == Gardenadm:
		return GardenadmUserPrefix + shoot
	case c.Kind == Shoots:
		return ShootUserPrefix + shoot
	}
	return SeedUserPrefix + c.Name
}

// As gives another client of the same Seed or Shoot.
func (c Client) As(role Role) Client { return Client{role, c.Kind, c.Key} }
