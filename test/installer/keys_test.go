package installer_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

const encryptionConfiguration = "gardener-apiserver-etcd-encryption-configuration"

func (g *garden) withKeys(generation, retireBefore int, resources ...string) string {
	return g.file(fmt.Sprintf("encryption: {keyGeneration: %d, retireKeysBefore: %d, resources: [%s.core.gardener.cloud]}",
		generation, retireBefore, strings.Join(resources, ".core.gardener.cloud, ")))
}

func TestKeyRotation(t *testing.T) {
	g := newGarden(t)
	g.run(0, g.withKeys(1, 1, "internalsecrets", "shootstates"), "apply")
	old := g.keys()[0]
	oldConfiguration, err := g.mounted("etcd-encryption-secret")
	must(t, err)

	g.freeze(true)
	rotated := g.withKeys(2, 1, "internalsecrets")
	contains(t, g.run(2, rotated, "apply", "--yes", "--timeout=1ms"),
		"writing with key generation 2 must wait for the next apply")
	fresh := g.keys()[1]
	if fresh.Name == old.Name || bytes.Equal(fresh.Secret, old.Secret) {
		t.Fatal("the new key is not new")
	}
	g.run(0, rotated, "apply", "--yes", "--wait=false")
	equal(t, "keys until all pods know both", g.keys(), []encryptionKey{old, fresh})
	equal(t, "configurations while old pods run", len(g.secretsNamed(encryptionConfiguration)), 2)

	must(t, runtimeCluster.rollOut(g.deployment))
	retired := g.withKeys(2, 2, "internalsecrets")
	g.run(0, retired, "apply", "--yes", "--wait=false")
	equal(t, "keys until all pods write with the new one", g.keys(), []encryptionKey{fresh, old})
	equal(t, "rewrites before that", g.written("/namespaces/project/"), []string(nil))
	g.run(0, g.withKeys(2, 2, "internalsecrets", "shootstates"), "apply", "--yes", "--wait=false")
	for range 2 {
		g.run(0, retired, "apply", "--yes", "--wait=false")
	}
	equal(t, "writes of a second apply while several configurations are superseded", g.written("PUT|PATCH|DELETE"),
		[]string(nil))

	g.freeze(false)
	g.run(0, rotated, "apply", "--yes")
	equal(t, "keys until the old one is retired", g.keys(), []encryptionKey{fresh, old})
	contains(t, g.run(2, g.withKeys(1, 1, "internalsecrets"), "apply"), "a rotation cannot be undone")
	g.wroteNothing()
	contains(t, g.run(1, retired, "diff"), "-  secret-1: (redacted)")
	g.wroteNothing()

	contains(t, g.run(2, g.withKeys(2, 2, "internalsecrets", "quotas"), "apply", "--yes"), "the old keys stay",
		"quotas.core.gardener.cloud is not served")
	extension.with(func() { extension.refuseWrites, extension.rewritten = true, nil })
	contains(t, g.run(2, retired, "apply", "--yes"), "the old keys stay", "project/one", "a webhook says no")
	equal(t, "keys after a failed rewrite", g.keys(), []encryptionKey{fresh, old})

	extension.with(func() { extension.refuseWrites = false })
	g.refuse("PATCH .*/project/", http.StatusNotFound, "no route")
	contains(t, g.run(2, retired, "apply", "--yes"), "the old keys stay", "project/one")
	g.refuse("", 0, "")

	// A configuration that is not the installer's to prune could still be mounted.
	runtimeCluster.create(t, object.YAML(object.From(&corev1.Secret{
		ObjectMeta: object.Meta(g.namespace, "foreign", object.Labels{"role": encryptionConfiguration}),
		Data:       oldConfiguration.Data,
	})))
	contains(t, g.run(2, retired, "apply", "--yes"), "the old keys stay", "/foreign still encrypts with an old key")
	runtimeCluster.delete(t, g.name("Secret", "foreign"))

	g.run(0, retired, "apply", "--yes")
	g.wroteInOrder("/project/internalsecrets/", "/project/shootstates/", "PATCH .*/"+encryptionConfiguration)
	extension.with(func() { equal(t, "rewritten", extension.rewritten, []string{"internalsecrets", "shootstates"}) })
	equal(t, "keys at the end", g.keys(), []encryptionKey{fresh})
	equal(t, "configurations at the end", len(g.secretsNamed(encryptionConfiguration)), 1)
	takenOff := g.encryption()[1]
	equal(t, "resources taken off the list", takenOff.Resources,
		[]string{"quotas.core.gardener.cloud", "shootstates.core.gardener.cloud"})
	equal(t, "their keys, after identity", takenOff.Providers[1].AESCBC.Keys, []encryptionKey{fresh})
	g.expectNoSecretIn(g.transcript.String())
}

func TestEncryptionKeyIsNeverRegenerated(t *testing.T) {
	g := newGarden(t)
	file := g.file("")
	g.run(0, file, "apply")
	keys := g.keys()
	refused := func(message string) {
		t.Helper()
		contains(t, g.run(2, file, "apply"), message)
		g.wroteNothing()
	}
	for _, code := range []int{http.StatusInternalServerError, http.StatusForbidden, http.StatusNotFound} {
		g.refuse("GET .*/gardener-apiserver-etcd-encryption-key$", code, "not now")
		refused("reading " + g.keyring)
	}
	g.refuse("", 0, "")

	backup := get[corev1.Secret](t, runtimeCluster, g.keyring).Data
	must(t, runtimeCluster.patch(g.keyring, "data: {secret: null}"))
	refused("lacks a name or a secret of 32 bytes")
	runtimeCluster.delete(t, g.keyring)
	refused(encryptionConfiguration)
	runtimeCluster.delete(t, g.secretsNamed(encryptionConfiguration)[0])
	refused(g.deployment + " shows an earlier installation")
	runtimeCluster.delete(t, g.deployment)
	refused("APIService v1beta1.core.gardener.cloud shows an earlier installation")

	g.provide("gardener-apiserver-etcd-encryption-key", map[string]string{"key": string(backup["key"]),
		"secret": "placeholder"})
	must(t, runtimeCluster.patch(g.keyring,
		fmt.Sprintf("data: {secret: %q}", base64.StdEncoding.EncodeToString(backup["secret"]))))
	g.run(0, file, "apply")
	equal(t, "keys from the restored Secret", g.keys(), keys)

	// Another namespace would mean another key for the same etcd.
	moved := *g
	moved.namespace += "-moved"
	moved.prepareNamespace()
	file = moved.file("")
	refused("was the namespace changed?")
}

func TestGardenKilledAfterEveryWrite(t *testing.T) {
	g := newGarden(t)
	generated := map[string]string{}
	keysNeverChange := func() {
		if !runtimeCluster.has(t, g.keyring) {
			return
		}
		data := get[corev1.Secret](t, runtimeCluster, g.keyring).Data
		for entry, name := range data {
			if suffix, isName := strings.CutPrefix(entry, "key"); isName {
				secret := string(data["secret"+suffix])
				if known, seen := generated[string(name)]; seen && known != secret {
					t.Errorf("%s has changed", name)
				}
				generated[string(name)] = secret
			}
		}
	}
	complete := func(file string, minimumKills, keys int, args ...string) {
		t.Helper()
		if kills := g.killRepeatedly(1, keysNeverChange, file, args...); kills < minimumKills {
			t.Errorf("killed %d times, want at least %d", kills, minimumKills)
		}
		g.run(0, file, "diff")
		equal(t, "keys ever generated", len(generated), keys)
		equal(t, "key in use", generated[g.keys()[0].Name], string(g.keys()[0].Secret))
		equal(t, "runtime objects", len(runtimeCluster.members(t, g.namespace+"/")), 10)
		equal(t, "virtual objects", len(virtualCluster.members(t, g.namespace+"/")), 12)
	}
	complete(g.withKeys(1, 1, "shootstates"), 28, 1, "apply")

	next := newAuthority(t, "B")
	g.trust(next, next)
	complete(g.withKeys(2, 2, "shootstates"), 28, 2, "apply", "--yes")
	g.expectTrusted("B")
	equal(t, "keys after the rotation", len(g.keys()), 1)
	extension.with(func() { equal(t, "rewritten", slices.Compact(extension.rewritten), []string{"shootstates"}) })

	g.killRepeatedly(1, keysNeverChange, g.file(""), "destroy", "--yes")
	equal(t, "virtual objects", virtualCluster.members(t, g.namespace+"/"), []string(nil))
	equal(t, "runtime objects", runtimeCluster.members(t, g.namespace+"/gardener-apiserver-runtime"), []string(nil))
	runtimeCluster.expect(t, true, g.keyring)
}

func TestOutdatedBackupOfTheKeyIsRefused(t *testing.T) {
	g := newGarden(t)
	backUp := func() string {
		secret := &corev1.Secret{ObjectMeta: object.Meta(g.namespace, "gardener-apiserver-etcd-encryption-key", nil),
			Data: get[corev1.Secret](t, runtimeCluster, g.keyring).Data}
		return object.YAML(object.From(secret))
	}
	restore := func(backup string) {
		runtimeCluster.delete(t, g.keyring)
		runtimeCluster.create(t, backup)
	}
	first, rotated := g.withKeys(1, 1, "shootstates"), g.withKeys(2, 1, "shootstates")
	g.run(0, first, "apply")
	outdated := backUp()
	g.run(0, rotated, "apply")
	latest, keys := backUp(), g.keys()

	restore(outdated)
	for range 2 {
		for _, file := range []string{first, rotated} {
			contains(t, g.run(2, file, "apply"), "encrypts with a key that secret", "restore")
			g.wroteNothing()
		}
		// Without a Deployment, the configuration still tells.
		g.run(0, rotated, "destroy", "--yes")
	}
	restore(latest)
	g.run(0, rotated, "apply")
	equal(t, "keys", g.keys(), keys)
	g.expectNoSecretIn(g.transcript.String())
}
