package istio

import (
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/netpol"
	"example.com/garden-admission/internal/install/object"
)

// Names that gateways are found by.
const (
	GatewayName  = "istio-ingressgateway"
	IstioLabel   = "istio"
	RoleLabel    = "gardener.cloud/role"
	HandlerLabel = "handler.exposureclass.gardener.cloud/name"
)

const (
	proxyPort  = 8443
	tunnelPort = 8132
)

// Gateway is one ingress gateway, in a namespace of its own.
type Gateway struct {
	Namespace string
	Labels    object.Labels
	// Handler is empty for a default gateway, and Zone for one that spans all zones.
	Handler, Zone            string
	Annotations              object.Labels
	TrafficPolicy            corev1.ServiceExternalTrafficPolicy
	ExternalIP               string
	MinReplicas, MaxReplicas int32
}

func (g Gateway) named(name string) metav1.ObjectMeta {
	return object.Meta(g.Namespace, name, g.Labels)
}

func (m Mesh) ports() []corev1.ServicePort {
	if !m.SNIActive {
		return nil
	}
	return []corev1.ServicePort{
		object.ServicePort("proxy", proxyPort, proxyPort),
		object.ServicePort("tcp", 443, 9443),
		object.ServicePort("tls-tunnel", tunnelPort, tunnelPort),
	}
}

func (m Mesh) gateway(g Gateway) []*object.Object {
	const role = GatewayName + "-sds"
	metadata := g.named(GatewayName)
	account := object.Account(metadata)
	objects := []*object.Object{
		m.gatewayNamespace(g),
		account.ServiceAccount(),
		account.Role(role, object.Rule("", "secrets", object.Read)),
		account.RoleBinding(role, role),
		m.gatewayDeployment(g),
		oneAvailable(metadata),
		object.From(&autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metadata,
			Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment",
					Name: GatewayName},
				MinReplicas: &g.MinReplicas,
				MaxReplicas: g.MaxReplicas,
				Metrics: []autoscalingv2.MetricSpec{{Type: autoscalingv2.ResourceMetricSourceType,
					Resource: &autoscalingv2.ResourceMetricSource{
						Name:   corev1.ResourceCPU,
						Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))},
					}}},
			}}),
	}
	// A Service without ports is invalid.
	if !m.SNIActive {
		return objects
	}
	metadata.Annotations = object.Merge(object.Labels{
		"service.alpha.kubernetes.io/aws-load-balancer-type": "nlb",
		"service.beta.kubernetes.io/aws-load-balancer-type":  "nlb",
	}, g.Annotations)
	return append(objects, object.From(&corev1.Service{ObjectMeta: metadata, Spec: corev1.ServiceSpec{
		Type: corev1.ServiceTypeLoadBalancer, Selector: g.Labels, Ports: m.ports(), ExternalTrafficPolicy: g.TrafficPolicy,
		LoadBalancerIP: g.ExternalIP,
	}}))
}

func (m Mesh) gatewayNamespace(g Gateway) *object.Object {
	zones := m.Zones
	if g.Zone != "" {
		zones = []string{g.Zone}
	}
	n := namespace(g.Namespace, zones)
	for _, key := range []string{IstioLabel, HandlerLabel} {
		if value, present := g.Labels[key]; present {
			n.Labels[key] = value
		}
	}
	n.Labels[RoleLabel] = "istio-ingress"
	if g.Handler != "" {
		n.Labels[RoleLabel] = g.Labels[RoleLabel]
	}
	if len(zones) == 1 {
		n.Annotations[object.HighAvailability+"zone-pinning"] = "true"
	}
	return object.From(n)
}

// gatewayDeployment leaves the replicas to the HorizontalPodAutoscaler.
func (m Mesh) gatewayDeployment(g Gateway) *object.Object {
	container := corev1.Container{
		Name:  "istio-proxy",
		Image: m.ProxyImage,
		Args: []string{"proxy", "router", "--domain=" + g.Namespace + ".svc." + trustDomain, "--proxyLogLevel=warning",
			"--proxyComponentLogLevel=misc:error"},
		Env: environment(
			corev1.EnvVar{Name: "CA_ADDR", Value: "istiod.istio-system.svc:15012"},
			corev1.EnvVar{Name: "TRUST_DOMAIN", Value: trustDomain},
			corev1.EnvVar{Name: "ISTIO_META_MESH_ID", Value: trustDomain},
			corev1.EnvVar{Name: "ISTIO_META_CLUSTER_ID", Value: "Kubernetes"},
			corev1.EnvVar{Name: "ISTIO_META_WORKLOAD_NAME", Value: GatewayName},
			corev1.EnvVar{Name: "ISTIO_META_UNPRIVILEGED_POD", Value: "true"},
			fromPod("NODE_NAME", "spec.nodeName"),
			fromPod("INSTANCE_IP", "status.podIP"),
			fromPod("HOST_IP", "status.hostIP"),
		),
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:        object.HTTPGet(corev1.URISchemeHTTP, 15021, "/healthz/ready"),
			InitialDelaySeconds: 1, PeriodSeconds: 2, TimeoutSeconds: 1, FailureThreshold: 30,
		},
		Resources: corev1.ResourceRequirements{Requests: object.Resources("1000m", "2Gi"),
			Limits: object.Resources("", "8Gi")},
	}
	for _, port := range m.ports() {
		container.Ports = append(container.Ports, object.ContainerPort("", port.TargetPort.IntVal))
	}
	deployment := workload(g.named(GatewayName), container)
	deployment.Spec.Replicas, deployment.Spec.Strategy = nil, object.RollingUpdate("1", "0")
	pod, scratch := &deployment.Spec.Template.Spec, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}
	pod.SecurityContext.Sysctls = []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "0"}}
	if g.Zone != "" {
		pod.Affinity.NodeAffinity = inZone(g.Zone)
	}
	object.Mount(pod, "istio-envoy", "/etc/istio/proxy", scratch)
	object.Mount(pod, "istio-data", "/var/lib/istio/data", scratch)
	for _, name := range []string{"workload-spiffe-uds", "credential-uds", "workload-spiffe-credentials"} {
		object.Mount(pod, name, "/var/run/secrets/"+name, scratch)
	}
	object.Mount(pod, "istio-ca-root-cert", "/var/run/secrets/istio", object.ConfigMapVolume("istio-ca-root-cert"))
	object.Mount(pod, "pod-info", "/etc/istio/pod",
		corev1.VolumeSource{DownwardAPI: &corev1.DownwardAPIVolumeSource{Items: []corev1.DownwardAPIVolumeFile{
			{Path: "labels", FieldRef: podField("metadata.labels")},
			{Path: "annotations", FieldRef: podField("metadata.annotations")},
		}}})
	return object.From(deployment)
}

func inZone(zone string) *corev1.NodeAffinity {
	return &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: []string{zone}},
		}}},
	}}
}

func (m Mesh) gatewayPolicies(g Gateway) []*object.Object {
	allow := func(target string, rule netpol.Rule) *object.Object {
		return netpol.Egress(g.Namespace, "allow-to-"+target, netpol.GatewayPods, rule)
	}
	vpnServers := object.Labels{"app": "vpn-seed-server", RoleLabel: "controlplane"}
	return []*object.Object{
		allow("dns", netpol.ToDNS(m.DNS)),
		allow(istiod, netpol.To(netpol.Pods(object.Labels{corev1.LabelMetadataName: SystemNamespace}, istiodLabels()),
			sdsPort)),
		allow(VPNAuthName, netpol.To(netpol.Pods(netpol.GardenNamespace, vpnAuthLabels()), vpnAuthPort)),
		allow("shoot-apiserver", netpol.To(netpol.Pods(netpol.AnyNamespace, netpol.ShootAPIServers), 443)),
		allow("shoot-vpn-seed-server", netpol.To(netpol.Pods(netpol.AnyNamespace, vpnServers), 1194)),
		netpol.Egress(g.Namespace, "deny-all-egress", nil),
	}
}
