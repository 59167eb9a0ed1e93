package installer_test

import (
	"fmt"
	"net/http"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

// overtaken applies file, and holds its first write that matches until all of another apply is done.
// It returns the output of the held one, which must fail, and the keys as the other has left them.
func (g *garden) overtaken(file, write, otherFile string) (output string, keyring map[string][]byte) {
	g.t.Helper()
	other := newOperator(g.t, gardenClusters())
	g.before(write, func() {
		if code, output := other.try(otherFile, "", "apply", "--yes"); code != 0 {
			g.t.Errorf("the other apply has failed:\n%s", output)
		}
		if secret, err := read[corev1.Secret](runtimeCluster, g.keyring); err == nil {
			keyring = secret.Data
		}
	})
	output = g.run(2, file, "apply", "--yes", "--request-timeout=1h")
	g.set(func() { equal(g.t, "keyring", get[corev1.Secret](g.t, runtimeCluster, g.keyring).Data, keyring) })
	return output, keyring
}

func TestOvertakenApplyLosesNoKey(t *testing.T) {
	g := newGarden(t)
	const debug = "\nlogging: {level: debug}"
	for _, step := range []struct{ file, write, otherFile string }{
		// Both find no key, and then both add a second one.
		{g.withKeys(1, 1, "shootstates"), "/token$", g.withKeys(1, 1, "shootstates")},
		{g.withKeys(2, 2, "shootstates"), "/token$", g.withKeys(2, 2, "shootstates")},
		// The held one would bring a retired key back, and take the new one away from the pods.
		{g.withKeys(2, 2, "shootstates"), "/token$", g.withKeys(3, 3, "shootstates")},
		{g.withKeys(3, 3, "shootstates") + debug, "PATCH .*/deployments/", g.withKeys(4, 4, "shootstates")},
		// It would forget that a resource is encrypted.
		{g.withKeys(4, 4, "shootstates") + debug, "PATCH .*/deployments/",
			g.withKeys(4, 4, "shootstates", "internalsecrets")},
	} {
		output, keyring := g.overtaken(step.file, step.write, step.otherFile)
		contains(t, output, "another apply or destroy seems to be under way")
		equal(t, "keys of the pods", g.keys(), []encryptionKey{{string(keyring["key"]), keyring["secret"]}})
		g.run(0, step.otherFile, "diff")
	}
}

func TestRollbackHoldsUpARotation(t *testing.T) {
	g := newGarden(t)
	g.run(0, g.withKeys(1, 1, "shootstates"), "apply")
	before := get[appsv1.Deployment](t, runtimeCluster, g.deployment).Spec.Template
	earlier := g.secretsNamed(encryptionConfiguration)[0]

	// The pods are rolled out in the end, but with what they had before.
	applied := false
	g.set(func() {
		g.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			if applied {
				g.intercept = nil
				if err := runtimeCluster.patch(g.deployment,
					object.YAML(object.Fields{"spec": object.Fields{"template": before}})); err != nil {
					t.Error(err)
				}
			}
			applied = r.Method == http.MethodPatch && deploymentPath.MatchString(r.URL.Path) && !r.URL.Query().Has("dryRun")
			return false
		}
	})
	rotated := g.withKeys(2, 2, "shootstates")
	contains(t, g.run(2, rotated, "apply", "--yes", "--timeout=1ms"), "writing with key generation 2 must wait",
		fmt.Sprintf("%s: someone else has changed it", g.deployment))
	equal(t, "generation that writes", string(get[corev1.Secret](t, runtimeCluster, g.keyring).Data["generation"]), "1")
	runtimeCluster.expect(t, true, earlier)

	g.run(0, rotated, "apply", "--yes")
	g.wroteInOrder("DELETE .*/"+encryptionConfiguration, "/project/shootstates/")
}
