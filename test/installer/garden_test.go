package installer_test

import (
	"crypto/rsa"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/keyutil"

	"example.com/garden-admission/internal/install/object"
	"example.com/garden-admission/test/internal/controlplane"
)

func example(t *testing.T, name, namespace string) string {
	content, err := os.ReadFile(filepath.Join(controlplane.Root(), "config", "installer", name))
	must(t, err)
	return strings.Replace(string(content), "namespace: garden\n", "namespace: "+namespace+"\n", 1)
}

func TestGardenLifecycle(t *testing.T) {
	g := newGarden(t)
	g.write("webhook.kubeconfig", "users:\n- name: '*'\n  user:\n    token: TheTokenOfTheWebhook0123456789\n")
	file := strings.Replace(example(t, "garden.yaml", g.namespace), "\naudit:\n", `
    - {name: ValidatingAdmissionWebhook, kubeconfigFile: webhook.kubeconfig}
egress: [{to: [{podSelector: {matchLabels: {app: etcd}}}], ports: [{port: 2379}]}]
audit:
  webhook: {kubeconfigFile: webhook.kubeconfig}
`, 1)
	access := g.name("Secret", "shoot-access-gardener-apiserver")
	signingKey := g.name("Secret", "gardener-apiserver-workload-identity-signing-key")
	data := func(name, key string) []byte { return get[corev1.Secret](t, runtimeCluster, name).Data[key] }

	contains(t, g.run(1, file, "diff"), "+++ runtime: "+g.deployment, "+++ virtual: "+apiServices[0],
		"+  secret: (redacted)")
	g.wroteNothing()

	contains(t, g.run(0, file, "apply"), "created "+g.deployment, "gardener-apiserver-runtime: healthy",
		"gardener-apiserver-virtual: healthy")
	g.wroteInOrder("secrets/gardener-apiserver-[0-9a-f]{8}$", "POST .*/secrets$", "/token$", "secrets/shoot-access",
		"encryption-configuration",
		"admission-config", "admission-kubeconfigs", "audit-policy", "audit-webhook", "/deployments/",
		"/clusterrolebindings/", "/apiservices/")
	equal(t, "virtual objects", virtualCluster.members(t, g.namespace+"/"), slices.Concat(apiServices, []string{
		"ClusterRole gardener.cloud:system:apiserver",
		"ClusterRoleBinding gardener.cloud:apiserver:auth-delegator", "ClusterRoleBinding gardener.cloud:system:apiserver",
		"EndpointSlice kube-system/gardener-apiserver", "RoleBinding kube-system/gardener.cloud:apiserver:auth-reader",
		"Service kube-system/gardener-apiserver", "ServiceAccount kube-system/gardener-apiserver",
	}))
	runtimeCluster.expect(t, true, g.name("VerticalPodAutoscaler", "gardener-apiserver-vpa"),
		g.name("NetworkPolicy", "gardener-apiserver"), "PriorityClass gardener-garden-system-500")

	// The aggregator reaches the runtime Service, and trusts the certificate that the pods would serve.
	virtual := kubernetes.NewForConfigOrDie(virtualCluster.config)
	clusterIP := runtimeCluster.field(t, g.name("Service", "gardener-apiserver"), "spec", "clusterIP")
	equal(t, "endpoints", virtualCluster.field(t, "EndpointSlice kube-system/gardener-apiserver", "endpoints"),
		[]any{object.Fields{"addresses": []any{clusterIP}, "conditions": object.Fields{"ready": true}}})
	// The address may have been an earlier garden's, whose connection the aggregator still holds.
	extension.with(func() { contains(t, fmt.Sprintf("%q", extension.dialed), fmt.Sprintf(`"%s:443"`, clusterIP)) })
	g.expectTrusted("A")
	spread := runtimeCluster.field(t, g.deployment, "spec", "template", "spec", "topologySpreadConstraints")
	contains(t, object.YAML(spread), "topologyKey: kubernetes.io/hostname\n  whenUnsatisfiable: DoNotSchedule",
		"topologyKey: topology.kubernetes.io/zone")
	equal(t, "issuer and key size", fmt.Sprint(g.leaf().Issuer, " ", g.leaf().PublicKey.(*rsa.PublicKey).N.BitLen()),
		"CN=A 3072")
	key, err := keyutil.ParsePrivateKeyPEM(data(signingKey, "id_rsa"))
	must(t, err)
	equal(t, "size of the signing key", key.(*rsa.PrivateKey).N.BitLen(), 4096)
	token := string(data(access, "token"))
	review, err := virtual.AuthenticationV1().TokenReviews().Create(background,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	must(t, err)
	equal(t, "user of the token", review.Status.User.Username, "system:serviceaccount:kube-system:gardener-apiserver")

	g.run(0, file, "diff")
	g.run(0, file, "apply")
	// A cluster stores nothing of a request for a token.
	equal(t, "writes of a second apply", g.written(""),
		[]string{"POST /api/v1/namespaces/kube-system/serviceaccounts/gardener-apiserver/token"})
	expectRenewal := func(file string) {
		t.Helper()
		token := string(data(access, "token"))
		g.run(0, file, "apply")
		if string(data(access, "token")) == token {
			t.Error("the token was not renewed")
		}
	}
	virtualCluster.delete(t, "ServiceAccount kube-system/gardener-apiserver")
	expectRenewal(file)
	// A token that ends two hours before a new one would is like one that is two hours old.
	expectRenewal(file + "accessTokenLifetime: 2162h\n")

	// kubectl apply leaves a copy of a Secret's data in an annotation.
	must(t, runtimeCluster.patch(g.keyring, fmt.Sprintf("metadata: {annotations: {%s: %q}}",
		corev1.LastAppliedConfigAnnotation, runtimeCluster.field(t, g.keyring, "data", "secret"))))
	changed := strings.NewReplacer("level: info", "level: debug", "keyGeneration: 1", "keyGeneration: 2").Replace(file)
	contains(t, g.run(1, changed, "diff"), "-        - --log-level=info", "+        - --log-level=debug",
		"+  secret-2: (redacted)")
	g.wroteNothing()

	keys, serial := g.keys(), g.leaf().SerialNumber
	for _, answer := range []string{"", "no\n", "y\n"} {
		code, output := g.try(file, answer, "destroy")
		equal(t, "exit code of an unconfirmed destroy", code, 2)
		contains(t, output, "runtime cluster: http://127.0.0.1", "nothing was deleted")
		g.wroteNothing()
	}
	g.expectNoSecretIn(g.transcript.String())
	code, _ := g.try(file, "yes\r\n", "destroy")
	equal(t, "exit code of a confirmed destroy", code, 0)
	g.wroteInOrder("DELETE .*/apiservices/", "DELETE .*/serviceaccounts/", "DELETE .*/networkpolicies/",
		"DELETE .*/deployments/", "DELETE .*/shoot-access")
	equal(t, "virtual objects", virtualCluster.members(t, g.namespace+"/"), []string(nil))
	equal(t, "runtime objects", runtimeCluster.members(t, g.namespace+"/gardener-apiserver-runtime"), []string(nil))
	equal(t, "configuration objects", len(runtimeCluster.members(t, g.namespace+"/")), 6)
	contains(t, g.run(0, file, "destroy", "--yes"), "nothing to delete")

	g.run(0, file, "apply")
	equal(t, "keys after a destroy", g.keys(), keys)
	equal(t, "certificate after a destroy", g.leaf().SerialNumber, serial)
	equal(t, "Secrets that are generated again", g.written("POST .*/secrets$"), []string(nil))
}

func TestGardenNeedsItsSecrets(t *testing.T) {
	g := newGarden(t)
	g.trust(g.ca, newAuthority(t, "B"))
	contains(t, g.run(2, g.file(""), "apply"), `secret "ca-gardener": bundle.crt does not hold ca.crt`)
	g.provide("etcd-client", object.Labels{"tls.crt": "x"})
	contains(t, g.run(2, g.file(""), "apply"), `secret "etcd-client" lacks the key tls.key`)
	for _, name := range []string{"generic-token-kubeconfig", "etcd-client", "ca-etcd", "ca-gardener"} {
		runtimeCluster.delete(t, g.name("Secret", name))
		contains(t, g.run(2, g.file(""), "apply"), `secret "`+name+`" not found`)
		g.wroteNothing()
	}
}

func TestGardenTimeoutsNameTheObstacle(t *testing.T) {
	g := newGarden(t)
	g.freeze(true)
	g.run(0, g.file(""), "apply", "--wait=false")
	// The pods need their rights before they can become ready.
	virtualCluster.expect(t, true, "ClusterRoleBinding gardener.cloud:system:apiserver")
	expect := func(obstacle string) {
		t.Helper()
		contains(t, g.run(2, g.file(""), "apply", "--timeout=1ms"),
			"gardener-apiserver-runtime is not healthy after 1ms:\n  "+g.deployment+": "+obstacle)
	}
	expect("generation 1 is not observed")
	for _, step := range []struct{ status, obstacle string }{
		{`{observedGeneration: 1, conditions: [{type: Available, status: "False", reason: NoPods, message: none is ready}]}`,
			"condition Available is False: NoPods: none is ready"},
		{`{replicas: 3, updatedReplicas: 1, conditions: [{type: Available, status: "True"}]}`, "1 of 2 replicas are updated"},
		{`{updatedReplicas: 2}`, "old pods left: 1"},
		{`{replicas: 2}`, "0 of 2 replicas are available"},
	} {
		must(t, runtimeCluster.patch(g.deployment, "status: "+step.status, "status"))
		expect(step.obstacle)
	}
	must(t, runtimeCluster.patch(g.deployment, "status: {readyReplicas: 2, availableReplicas: 2}", "status"))
	runtimeCluster.create(t, `{apiVersion: v1, kind: Pod, spec: {containers: [{name: c, image: i}]},
  metadata: {namespace: `+g.namespace+`, name: old, labels: {app: gardener, role: apiserver},
  finalizers: [example.com/slow]}}`)
	runtimeCluster.delete(t, g.name("Pod", "old"))
	expect("old pod old is still shutting down")
	must(t, runtimeCluster.patch(g.name("Pod", "old"), "metadata: {finalizers: null}"))
	g.run(0, g.file(""), "apply")

	g.refuse("GET .*/services/gardener-apiserver$", http.StatusInternalServerError, "no answer")
	contains(t, g.run(2, g.file(""), "apply"), "reading "+g.name("Service", "gardener-apiserver"))
	g.refuse("", 0, "")

	must(t, runtimeCluster.patch(g.deployment, "metadata: {finalizers: [example.com/slow]}"))
	contains(t, g.run(2, g.file(""), "destroy", "--yes", "--timeout=1ms"),
		g.deployment+": still exists, with finalizers example.com/slow")
	contains(t, g.run(2, g.file(""), "apply"), g.deployment+" in the runtime cluster is still being deleted")
	must(t, runtimeCluster.patch(g.deployment, "metadata: {finalizers: null}"))
}

func TestGardenEndpointsFollowTheVersion(t *testing.T) {
	g := newGarden(t)
	for _, version := range []int{32, 33, 34} {
		g.run(0, g.file(fmt.Sprintf("virtualKubernetesVersion: 1.%d", version)), "apply", "--wait=false", "--yes")
		virtualCluster.expect(t, version <= 33, "Endpoints kube-system/gardener-apiserver")
		virtualCluster.expect(t, version >= 33, "EndpointSlice kube-system/gardener-apiserver")
	}
}

func TestCAChange(t *testing.T) {
	g := newGarden(t)
	file, next := g.file(""), newAuthority(t, "B")
	g.trust(g.ca, g.ca, next)
	g.run(0, file, "apply")
	g.expectTrusted("A", "B")

	g.freeze(true)
	g.trust(next, next)
	contains(t, g.run(2, file, "apply", "--timeout=1ms"),
		"taking the old CA out of the APIServices must wait for the next apply", g.deployment)
	g.expectTrusted("A", "B")
	equal(t, "issuer", g.leaf().Issuer.CommonName, "B")
	equal(t, "certificates while old pods run", len(g.secretsNamed("gardener-apiserver")), 2)

	g.freeze(false)
	g.run(0, file, "apply")
	g.expectTrusted("B")
	equal(t, "certificates after the rollout", len(g.secretsNamed("gardener-apiserver")), 1)

	// A CA may also be replaced at once, with no bundle of both in between.
	g.freeze(true)
	third := newAuthority(t, "C")
	g.trust(third, third)
	contains(t, g.run(0, file, "apply", "--wait=false"), "apply again when gardener-apiserver has rolled out")
	g.expectTrusted("B", "C")
	g.wroteInOrder("/apiservices/v1beta1.core", "/apiservices/v1alpha1.security", "/deployments/")
	must(t, runtimeCluster.rollOut(g.deployment))
	g.run(0, file, "apply", "--wait=false")
	g.expectTrusted("C")

	// A run that is killed as soon as the pods have the new certificate leaves the API working.
	g.trust(g.ca, third, g.ca)
	g.set(func() {
		g.killAfter = func(write string, _ []byte) bool { return strings.Contains(write, "/deployments/") }
	})
	g.run(2, file, "apply")
	g.set(func() { g.killAfter = nil })
	equal(t, "issuer", g.leaf().Issuer.CommonName, "A")
	g.expectTrusted("C", "A")
	g.freeze(false)
}

func TestRefusalThatQuotesASecretIsNotShown(t *testing.T) {
	g := newGarden(t)
	g.set(func() {
		g.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodGet || r.URL.Query().Has("dryRun") || !strings.Contains(r.URL.Path, "/shoot-access") {
				return false
			}
			body, _ := io.ReadAll(r.Body)
			http.Error(w, "denied: "+string(body), http.StatusForbidden)
			return true
		}
	})
	output := g.run(2, g.file(""), "apply")
	contains(t, output, "applying "+g.name("Secret", "shoot-access-gardener-apiserver"), "quotes the Secret's data")
	if strings.Contains(output, "denied") {
		t.Errorf("the refusal is shown:\n%s", output)
	}
}
