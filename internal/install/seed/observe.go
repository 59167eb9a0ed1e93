package seed

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/istio"
	"example.com/garden-admission/internal/install/netpol"
	"example.com/garden-admission/internal/install/object"
)

// observe reads the facts. A failed lookup is an error: read as "unused", it would delete what shoots rely on.
func (v *Values) observe(ctx context.Context, cluster *engine.Cluster) (f facts, err error) {
	version, err := cluster.Version(v.KubernetesVersion)
	if err != nil {
		return f, err
	}
	if f.images, err = v.resolveImages(version); err != nil {
		return f, err
	}
	exists := func(ref object.Ref, labels string) (bool, error) {
		found, err := engine.List[metav1.PartialObjectMetadata](ctx, cluster, ref, labels)
		return len(found) > 0, err
	}
	if !on(v.Switches.APIServerSNI) {
		routes := object.NewRef(istio.NetworkingAPI, "VirtualService", "", "kube-apiserver")
		if f.sniInUse, err = exists(routes, ""); err != nil {
			return f, err
		}
	}
	if !on(v.Switches.ManagedIstio) {
		if f.vpnInUse, err = exists(object.NewRef("apps/v1", "Deployment", "", ""), "app=vpn-seed-server"); err != nil {
			return f, err
		}
	}
	f.apiServer, err = apiServerRules(ctx, cluster)
	return f, err
}

// apiServerRules allow the endpoints of the Service default/kubernetes, in a stable order.
func apiServerRules(ctx context.Context, cluster *engine.Cluster) ([]netpol.Rule, error) {
	ref := object.NewRef("discovery.k8s.io/v1", "EndpointSlice", metav1.NamespaceDefault, "")
	found, err := engine.List[discoveryv1.EndpointSlice](ctx, cluster, ref, discoveryv1.LabelServiceName+"=kubernetes")
	if err != nil {
		return nil, err
	}
	var rules []netpol.Rule
	for _, slice := range found {
		addresses := map[netip.Addr]bool{}
		for _, endpoint := range slice.Endpoints {
			for _, text := range endpoint.Addresses {
				if address, err := netip.ParseAddr(text); err == nil {
					addresses[address] = true
				}
			}
		}
		var rule netpol.Rule
		for _, address := range slices.SortedFunc(maps.Keys(addresses), netip.Addr.Compare) {
			rule.To = append(rule.To, netpol.Host(address))
		}
		for _, port := range slice.Ports {
			if port.Port != nil {
				rule.Ports = append(rule.Ports, netpol.On(*cmp.Or(port.Protocol, new(corev1.ProtocolTCP)), *port.Port))
			}
		}
		// A rule without peers or ports would allow all of them.
		if len(rule.To) > 0 && len(rule.Ports) > 0 {
			rules = append(rules, rule)
		}
	}
	return rules, nil
}
