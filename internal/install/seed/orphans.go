package seed

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// spareGatewaysInUse keeps the whole gateway of a removed zone or handler for as long as a shoot selects it.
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
		found, err := engine.List[shootGateway](ctx, cluster, object.Ref{APIVersion: istio.NetworkingAPI, Kind: "Gateway",
			Name: name}, "")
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
			return selectsRemoved(u.Spec.Selector, labels, wanted)
		}); i >= 0 {
			inUse[namespace] = true
			cluster.Notice("the gateway in namespace %s stays while Gateway %s/%s selects its zone or handler", namespace,
				users[i].Metadata.Namespace, users[i].Metadata.Name)
		}
	}
	return slices.DeleteFunc(slices.Clone(unwanted), func(ref object.Ref) bool {
		return !inUse[ref.Namespace] && (ref.Kind != "Namespace" || !inUse[ref.Name])
	}), nil
}

// liveGatewayLabels prefers the Deployment, since the namespace has only some of the labels.
func liveGatewayLabels(ctx context.Context, cluster *engine.Cluster, namespace string) (object.Labels, error) {
	live, err := cluster.Get(ctx, object.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace,
		Name: istio.GatewayName})
	if live == nil && err == nil {
		live, err = cluster.Get(ctx, object.Ref{APIVersion: "v1", Kind: "Namespace", Name: namespace})
	}
	if live == nil {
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
