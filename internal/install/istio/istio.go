// Package istio builds Istio's control plane, a seed's ingress gateways and the reversed-VPN authorization server.
package istio

import (
	"net/netip"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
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
	// SNIActive opens the gateways' ports, and stays on while shoots use them. ProxyProtocol is the SNI switch itself.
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

// workload is what istiod and the gateways have in common. Each has a ServiceAccount of its name.
func workload(metadata metav1.ObjectMeta, container corev1.Container) *appsv1.Deployment {
	selector := metadata.Labels
	container.SecurityContext = &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		ReadOnlyRootFilesystem:   new(true),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
	}
	sameNode := corev1.PodAffinityTerm{LabelSelector: object.Selector(selector), TopologyKey: corev1.LabelHostname}
	pod := corev1.PodSpec{
		ServiceAccountName:           metadata.Name,
		AutomountServiceAccountToken: new(true),
		PriorityClassName:            "gardener-system-critical",
		SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), RunAsUser: new(proxyUserID),
			RunAsGroup: new(proxyUserID), FSGroup: new(proxyUserID)},
		Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
				{Weight: 100, PodAffinityTerm: sameNode},
			},
		}},
		Containers: []corev1.Container{container},
	}
	object.Mount(&pod, "istio-token", "/var/run/secrets/tokens",
		corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
			Sources: []corev1.VolumeProjection{{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{
				Path: "istio-token", Audience: "istio-ca", ExpirationSeconds: new(int64(43200)),
			}}},
		}})
	deployment := object.Deployment(metadata, selector, selector, pod)
	deployment.Spec.RevisionHistoryLimit = new(int32(1))
	deployment.Spec.Template.Annotations = object.Labels{"sidecar.istio.io/inject": "false"}
	return deployment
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
