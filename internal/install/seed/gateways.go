package seed

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/garden-admission/internal/install/istio"
	"example.com/garden-admission/internal/install/object"
)

const (
	defaultIstioLabel = "ingressgateway"
	zoneInfix         = "--zone--"
)

// gatewayZones are the zones that get gateways of their own.
func (v *Values) gatewayZones() []string {
	if len(v.Zones) > 1 {
		return v.Zones
	}
	return nil
}

// gateways returns the default gateway and each handler's, each followed by its zonal ones.
func (v *Values) gateways() []istio.Gateway {
	gateways := v.family(Handler{Ingress: v.Ingress})
	for _, handler := range v.ExposureClassHandlers {
		handler.Labels = object.Merge(handler.Labels, object.Labels{
			"app": istio.GatewayName, istio.RoleLabel: "exposureclass-handler", istio.HandlerLabel: handler.Name,
		})
		gateways = append(gateways, v.family(handler)...)
	}
	return gateways
}

// family returns a handler's gateway and its zonal ones. The default ingress counts as a handler without a name.
func (v *Values) family(handler Handler) []istio.Gateway {
	labels, zoneKey := withZoneKey(handler.Labels)
	spanning := istio.Gateway{
		Namespace:     handler.Namespace,
		Labels:        labels,
		Handler:       handler.Name,
		Annotations:   object.Merge(v.LoadBalancer.Annotations, handler.LoadBalancerAnnotations),
		TrafficPolicy: v.LoadBalancer.ExternalTrafficPolicy,
		ExternalIP:    handler.ExternalIP,
		MinReplicas:   2, MaxReplicas: 5,
	}
	if zones := int32(len(v.gatewayZones())); zones > 0 {
		spanning.MinReplicas, spanning.MaxReplicas = 2*zones, 4*zones
	}
	family := []istio.Gateway{spanning}
	for _, zone := range v.gatewayZones() {
		settings := v.LoadBalancer.inZone(zone)
		family = append(family, istio.Gateway{
			Namespace:     zonalNamespace(handler.Namespace, zone),
			Labels:        object.Merge(labels, object.Labels{zoneKey: labels[zoneKey] + zoneInfix + zone}),
			Handler:       handler.Name,
			Zone:          zone,
			Annotations:   object.Merge(handler.LoadBalancerAnnotations, settings.Annotations),
			TrafficPolicy: settings.ExternalTrafficPolicy,
			MinReplicas:   2, MaxReplicas: 5,
		})
	}
	return family
}

func (l LoadBalancer) inZone(zone string) ServiceSettings {
	if i := slices.IndexFunc(l.Zones, func(z ZoneSettings) bool { return z.Name == zone }); i >= 0 {
		return l.Zones[i].ServiceSettings
	}
	return l.ServiceSettings
}

// withZoneKey returns the key of the label that a zonal gateway appends its zone to, and adds that label if needed.
func withZoneKey(labels object.Labels) (object.Labels, string) {
	for _, key := range []string{istio.IstioLabel, istio.RoleLabel} {
		if _, present := labels[key]; present {
			return labels, key
		}
	}
	return object.Merge(labels, object.Labels{istio.IstioLabel: defaultIstioLabel}), istio.IstioLabel
}

func zonalNamespace(base, zone string) string {
	if name := base + "--" + zone; len(name) <= validation.DNS1123LabelMaxLength {
		return name
	}
	digest := sha256.Sum256([]byte(zone))
	return base + "--" + hex.EncodeToString(digest[:])[:5]
}
