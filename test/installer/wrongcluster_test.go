package installer_test

import (
	"strings"
	"testing"

	"example.com/garden-admission/internal/install/object"
)

func (g *garden) expectWrongClustersRefused(file string) {
	g.t.Helper()
	for _, pair := range [][2]cluster{
		{runtimeCluster, runtimeCluster}, {virtualCluster, virtualCluster}, {virtualCluster, runtimeCluster},
	} {
		o := newOperator(g.t, map[string]cluster{"kubeconfig": pair[0], "virtual-kubeconfig": pair[1]})
		o.folder = g.folder
		for _, command := range []string{"apply", "apply --adopt --yes", "diff", "destroy --yes"} {
			contains(g.t, o.run(2, file, strings.Fields(command)...), "wrong cluster: ", "--accept-clusters")
			o.wroteNothing()
		}
	}
}

func TestWrongClusterIsRefused(t *testing.T) {
	g := newGarden(t)
	file := g.file("")
	alone := newOperator(t, map[string]cluster{"kubeconfig": runtimeCluster, "virtual-kubeconfig": runtimeCluster})
	contains(t, alone.run(2, file, "apply"), "the runtime cluster is also given as the virtual one")
	alone.wroteNothing()
	g.provide("generic-token-kubeconfig", object.Labels{"kubeconfig": `{current-context: c,
  contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: "https://kubernetes.default"}}]}`})
	alone.run(1, file, "diff")

	g.run(0, file, "apply")
	g.expectWrongClustersRefused(file)

	// A third cluster shows as another UID in the inventory of the one that is right.
	for _, test := range []struct {
		cluster            cluster
		inventory, message string
	}{
		{runtimeCluster, g.name("ConfigMap", "garden-installer-gardener-apiserver-runtime"), "with another virtual cluster"},
		{virtualCluster, "ConfigMap kube-system/garden-installer-gardener-apiserver-virtual", "from another runtime cluster"},
	} {
		must(t, test.cluster.patch(test.inventory, "data: {peer: another}"))
		for _, command := range []string{"apply", "destroy --yes"} {
			contains(t, g.run(2, file, strings.Fields(command)...), test.message)
			g.wroteNothing()
		}
		contains(t, g.run(0, file, "apply", "--accept-clusters"), test.message)
		g.run(0, file, "diff")
	}
}
