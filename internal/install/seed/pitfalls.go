package seed

import (
	"context"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/istio"
	"example.com/garden-admission/internal/install/object"
)

const gardenServer = "gardener-apiserver"

// notePitfalls points out valid set-ups in which pods are cut off or cannot start.
func (v *Values) notePitfalls(ctx context.Context, cluster *engine.Cluster, f facts) error {
	if len(f.apiServer) == 0 {
		cluster.Notice("Service default/kubernetes has no endpoints, so the policies allow-to-seed-apiserver allow nothing")
	}
	if on(v.Switches.ManagedIstio) && v.Ingress.Labels["app"] != istio.GatewayName {
		cluster.Notice("ingress.labels lacks app: %s, so the network policies allow the default gateways no egress",
			istio.GatewayName)
	}
	if err := v.noteOtherServiceNetwork(ctx, cluster); err != nil {
		return err
	}
	garden, err := v.gardenDeployment(ctx, cluster)
	if garden == nil {
		return err
	}
	policy, err := cluster.Get(ctx, object.NewRef("networking.k8s.io/v1", "NetworkPolicy", v.Namespace, gardenServer))
	if policy == nil && err == nil {
		cluster.Notice("the network policies isolate %s in namespace %s; list its etcd and the virtual kube-apiserver "+
			"under egress in its file", gardenServer, v.Namespace)
	}
	return err
}

func (v *Values) noteOtherServiceNetwork(ctx context.Context, cluster *engine.Cluster) error {
	ref := object.NewRef("v1", "Service", metav1.NamespaceDefault, "kubernetes")
	service, err := engine.Get[corev1.Service](ctx, cluster, ref)
	if service == nil {
		return err
	}
	address, _ := netip.ParseAddr(service.Spec.ClusterIP)
	// The file of a dual-stack cluster may give the other IP family.
	if address.BitLen() == v.dns.BitLen() && !netip.MustParsePrefix(v.Networks.Services).Contains(address) {
		cluster.Notice("%s has the address %s, which is not in networks.services; is the file meant for this cluster?",
			ref, address)
	}
	return nil
}

// gardenDeployment is nil unless a garden shares the seed's namespace.
func (v *Values) gardenDeployment(ctx context.Context, cluster *engine.Cluster) (*object.Object, error) {
	return cluster.Get(ctx, object.NewRef("apps/v1", "Deployment", v.Namespace, gardenServer))
}
