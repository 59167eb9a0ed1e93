package gardener

import "testing"

func TestWhomARequestIsChargedTo(t *testing.T) {
	accounts := func(namespace string) []string {
		return []string{ServiceAccountsGroup, ServiceAccountsGroup + ":" + namespace}
	}
	for _, c := range []struct {
		user            string
		groups          []string
		namespace, want string
	}{
		{SeedUserPrefix + "a", []string{SeedsGroup}, "garden-x", "seed a"},
		{ServiceAccountPrefix + "seed-a:extension-dns", accounts("seed-a"), "garden-x", "seed a"},
		{ShootUserPrefix + "garden-x:web", []string{ShootsGroup}, "garden", "shoot garden-x/web"},
		{ServiceAccountPrefix + "garden-x:extension-shoot--web--dns", accounts("garden-x"), "garden", "namespace garden-x"},
		{"someone", nil, "garden-x", "namespace garden-x"},
		{"system:serviceaccount:garden-x:robot", nil, "", "namespace garden-x"},
		{"someone", nil, "", "user someone"},
	} {
		if got := Tenant(c.user, c.groups, c.namespace); got != c.want {
			t.Errorf("%s in %q: got %q, want %q", c.user, c.namespace, got, c.want)
		}
	}
}
