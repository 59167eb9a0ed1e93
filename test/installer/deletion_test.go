package installer_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/creack/pty"

	"example.com/garden-admission/internal/install/object"
)

// onTerminal types the answer ahead.
func (o *operator) onTerminal(want int, file, answer string, args ...string) string {
	o.t.Helper()
	keyboard, terminal, err := pty.Open()
	must(o.t, err)
	defer keyboard.Close()
	defer terminal.Close()
	_, err = io.WriteString(keyboard, answer+"\n")
	must(o.t, err)
	code, output := o.execute(file, terminal, args...)
	if code != want {
		o.t.Fatalf("%v: exit code %d, want %d:\n%s", args, code, want, output)
	}
	return output
}

func TestDeletionsAreListedAndConfirmed(t *testing.T) {
	o := newSeed(t)
	const balancer = "Service istio-ingress-handler-internal/istio-ingressgateway"
	file := seedFile + "exposureClassHandlers: [{name: internal}]\n"
	o.onTerminal(0, file, "no", "apply")
	contains(t, o.onTerminal(2, strings.Replace(file, "internal", "intrnal", 1), "no", "apply"),
		"This apply will delete from the seed cluster:", "\n  "+balancer+", with its load balancer\n",
		"\n  Namespace istio-ingress-handler-internal\n", "nothing was changed")
	o.wroteNothing()

	o.onTerminal(0, file+"switches: {excessCapacity: false}", "yes", "apply")
	runtimeCluster.expect(t, false, "Deployment seed/reserve-excess-capacity")
	const off = "switches: {excessCapacity: false, watchdogProbe: false}\n"
	contains(t, o.onTerminal(0, file+off, "no", "apply", "--yes"), "\n  Deployment seed/dependency-watchdog-probe\n")
	runtimeCluster.expect(t, false, "Deployment seed/dependency-watchdog-probe")

	contains(t, o.run(0, seedFile+off, "apply", "--yes"), "\n  "+balancer+", with its load balancer\n")
	runtimeCluster.expect(t, false, balancer)

	// The shoots' DNS records point to the old load balancer, though their selector also fits the new gateway.
	runtimeCluster.create(t, shootGateway("kube-apiserver", "{istio: ingressgateway}"))
	contains(t, o.run(0, seedFile+off+"ingress: {namespace: moved}", "apply"),
		"the gateway in namespace istio-ingress stays while Gateway shoot/kube-apiserver selects it")
	equal(t, "deletions", o.written("DELETE"), []string(nil))
}

func TestAnotherSeedsFileIsRefusedWithoutATerminal(t *testing.T) {
	o := newSeed(t)
	o.run(0, example(t, "seed.yaml", "seed"), "apply", "--wait=false")
	// Text that is piped in is not a confirmation.
	for _, piped := range []string{"", "yes\n"} {
		code, output := o.try(seedFile, piped, "apply")
		equal(t, "exit code", code, 2)
		contains(t, output, "nothing was changed", "no terminal", "--yes")
		equal(t, "load balancers listed for deletion", strings.Count(output, "with its load balancer"), 11)
		o.wroteNothing()
	}
	equal(t, "load balancers", len(runtimeCluster.names(t, "Service", named("istio-ingressgateway"))), 12)
}

func TestNamespaceWithForeignObjectsStays(t *testing.T) {
	o := newSeed(t)
	o.run(0, seedFile+"exposureClassHandlers: [{name: h}]", "apply", "--wait=false")
	const namespace, released = "Namespace istio-ingress-handler-h", "Service istio-ingress-handler-h/istio-ingressgateway"
	must(t, runtimeCluster.patch(released, "metadata: {annotations: {garden-installer/set: null}}"))
	contains(t, o.run(0, seedFile, "apply", "--wait=false", "--yes"),
		namespace+" is not deleted, since it holds objects that are not the installer's: Service istio-ingressgateway")
	runtimeCluster.expect(t, true, namespace, released)
	runtimeCluster.delete(t, released)
	o.run(0, seedFile, "apply", "--wait=false", "--yes")
	runtimeCluster.expect(t, false, namespace)

	for _, metadata := range []string{
		"kind: Secret, metadata: {namespace: istio-system, name: cacerts}",
		// Kubernetes and istiod make these.
		"kind: Secret, metadata: {namespace: istio-system, name: istio-ca-secret}",
		"kind: ServiceAccount, metadata: {namespace: istio-ingress, name: default}",
		"kind: ConfigMap, metadata: {namespace: istio-ingress, name: kube-root-ca.crt}",
		"kind: ConfigMap, metadata: {namespace: istio-ingress, name: istio-ca-root-cert}",
		"kind: Endpoints, metadata: {namespace: istio-ingress, name: istio-ingressgateway}",
		`kind: Pod, spec: {containers: [{name: c, image: i}]}, metadata: {namespace: istio-ingress, name: p,
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: u, controller: true}]}`,
	} {
		runtimeCluster.create(t, "{apiVersion: v1, "+metadata+"}")
	}
	o.refuse("GET .*/istio-ingress/secrets$", http.StatusForbidden, "no")
	contains(t, o.run(2, seedFile, "destroy", "--yes"), "listing the content of Namespace istio-ingress")
	o.refuse("", 0, "")
	contains(t, o.run(0, seedFile, "destroy", "--yes"),
		"Namespace istio-system is not deleted, since it holds objects that are not the installer's: Secret cacerts\n")
	runtimeCluster.expect(t, true, "Namespace istio-system")
	runtimeCluster.expect(t, false, "Namespace istio-ingress")
}

func TestDestroyedSeedLeavesAGardenItsNetwork(t *testing.T) {
	o := newSeed(t)
	o.run(0, seedWithoutIstio, "apply")
	garden := &operator{t: t, folder: o.folder}
	for _, document := range strings.Split(garden.run(0, "{apiVersion: garden-installer/v1alpha1, kind: Garden, "+
		"namespace: seed, clusterIdentity: c, gardenerVersion: v1.150.0}", "render"), "---\n") {
		if strings.Contains(document, "\nkind: Deployment\n") {
			runtimeCluster.create(t, document)
		}
	}
	contains(t, o.run(0, seedFile, "destroy", "--yes"), "NetworkPolicy seed/allow-to-dns stays")
	policies := runtimeCluster.names(t, "NetworkPolicy seed/", func(*object.Object) bool { return true })
	equal(t, "policies", policies, []string{
		"NetworkPolicy seed/allow-to-dns", "NetworkPolicy seed/allow-to-private-networks",
		"NetworkPolicy seed/allow-to-public-networks",
	})
}

// overtakenSeed applies file, and holds its first write that matches until all of another apply is done.
func (o *operator) overtakenSeed(file, write, otherFile string) {
	other := newOperator(o.t, map[string]cluster{"kubeconfig": runtimeCluster})
	o.before(write, func() {
		if code, output := other.try(otherFile, "", "apply"); code != 0 {
			o.t.Errorf("the other apply has failed:\n%s", output)
		}
	})
	contains(o.t, o.run(2, file, "apply", "--request-timeout=1h"), "another apply or destroy seems to be under way")
}

func TestLoserOfTwoRunsIsTold(t *testing.T) {
	o := newSeed(t)
	const smallest = seedFile + "switches: {managedIstio: false, watchdogProbe: false}\n"
	image := func(name, tag string) string { return "images: [{name: " + name + ", tag: " + tag + "}]" }
	o.overtakenSeed(smallest, "POST .*/configmaps$", smallest)
	// The other run's pods are not this one's success.
	o.overtakenSeed(smallest+"images: [{name: kube-state-metrics, tag: mine}, {name: dependency-watchdog, tag: mine}]",
		"PATCH .*/deployments/dependency-watchdog-endpoint", smallest+image("kube-state-metrics", "theirs"))
	// Nor does it delete what the other has just made.
	o.overtakenSeed(smallest+image("pause-container", "mine"), "PATCH .*/reserve-excess-capacity", seedWithoutIstio)
	runtimeCluster.expect(t, true, "Deployment seed/dependency-watchdog-probe")
}
