package gardener

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

func TestBootstrapTokenName(t *testing.T) {
	for key, want := range map[Key]string{
		{"garden", "my-seed"}: "bootstrap-token-88264c", {"garden-dev", "root"}: "bootstrap-token-87e16e",
		{"", "garden--my-seed"}: "bootstrap-token-88264c",
	} {
		if got := BootstrapTokenName(key); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}

func TestSupported(t *testing.T) {
	for version, want := range map[string]bool{
		"v1.144.9": false, "v1.145.0-dev": true, "v1.155.99+abc": true, "1.150.0": true, "v1.156.0-dev": false,
		"v2.150.0": false, "latest": false,
	} {
		if SupportedVersions.Has(version) != want {
			t.Errorf("%s: want %t", version, want)
		}
	}
}

var (
	seedUser       = regexp.MustCompile(`(?s)^gardener\.cloud:system:seed:(.+)$`)
	seedGroup      = regexp.MustCompile(`(?s)^system:serviceaccounts:seed-(.+)$`)
	shootUser      = regexp.MustCompile(`^gardener\.cloud:(system|gardenadm):shoot:([^:]*):([^:]*)$`)
	shootExtension = regexp.MustCompile(`^extension-shoot--(.*?)--`)
)

func plainSeedClient(user string, groups []string) Client {
	if slices.Contains(groups, "gardener.cloud:system:seeds") {
		if match := seedUser.FindStringSubmatch(user); match != nil {
			return Client{Gardenlet, Seeds, Key{Name: match[1]}}
		}
		return Client{}
	}
	first := slices.IndexFunc(groups, func(group string) bool {
		return strings.HasPrefix(group, serviceaccount.ServiceAccountGroupPrefix)
	})
	if first >= 0 && slices.Contains(groups, serviceaccount.AllServiceAccountsGroup) {
		match := seedGroup.FindStringSubmatch(groups[first])
		if match != nil && (strings.HasPrefix(user, "extension-") ||
			strings.HasPrefix(user, serviceaccount.MakeUsername("seed-"+match[1], "extension-"))) {
			return Client{Extension, Seeds, Key{Name: match[1]}}
		}
	}
	return Client{}
}

func plainShootClient(user string, groups []string) Client {
	if slices.Contains(groups, "gardener.cloud:system:shoots") {
		if match := shootUser.FindStringSubmatch(user); match != nil {
			return Client{map[string]Role{"system": Gardenlet, "gardenadm": Gardenadm}[match[1]], Shoots,
				Key{match[2], match[3]}}
		}
		return Client{}
	}
	namespace, name, err := serviceaccount.SplitUsername(user)
	match := shootExtension.FindStringSubmatch(name)
	if err == nil && match != nil && match[1] != "" && slices.Contains(groups, serviceaccount.AllServiceAccountsGroup) &&
		strings.HasPrefix(namespace+"-", "garden-") {
		return Client{Extension, Shoots, Key{namespace, match[1]}}
	}
	return Client{}
}

func FuzzIdentities(f *testing.F) {
	const all = "gardener.cloud:system:seeds gardener.cloud:system:shoots system:serviceaccounts " +
		"system:serviceaccounts:seed-a"
	for _, user := range []string{
		"gardener.cloud:system:seed:a:b", "gardener.cloud:system:seed:", "gardener.cloud:system:shoot:ns:a",
		"gardener.cloud:system:shoot::",
		"gardener.cloud:system:shoot:a:b:c", "gardener.cloud:gardenadm:shoot:ns:a",
		"system:serviceaccount:seed-a:extension-x", "extension-x",
		"system:serviceaccount:seed-b:extension-x", "system:serviceaccount:garden:extension-shoot--a--b--c",
		"system:serviceaccount:gardens:extension-shoot--a--b",
		"system:serviceaccount:garden-x:extension-shoot----b", "system:serviceaccount:garden-X:extension-shoot--a--b",
	} {
		for groups := strings.Fields(all); len(groups) > 0; groups = groups[1:] {
			f.Add(user, strings.Join(groups, " "))
		}
		f.Add(user, "system:serviceaccounts system:serviceaccounts:other system:serviceaccounts:seed-a")
	}
	f.Fuzz(func(t *testing.T, user, groupList string) {
		groups := strings.Fields(groupList)
		agree := func(got Client, found bool, want Client) {
			if found != (want != Client{}) || found && got != want {
				t.Errorf("got %+v, %t; want %+v", got, found, want)
			}
		}
		client, found := SeedClient(user, groups)
		agree(client, found, plainSeedClient(user, groups))
		client, found = ShootClient(user, groups)
		agree(client, found, plainShootClient(user, groups))
	})
}
