package seed

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	k8slabels "k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/istio"
	"example.com/garden-admission/internal/install/object"
)

// shootGateway is an Istio Gateway through which a shoot is reached.
type shootGateway struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Selector object.Labels `json:"selector"`
	} `json:"spec"`
}

// spareGatewaysInUse keeps the whole of a gateway that was removed or moved, for as long as a shoot selects it. The
// shoot's DNS record may point to its load balancer even if a new gateway has the same labels.
func (v *Values) spareGatewaysInUse(ctx context.Context, cluster *engine.Cluster, unwanted []object.Ref) ([]object.Ref,
	error) {
	var orphans []string
	for _, ref := range unwanted {
		if ref.Kind == "Namespace" {
			orphans = append(orphans, ref.Name)
		}
	}
	if len(orphans) == 0 {
		return nil, nil
	}
	var users []*shootGateway
	for _, name := range []string{"kube-apiserver", "vpn-seed-server"} {
		found, err := engine.List[shootGateway](ctx, cluster, object.NewRef(istio.NetworkingAPI, "Gateway", "", name), "")
		if err != nil {
			return nil, err
		}
		users = append(users, found...)
	}
	wanted, inUse := v.gateways(), map[string]bool{}
	for _, namespace := range orphans {
		labels, err := liveGatewayLabels(ctx, cluster, namespace)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(users, func(u *shootGateway) bool {
			return labels != nil && k8slabels.SelectorFromSet(u.Spec.Selector).Matches(k8slabels.Set(labels)) ||
				selectsRemoved(u.Spec.Selector, labels, wanted)
		}); i >= 0 {
			inUse[namespace] = true
			cluster.Notice("the gateway in namespace %s stays while Gateway %s/%s selects it; "+
				"delete the namespace yourself if no DNS record points to its load balancer",
				namespace, users[i].Metadata.Namespace, users[i].Metadata.Name)
		}
	}
	return slices.DeleteFunc(slices.Clone(unwanted), func(ref object.Ref) bool {
		return !inUse[ref.Namespace] && (ref.Kind != "Namespace" || !inUse[ref.Name])
	}), nil
}

// liveGatewayLabels prefers the Deployment, since the namespace has only some of the labels.
func liveGatewayLabels(ctx context.Context, cluster *engine.Cluster, namespace string) (object.Labels, error) {
	live, err := cluster.Get(ctx, object.NewRef("apps/v1", "Deployment", namespace, istio.GatewayName))
	if live == nil && err == nil {
		live, err = cluster.Get(ctx, object.NewRef("v1", "Namespace", "", namespace))
	}
	if live == nil || live.GetDeletionTimestamp() != nil {
		return nil, err
	}
	return live.GetLabels(), nil
}

// selectsRemoved tells whether the selector names the orphan's zone or handler, and that one is no longer wanted.
func selectsRemoved(selector, orphan object.Labels, wanted []istio.Gateway) bool {
	zone, handler := zoneOf(orphan), orphan[istio.HandlerLabel]
	// The default gateway, which is always wanted, matches an empty zone and an empty handler.
	zoneWanted := slices.ContainsFunc(wanted, func(g istio.Gateway) bool { return g.Zone == zone })
	handlerWanted := slices.ContainsFunc(wanted, func(g istio.Gateway) bool { return g.Handler == handler })
	return !zoneWanted && zoneOf(selector) == zone || !handlerWanted && selector[istio.HandlerLabel] == handler
}

func zoneOf(labels object.Labels) string {
	for _, key := range []string{istio.IstioLabel, istio.RoleLabel} {
		if i := strings.LastIndex(labels[key], zoneInfix); i >= 0 {
			return labels[key][i+len(zoneInfix):]
		}
	}
	return ""
}

// spareGardenPolicies keeps the policies that select a garden's pods in the same namespace. Without them, the garden's
// own egress policy would cut the pods off, even from DNS.
func (v *Values) spareGardenPolicies(ctx context.Context, cluster *engine.Cluster, members []object.Ref) ([]object.Ref,
	error) {
	garden, err := v.gardenDeployment(ctx, cluster)
	if garden == nil {
		return nil, err
	}
	podLabels, _, _ := unstructured.NestedStringMap(garden.Object, "spec", "template", "metadata", "labels")
	var spared []object.Ref
	for _, policy := range members {
		selector := k8slabels.SelectorFromSet(object.Allowed(strings.TrimPrefix(policy.Name, "allow-")))
		if selector.Matches(k8slabels.Set(podLabels)) {
			spared = append(spared, policy)
			cluster.Notice("%s stays, since %s uses it; destroy the seed again when that is gone", policy, gardenServer)
		}
	}
	return spared, nil
}
