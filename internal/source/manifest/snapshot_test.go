package manifest

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-logr/logr"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
)

func load(source Source) (*Snapshot, error) { return Load(source, logr.Discard()) }

func TestWhatIsAssumedIsSaid(t *testing.T) {
	const shoot = "--- {apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, "
	s, err := load(text(shoot + "metadata: {name: homeless}, spec: {seedName: a}}\n" +
		shoot + "metadata: {name: twice, namespace: p}, spec: {seedName: a}}\n" +
		shoot + "metadata: {name: twice, namespace: p}, spec: {seedName: a}}\n" +
		shoot + "metadata: {name: twice, namespace: p}, spec: {seedName: b}}\n" +
		shoot + "metadata: {name: issuer, namespace: p, annotations: {authentication.gardener.cloud/issuer: managed}}}\n" +
		shoot + "metadata: {name: stray}}\n" +
		shoot + "metadata: {generateName: x-}}\n" +
		"--- {apiVersion: apps/v1, kind: Deployment}\n--- {replicas: 2}\n--- {apiVersion: v1, kind: secret}\n"))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"standard input:1: Shoot homeless has no namespace, so it counts as in default (and 1 more like it)",
		"standard input:4: Shoot p/twice differs from an earlier copy, and replaces it",
		"standard input:5: Shoot p/issuer has no UID, so the name of its issuer Secret is not known",
		"standard input:10: secret (did you mean Secret of v1?) is no known kind, and is skipped",
	}
	if !slices.Equal(s.Warnings(), want) || s.Skipped != 4 {
		t.Errorf("got %q and %d skipped", s.Warnings(), s.Skipped)
	}
	for seed, name := range map[string]string{"a": `"namespace":"default","name":"homeless"`, "b": `"name":"twice"`} {
		items, err := s.List(t.Context(), gardener.Shoots, state.Query{FieldSelector: "spec.seedName=" + seed, Limit: 10})
		if err != nil || len(items) != 1 || !strings.Contains(string(items[0]), name) {
			t.Errorf("on the seed %s: got %s, %v", seed, items, err)
		}
	}
	if s.Lacks(gardener.Shoots) || !s.Lacks(gardener.Seeds) {
		t.Error("it must lack Seeds, and not Shoots")
	}
}

func TestASecretKeepsOnlyWhatRulesRead(t *testing.T) {
	s, err := load(
		text("{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: p}, data: {key: aHVudGVyMg==}, stringData: " +
			"{description: hi, token: hunter2}}"))
	if err != nil {
		t.Fatal(err)
	}
	object, err := s.Get(t.Context(), gardener.Secrets, gardener.Key{Namespace: "p", Name: "s"}, state.Whole)
	if err != nil || !strings.Contains(string(object), `"data":{"description":"aGk="}`) {
		t.Errorf("got %s, %v", object, err)
	}
}
