package faults_test

import (
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func TestAccessFollowsShoots(t *testing.T) {
	s := newScene(t).run()
	s.is(false, readsCloud("$away"))

	t.Log("A shared Secret stays open until its last Shoot goes")
	s.put(shoot("first", "$away"), shoot("second", "$away"))
	s.garden.Delete(t, gardener.Shoots, s.ns, "first")
	s.catchUp()
	s.is(true, readsCloud("$away"))
	s.garden.Delete(t, gardener.Shoots, s.ns, "second")
	s.becomes(false, readsCloud("$away"))
	s.is(true, readsCloud("$home"))

	t.Log("A Shoot that moves has two seeds, and then one")
	s.put("status: {seedName: $home}\n" + shoot("web", "$away"))
	s.becomes(true, readsCloud("$away"))
	s.is(true, readsCloud("$home"))
	s.put("status: {seedName: $away}\n" + shoot("web", "$away"))
	s.becomes(false, readsCloud("$home"))

	t.Log("A changed reference closes the old object")
	exposure := func(name string) question { return question{"$away", "get", gardener.ExposureClasses, "", name} }
	s.put(shoot("web", "$away", "exposureClassName: public"))
	s.becomes(true, exposure("public"))
	s.put(shoot("web", "$away", "exposureClassName: private"))
	s.becomes(false, exposure("public"))
	s.is(true, exposure("private"))
}

func TestObjectsThatComeBackAreRelatedAgain(t *testing.T) {
	s := newScene(t).run()
	lease := question{"$home", "get", gardener.Leases, "gardener-system-seed-lease", "$home"}
	s.is(true, lease)
	s.garden.Delete(t, gardener.Seeds, "", s.home)
	s.becomes(false, lease)
	s.put(seed("$home", "2099-01-01T00:00:00Z"))
	s.becomes(true, lease)
	s.is(true, readsCloud("$home"))

	s.garden.Delete(t, gardener.CredentialsBindings, s.ns, "cloud")
	s.becomes(false, readsCloud("$home"))
	s.put(binding("successor"))
	s.becomes(true, question{"$home", "get", gardener.Secrets, "$ns", "successor"})
	s.is(false, readsCloud("$home"))
}

func TestANamespaceLabelledLateOpensTheIssuerSecret(t *testing.T) {
	s := newScene(t).run()
	managed := with(manifest(gardener.Shoots, "garden-$id-late", "web", "spec: {seedName: $home}"),
		"annotations: {authentication.gardener.cloud/issuer: managed}")
	s.put(manifest(gardener.Namespaces, "", "garden-$id-late", ""), managed)
	s.catchUp()
	stored := s.object(managed)
	rig.Must(t, s.garden.Admin.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
	issuer := question{"$home", "get", gardener.Secrets, "gardener-system-shoot-issuer",
		"$id-late--" + string(stored.GetUID())}
	s.is(false, issuer)
	s.put(projectNamespace("$id-late"))
	s.becomes(true, issuer)
}

func TestTheBootstrapWindowFollowsTheSeedAndTheClock(t *testing.T) {
	s := newScene(t)
	s.put(manifest(gardener.Namespaces, "", "garden", ""), manifest(gardener.Shoots, "garden", "$id-child",
		"spec: {seedName: $home}"),
		manifest(gardener.ManagedSeeds, "garden", "$id-child", `spec:
  shoot: {name: $id-child}
  gardenlet:
    bootstrap: ServiceAccount
    config:
      apiVersion: gardenlet.config.gardener.cloud/v1alpha1
      kind: GardenletConfiguration
      seedConfig: {spec: {backup: {secretRef: {namespace: garden, name: $id-backup}}}}`))
	s.run()
	bootstraps := func(seed string) question {
		return question{seed, "get", gardener.ServiceAccounts, "garden", "gardenlet-bootstrap-$id-child"}
	}
	for seed, allowed := range map[string]bool{"$home": true, "$away": false} {
		s.is(allowed, bootstraps(seed))
		s.is(allowed, question{seed, "get", gardener.Secrets, "garden", "$id-backup"}) // by the older field
	}
	s.put(seed("$id-child", "2099-01-01T00:00:00Z"))
	s.becomes(false, bootstraps("$home"))

	expiry := time.Now().Add(4 * time.Second).Truncate(time.Second)
	s.put(seed("$id-child", expiry.UTC().Format(time.RFC3339)))
	s.becomes(true, bootstraps("$home"))
	if time.Now().Before(expiry) {
		t.Error("the window opened before the certificate expired")
	}
}
