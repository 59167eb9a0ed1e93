package faults_test

import (
	"testing"

	"example.com/garden-admission/internal/gardener"
)

func TestOddObjectsCostOnlyTheirOddEdges(t *testing.T) {
	s := newScene(t).run()
	s.put(
		shoot("odd-profile", "$away", "cloudProfile: {kind: Unheard, name: $id}"),
		shoot("odd-type", "$away", "resources: 7"),
		shoot("odd-dns", "$away",
			"dns: {providers: [{credentialsRef: {apiVersion: core.gardener.cloud/v1beta1, kind: InternalSecret, name: zone}}]}"),
		manifest(gardener.ManagedSeeds, "$ns", "hostless", "spec: {gardenlet: {config: text}}"),
		manifest(gardener.Seeds, "", "$id-bare", "spec: {backup: {}}"),
		manifest(gardener.BackupBuckets, "", "$id-bare", "spec: {seedName: $away}"))
	for _, name := range []string{"odd-profile", "odd-type", "odd-dns"} {
		s.arrives(question{"$away", "patch", gardener.Shoots, "$ns", name})
	}
	s.arrives(question{"$away", "patch", gardener.BackupBuckets, "", "$id-bare"})
	s.is(true, readsCloud("$away"))
	s.is(false, question{"$away", "get", gardener.CloudProfiles, "", "$id"})
	s.is(false, question{"$away", "get", gardener.InternalSecrets, "$ns", "zone"})
	s.is(false, question{"$away", "get", gardener.Secrets, "$ns", "zone"})

	s.put(shoot("odd-profile", "$home", "cloudProfile: {kind: Unheard, name: $id}"))
	s.catchUp()
	if lines := s.logged("malformed field", s.ns+"/odd-profile"); lines != 1 {
		t.Errorf("the oddity is logged %d times", lines)
	}
	if count, _ := s.Metric(t, prefix+"odd_objects_total", `kind="Shoot"`); count < 3 {
		t.Errorf("%v odd Shoots are counted", count)
	}
}
