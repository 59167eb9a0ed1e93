package release_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/sample"
	"example.com/garden-admission/test/internal/rig"
)

func TestKubeAPIServerRunsOnManifests(t *testing.T) {
	server, folder := rig.NewServer(t, ""), t.TempDir()
	manifests := func(args ...string) string {
		return run(t, rig.Binary(t), append([]string{"manifests", "--url", server.URL, "--ca-bundle",
			filepath.Join(server.CertDir, "tls.crt"), "--kubeconfig-dir", folder}, args...)...)
	}
	for _, authorizer := range []string{"seed-authorizer", "shoot-authorizer"} {
		rig.Must(t, os.WriteFile(filepath.Join(folder, authorizer+".kubeconfig"), []byte(manifests("kubeconfig", authorizer)),
			0o600))
	}
	garden := rig.StartGarden(t, func(flags *envtest.Arguments) {
		flags.Disable("authorization-mode").Set("authorization-config",
			writeTemporary(t, manifests("authorization", "--node-authorizer")))
	})
	garden.Put(t, sample.Garden())
	garden.AwaitCaches(t)
	server.Section("gardenClientConnection")["kubeconfig"] = garden.Kubeconfig
	server.Start(t).WaitReady(t)
	garden.Put(t, rig.YAML(manifests("webhooks")))
	cluster{Garden: garden}.awaitTenant(t, 422)

	edge := rig.User{Username: gardener.ShootUserPrefix + shop + ":edge", Groups: []string{gardener.ShootsGroup}}
	for own, user := range map[string]rig.User{"aws-credentials": rig.Gardenlet("aws-eu"), "edge-credentials": edge} {
		c := dryRunAs(t, garden, user)
		if err := c.Get(t.Context(), client.ObjectKey{Namespace: shop, Name: own}, &corev1.Secret{}); err != nil {
			t.Errorf("%s reads its credentials: %v", user.Username, err)
		}
		if err := c.Get(t.Context(), client.ObjectKey{Namespace: shop, Name: "unused"},
			&corev1.Secret{}); !apierrors.IsForbidden(err) {
			t.Errorf("%s reads another Secret: %v", user.Username, err)
		}
	}
}

func TestManifestsPrintsGardenersRegistration(t *testing.T) {
	text := run(t, rig.Binary(t), "manifests", "--entries=gardener")
	all := parse(t, text)
	hooks := typed[registrationv1.ValidatingWebhookConfiguration](t, all, validating).Webhooks
	if len(all) != 3 || all[mutating] == nil || all["AuthorizationConfiguration/"] == nil || len(hooks) != 10 ||
		*hooks[0].ClientConfig.URL != "https://gardener-admission-controller.garden/webhooks/validate-namespace-deletion" ||
		slices.ContainsFunc(hooks, func(h registrationv1.ValidatingWebhook) bool { return h.MatchConditions != nil }) {
		t.Errorf("manifests prints:\n%s", text)
	}
	if got := all["AuthorizationConfiguration/"].GetAPIVersion(); got != "apiserver.config.k8s.io/v1beta1" {
		t.Errorf("kube-apiserver 1.30 cannot read %s", got)
	}
	for _, setting := range []string{" authorizedTTL: 1ns", " unauthorizedTTL: 1ns", " timeout: 10s",
		" failurePolicy: Deny"} {
		if strings.Count(text, setting) != 2 {
			t.Errorf("both authorizers must have%s", setting)
		}
	}
}

func TestManifestsTakesOnlyCertificatesFromAFile(t *testing.T) {
	pair := someCA(t)
	messy := "\ufeff" + strings.ReplaceAll(string(pair.Certificate)+"# its key\n"+string(pair.Key), "\n", "\r\n")
	if run(t, rig.Binary(t), "manifests", "--ca-bundle", writeTemporary(t, messy)) != run(t, rig.Binary(t), "manifests",
		"--ca-bundle", writeTemporary(t, pair.Certificate)) {
		t.Error("a byte order mark, CRLF or a key changes the output")
	}
}

func TestManifestsRefusesMistakes(t *testing.T) {
	for args, want := range map[string]string{
		"--entries=added":                                 "install the guard",
		"--url=http://a.example":                          "https://",
		"--url=https://a.example?b":                       "query",
		"--url=https://a.example --service":               "service",
		"--entries=some":                                  "--entries must be",
		"--namespace=it's":                                "namespace",
		"--kubeconfig-dir=relative":                       "absolute",
		"--config=absent.yaml":                            "absent.yaml",
		"--ca-bundle=" + writeTemporary(t, someCA(t).Key): "no PEM certificate",
		"kubeconfig seed":                                 "seed-authorizer",
		"webhook":                                         "webhook",
	} {
		output, err := try(rig.Binary(t), append([]string{"manifests"}, strings.Fields(args)...)...)
		if exit, exited := errors.AsType[*exec.ExitError](err); !exited || exit.ExitCode() != 2 ||
			!strings.Contains(err.Error(), want) || output != "" {
			t.Errorf("%s: got %v and %d bytes, want exit code 2, an error with %q and no output", args, err, len(output), want)
		}
	}
}
