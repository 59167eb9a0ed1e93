// Package istio builds Istio's control plane, a seed's ingress gateways and the reversed-VPN authorization server.
package istio

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/garden-admission/internal/install/netpol"
	"example.com/garden-admission/internal/install/object"
)

const (
	// SystemNamespace holds the control plane.
	SystemNamespace = "istio-system"
	// NetworkingAPI is the API of gateways, routes and destinations.
	NetworkingAPI = "networking.istio.io/v1"

	trustDomain = "cluster.local"
	proxyUserID = int64(1337)
	sdsPort     = 15012
)

// Mesh is all that Istio's objects depend on.
type Mesh struct {
	// SeedNamespace holds the VPN authorization server.
	SeedNamespace           string
	IstiodImage, ProxyImage string
	Zones                   []string
	Gateways                []Gateway
	// SNIActive opens the gateways' ports. ProxyProtocol follows the SNI switch alone.
	SNIActive, ProxyProtocol bool
	AccessLog                bool
	DNS                      netip.Addr
	APIServer                []netpol.Rule
}

// Objects returns the control plane and then each gateway.
func (m Mesh) Objects() []*object.Object {
	objects := m.controlPlane()
	for _, gateway := range m.Gateways {
		objects = slices.Concat(objects, m.gateway(gateway), m.routing(gateway), m.gatewayPolicies(gateway))
	}
	return objects
}

func namespace(name string, zones []string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: name,
		Labels: object.Labels{"istio-operator-managed": "Reconcile", "istio-injection": "disabled",
			object.HighAvailability + "consider": "true"},
		Annotations: object.Labels{object.HighAvailability + "zones": strings.Join(zones, ",")},
	}}
}

// podTemplate is what istiod and the gateways have in common.
func podTemplate(account string, selector object.Labels, container corev1.Container) corev1.PodTemplateSpec {
	container.ImagePullPolicy = corev1.PullIfNotPresent
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: selector, Annotations: object.Labels{"sidecar.istio.io/inject": "false"}},
		Spec: corev1.PodSpec{
			ServiceAccountName:           account,
			AutomountServiceAccountToken: new(true),
			PriorityClassName:            "gardener-system-critical",
			SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), RunAsUser: new(proxyUserID),
				RunAsGroup: new(proxyUserID), FSGroup: new(proxyUserID)},
			Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
				PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
					Weight: 100,
					PodAffinityTerm: corev1.PodAffinityTerm{LabelSelector: object.Selector(selector),
						TopologyKey: corev1.LabelHostname},
				}},
			}},
			Containers: []corev1.Container{container},
		},
	}
	object.Mount(&template.Spec, "istio-token", "/var/run/secrets/tokens",
		corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
			Sources: []corev1.VolumeProjection{{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{
				Path: "istio-token", Audience: "istio-ca", ExpirationSeconds: new(int64(43200)),
			}}},
		}})
	return template
}

func podField(path string) *corev1.ObjectFieldSelector {
	return &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: path}
}

func fromPod(name, path string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: podField(path)}}
}

// environment adds what every Istio process needs to know about itself.
func environment(own ...corev1.EnvVar) []corev1.EnvVar {
	return append(own,
		corev1.EnvVar{Name: "PILOT_CERT_PROVIDER", Value: "istiod"},
		fromPod("POD_NAME", "metadata.name"),
		fromPod("POD_NAMESPACE", "metadata.namespace"),
		fromPod("SERVICE_ACCOUNT", "spec.serviceAccountName"),
	)
}

func oneAvailable(metadata metav1.ObjectMeta) *object.Object {
	return object.From(&policyv1.PodDisruptionBudget{
		ObjectMeta: metadata,
		Spec: policyv1.PodDisruptionBudgetSpec{Selector: object.Selector(metadata.Labels),
			MinAvailable: new(intstr.FromInt32(1))},
	})
}
