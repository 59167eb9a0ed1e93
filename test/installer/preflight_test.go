package installer_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

func TestAllMissingPrerequisitesAreNamedAtOnce(t *testing.T) {
	g := newGarden(t)
	runtimeCluster.delete(t, g.name("Secret", "ca-gardener"))
	runtimeCluster.delete(t, g.name("Secret", "generic-token-kubeconfig"))
	g.provide("etcd-client", map[string]string{"tls.crt": "x"})
	virtualCluster.create(t,
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: 'gardener.cloud:system:apiserver'}}")
	contains(t, g.run(2, g.file(""), "apply"), "nothing was changed", `secret "ca-gardener" not found`,
		`secret "etcd-client" lacks the key tls.key`, `secret "generic-token-kubeconfig" not found`,
		"ClusterRole gardener.cloud:system:apiserver exists in the virtual cluster and was not made by the installer",
		"publishes no --requestheader-client-ca-file")
	g.wroteNothing()
}

func TestInvalidResourcesAndEgressAreFoundBeforeTheFirstWrite(t *testing.T) {
	g := newGarden(t)
	file := g.file("resources: {requests: {cpu: 2, gpu: 1}, limits: {cpu: 1}}\n" +
		"egress: [{to: [{}, {ipBlock: {cidr: 10.0.0.0/8, except: [11.0.0.0/16]}}], ports: [{port: 70000}]}]")
	contains(t, g.run(2, file, "apply"), "nothing was changed", "resources.requests[gpu]", "or equal to cpu limit",
		"egress[0].to[0]: Required", "egress[0].to[1].ipBlock.except[0]", "egress[0].ports[0].port")
	g.wroteNothing()
}

func TestMissingRightsAreFoundBeforeTheFirstWrite(t *testing.T) {
	g := newGarden(t)
	const rbac = "{apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: limited}, kind: "
	virtualCluster.create(t, rbac+`ClusterRole, rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list]},
  {apiGroups: [""], resources: ["*"], verbs: ["*"]}]}`)
	virtualCluster.create(t, rbac+`ClusterRoleBinding, subjects: [{kind: User, name: limited}],
  roleRef: {kind: ClusterRole, name: limited}}`)
	limited := cluster{config: rest.CopyConfig(virtualCluster.config), client: virtualCluster.client}
	limited.config.Impersonate.UserName = "limited"
	eventually(t, func() error {
		_, err := cluster{client: dynamic.NewForConfigOrDie(limited.config)}.read("Namespace kube-system")
		return err
	})
	o := newOperator(t, map[string]cluster{"kubeconfig": runtimeCluster, "virtual-kubeconfig": limited})
	contains(t, o.run(2, g.file(""), "apply"), `cannot patch resource "clusterroles"`,
		`cannot patch resource "apiservices"`)
	o.wroteNothing()
}

// eventually waits for a cache of the API server.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	var last error
	succeeds := func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	}
	if wait.PollUntilContextTimeout(background, 50*time.Millisecond, time.Minute, true, succeeds) != nil {
		t.Fatal(last)
	}
}

func TestRiskyChangesToAGarden(t *testing.T) {
	g := newGarden(t)
	file := g.installAs(secondRelease)
	for _, change := range []struct{ from, to, notice string }{
		{"v1.150.0", "v1.149.3", "gardenerVersion goes down from v1.150.0 to v1.149.3"},
		{"clusterIdentity: test", "clusterIdentity: other", `clusterIdentity changes from "test" to "other"`},
		{"internalsecrets", "shoots", "internalsecrets.core.gardener.cloud is no longer in encryption.resources"},
		{"retireKeysBefore: 1", "retireKeysBefore: 2", "the keys before generation 2 are to be dropped"},
	} {
		risky := strings.Replace(file, change.from, change.to, 1)
		contains(t, g.onTerminal(2, risky, "no", "apply"), change.notice, "nothing was changed")
		g.wroteNothing()
		contains(t, g.run(2, risky, "apply"), change.notice, "no terminal")
		g.wroteNothing()
	}
	g.run(0, strings.Replace(file, "v1.150.0", "v1.150.1", 1), "apply")
	contains(t, g.run(0, file, "apply", "--yes"), "gardenerVersion goes down")
}

func TestVPAModeThatTheClusterLacks(t *testing.T) {
	g := newGarden(t)
	file, vpa := g.installAs(secondRelease), g.name("VerticalPodAutoscaler", "gardener-apiserver-vpa")
	runtimeCluster.delete(t, vpa)
	crds := runtimeCluster.client.Resource(schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1",
		Resource: "customresourcedefinitions"})
	allow := func(modes string) {
		_, err := crds.Patch(background, "verticalpodautoscalers.autoscaling.k8s.io", types.JSONPatchType,
			[]byte(`[{"op": "replace", "value": ["Off", "Initial", "Recreate", "Auto"`+modes+`], "path": "/spec/versions/0`+
				`/schema/openAPIV3Schema/properties/spec/properties/updatePolicy/properties/updateMode/enum"}]`),
			metav1.PatchOptions{})
		must(t, err)
		eventually(t, func() error {
			_, output := g.try(file, "", "diff")
			if strings.Contains(output, "refuses the VPA mode InPlaceOrRecreate") != (modes == "") {
				return fmt.Errorf("the CRD is not in effect:\n%s", output)
			}
			return nil
		})
	}
	defer allow(`, "InPlaceOrRecreate"`)
	allow("")
	g.run(0, file, "apply")
	equal(t, "mode", runtimeCluster.field(t, vpa, "spec", "updatePolicy", "updateMode"), "Recreate")
	g.run(0, file, "diff")
}
