package gardener

import (
	"slices"
	"strings"
)

// QuarantineLabel, on a seed's Namespace, shuts that seed out. With a dash and a name after it, on a project's
// Namespace, it shuts out the self-hosted shoot of that name.
const QuarantineLabel = "garden-admission/quarantine"

// QuarantinedBy gives the gardenlets that a Namespace's labels shut out, in order.
func QuarantinedBy(namespace string, labels map[string]string) (clients []Client) {
	for key := range labels {
		if shoot, isForShoot := strings.CutPrefix(key, QuarantineLabel+"-"); isForShoot {
			clients = append(clients, Client{Gardenlet, Shoots, Key{namespace, shoot}})
		} else if seed, isSeeds := strings.CutPrefix(namespace, SeedNamespacePrefix); isSeeds && key == QuarantineLabel {
			clients = append(clients, Client{Gardenlet, Seeds, Key{Name: seed}})
		}
	}
	slices.SortFunc(clients, func(a, b Client) int { return strings.Compare(a.String(), b.String()) })
	return clients
}

// Quarantine gives the Namespace and the label that shut the client out.
func (c Client) Quarantine() (namespace, label string) {
	if c.Kind == Seeds {
		return SeedNamespacePrefix + c.Name, QuarantineLabel
	}
	return c.Namespace, QuarantineLabel + "-" + c.Name
}

// Users gives the names of all who act for the client's Seed or Shoot, and the prefixes of their accounts' names.
// A gardenlet can make any account in its seed's namespace, and RBAC may give that rights.
func (c Client) Users() (names, prefixes []string) {
	asShoot := Client{Extension, Shoots, Key{c.GardenletKey().Namespace, c.Name}}.User()
	if c.Kind == Seeds {
		return []string{c.As(Gardenlet).User()}, []string{strings.TrimSuffix(c.As(Extension).User(), "extension-"), asShoot}
	}
	return []string{c.As(Gardenlet).User(), c.As(Gardenadm).User()}, []string{asShoot}
}

func (c Client) HasUser(user string) bool {
	names, prefixes := c.Users()
	return slices.Contains(names, user) ||
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(user, prefix) })
}
