package installer_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

func TestOnlyOwnObjectsAreTouched(t *testing.T) {
	o := newSeed(t)
	runtimeCluster.create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: istio-system}}")
	runtimeCluster.create(t,
		"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: istio-system, name: istio}, data: {mesh: theirs}}")
	contains(t, o.run(2, seedFile, "apply"),
		"ConfigMap istio-system/istio exists in the seed cluster and was not made by the installer")
	o.wroteNothing()
	contains(t, o.run(0, seedFile, "destroy", "--yes"), "ConfigMap istio-system/istio is not deleted")
	equal(t, "the foreign object", runtimeCluster.field(t, "ConfigMap istio-system/istio", "data", "mesh"), "theirs")

	o.run(0, seedWithoutIstio, "apply")
	const released = "Deployment seed/reserve-excess-capacity"
	must(t, runtimeCluster.patch(released, "metadata: {annotations: {garden-installer/set: null}}"))
	without := seedFile + "switches: {managedIstio: false, excessCapacity: false}"
	contains(t, o.run(0, without, "apply"), released+" is not deleted")
	runtimeCluster.expect(t, true, released)
	o.run(2, seedWithoutIstio, "apply")
	o.run(0, seedWithoutIstio, "apply", "--adopt")
	o.run(0, without, "apply", "--yes")
	runtimeCluster.expect(t, false, released)

	second := strings.Replace(seedFile, "namespace: seed", "namespace: shoot", 1)
	contains(t, o.run(2, second, "apply", "--adopt"),
		"PriorityClass gardener-system-critical in the seed cluster belongs to seed/system")
	o.run(0, second, "destroy", "--yes")
	o.wroteNothing()
}

func TestNotFoundFromAProxyIsAnError(t *testing.T) {
	o := newSeed(t)
	o.run(0, seedWithoutIstio, "apply")
	for _, resource := range []string{"deployments", "verticalpodautoscalers"} {
		o.refuse("GET .*/"+resource+"/dependency-watchdog-probe", http.StatusNotFound, "no route")
		contains(t, o.run(2, seedFile, "destroy", "--yes"), "reading ", "seed/dependency-watchdog-probe")
		runtimeCluster.expect(t, true, "ConfigMap seed/garden-installer-dependency-watchdog-probe")
		o.refuse("", 0, "")
		o.run(0, seedWithoutIstio, "apply")
	}
}

func TestOperatorsNamespaceOutlivesADestroy(t *testing.T) {
	o := newSeed(t)
	o.run(0, seedFile+"ingress: {namespace: shoot}", "apply")
	equal(t, "label", runtimeCluster.field(t, "Namespace shoot", "metadata", "labels", "istio-injection"), "disabled")
	contains(t, o.run(0, seedFile, "destroy", "--yes"), "Namespace shoot is not deleted")
	runtimeCluster.expect(t, true, "Namespace shoot")
}

func TestChangedSelectorLeavesTheGatewayWorking(t *testing.T) {
	o := newSeed(t)
	o.run(0, seedFile, "apply")
	contains(t, o.run(2, seedFile+"ingress: {labels: {foo: bar}}", "apply"), "lacks app: istio-ingressgateway",
		"field is immutable", "delete the object")
	o.wroteNothing()
}

func TestWriteIsRetriedAfterAConflict(t *testing.T) {
	o := newSeed(t)
	const role = "ClusterRole gardener.cloud:monitoring:kube-state-metrics-seed"
	o.run(0, seedWithoutIstio, "apply")
	interfere := func(patch string) {
		must(t, runtimeCluster.patch(role, "rules: []"))
		o.before("PATCH", func() {
			if err := runtimeCluster.patch(role, patch); err != nil {
				t.Error(err)
			}
		})
	}
	interfere("metadata: {annotations: {garden-installer/set: other/kube-state-metrics}}")
	contains(t, o.run(2, seedWithoutIstio, "apply"), "belongs to other/kube-state-metrics")
	must(t, runtimeCluster.patch(role, "metadata: {annotations: {garden-installer/set: seed/kube-state-metrics}}"))

	interfere("metadata: {annotations: {note: kept}}")
	o.run(0, seedWithoutIstio, "apply")
	equal(t, "attempts", len(o.written("/clusterroles/")), 2)
	equal(t, "the other write", runtimeCluster.field(t, role, "metadata", "annotations", "note"), "kept")
}

// TestInventoryOfFormat1 stands for a cluster that an earlier release has installed.
func TestInventoryOfFormat1(t *testing.T) {
	o := newSeed(t)
	const set, inventory, superseded = "dependency-watchdog-probe",
		"ConfigMap seed/garden-installer-dependency-watchdog-probe", "ConfigMap seed/config-00000000"
	o.run(0, seedWithoutIstio, "apply")
	runtimeCluster.create(t, `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: seed, name: config-00000000,
  labels: {resources.gardener.cloud/garbage-collectable-reference: "true"},
  annotations: {garden-installer/set: seed/`+set+`}}}`)
	store := func(format string) {
		must(t, runtimeCluster.patch(inventory,
			object.YAML(object.Fields{"data": object.Labels{"format": format, "owner": "seed/" + set, "members": `[
			{"apiVersion": "v1", "kind": "ConfigMap", "namespace": "seed", "name": "config-00000000"},
			{"apiVersion": "autoscaling.k8s.io/v1beta2", "kind": "VerticalPodAutoscaler", "namespace": "seed",
			 "name": "dependency-watchdog-probe-vpa"}]`}})))
	}
	store("2")
	contains(t, o.run(2, seedWithoutIstio, "apply"), `it has format "2"`)
	o.wroteNothing()

	store("1")
	o.freeze(true)
	changed := seedWithoutIstio + "images: [{name: dependency-watchdog, tag: v0.8.1}]"
	o.run(0, changed, "apply", "--wait=false")
	equal(t, "deletions before the rollout", o.written("DELETE"), []string(nil))
	contains(t, get[corev1.ConfigMap](t, runtimeCluster, inventory).Data["members"], "config-00000000")

	// The rollout ends while the next apply is waiting for it.
	o.set(func() {
		o.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
			o.frozen = o.frozen && (len(o.writes) == 0 || !strings.Contains(r.URL.Path, "/priorityclasses/"))
			return false
		}
	})
	changed = strings.Replace(changed, "v0.8.1", "v0.8.2", 1)
	contains(t, o.run(0, changed, "apply"), fmt.Sprintf("%s: healthy\n  deleted %s", set, superseded))
}

func TestKilledSeedLeavesNothingBehind(t *testing.T) {
	o := newSeed(t)
	// A run is killed in the middle of a gateway that the next file no longer has.
	o.set(func() {
		o.killAfter = func(write string, _ []byte) bool {
			return strings.Contains(write, "/istio-ingress-handler-h/deployments/")
		}
	})
	o.run(2, seedFile+"exposureClassHandlers: [{name: h}]", "apply")
	runtimeCluster.expect(t, true, "Deployment istio-ingress-handler-h/istio-ingressgateway")

	if kills := o.killRepeatedly(5, func() {}, seedFile, "apply", "--yes", "--wait=false"); kills < 5 {
		t.Errorf("killed only %d times", kills)
	}
	equal(t, "objects", runtimeCluster.members(t, "seed/"), rendered(t, o, seedFile))
	o.run(0, seedFile, "diff")

	o.killRepeatedly(11, func() {}, seedFile, "destroy", "--yes")
	equal(t, "objects after a destroy", runtimeCluster.members(t, "seed/"), []string(nil))
}
