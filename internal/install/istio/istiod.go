package istio

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"example.com/garden-admission/internal/install/netpol"
	"example.com/garden-admission/internal/install/object"
)

const (
	istiod         = "istiod"
	webhookPort    = 10250
	monitoringPort = 15014
)

var istioGroups = []string{"networking.istio.io", "security.istio.io", "telemetry.istio.io", "extensions.istio.io"}

func istiodLabels() object.Labels { return object.Labels{"app": istiod, "istio": "pilot"} }

// controlPlane puts istiod and what it needs ahead of the objects that its webhook has to admit.
func (m Mesh) controlPlane() []*object.Object {
	metadata := object.Meta(SystemNamespace, istiod, istiodLabels())
	defaults := object.Meta(SystemNamespace, "default", istiodLabels())
	config := map[string]string{"mesh": m.config()}
	return slices.Concat(
		[]*object.Object{object.From(namespace(SystemNamespace, m.Zones))},
		istiodRights(object.Account(metadata)),
		m.istiodPolicies(),
		[]*object.Object{
			object.From(&corev1.ConfigMap{ObjectMeta: object.Meta(SystemNamespace, "istio", istiodLabels()), Data: config}),
			m.istiodDeployment(object.Digest(config)),
			object.From(object.Service(metadata, istiodLabels(),
				object.ServicePort("https-sds", sdsPort, sdsPort),
				object.ServicePort("https-webhook", 443, webhookPort),
				object.ServicePort("metrics", monitoringPort, monitoringPort),
			)),
			oneAvailable(metadata),
			object.VPA(metadata, istiod, "Auto",
				object.Fields{"containerName": "discovery", "minAllowed": object.Resources("100m", "128Mi")}),
			validatingWebhook(),
			object.Custom("security.istio.io/v1", "PeerAuthentication", defaults,
				object.Fields{"mtls": object.Fields{"mode": "STRICT"}}),
			object.Custom(NetworkingAPI, "DestinationRule", defaults, object.Fields{
				"host": "*", "exportTo": []string{"*"},
				"trafficPolicy": object.Fields{"tls": object.Fields{"mode": "ISTIO_MUTUAL"}},
			}),
			object.Custom(NetworkingAPI, "Sidecar", defaults, object.Fields{
				"egress":                []object.Fields{{"hosts": []string{"*/*"}}},
				"outboundTrafficPolicy": object.Fields{"mode": "REGISTRY_ONLY"},
			}),
		},
	)
}

func (m Mesh) config() string {
	nowhere := []string{"-"}
	config := object.Fields{
		"trustDomain":                    trustDomain,
		"ingressControllerMode":          "OFF",
		"outboundTrafficPolicy":          object.Fields{"mode": "REGISTRY_ONLY"},
		"defaultServiceExportTo":         nowhere,
		"defaultVirtualServiceExportTo":  nowhere,
		"defaultDestinationRuleExportTo": nowhere,
	}
	if m.AccessLog {
		config["accessLogFile"] = "/dev/stdout"
	}
	return object.YAML(config)
}

func (m Mesh) istiodDeployment(meshChecksum string) *object.Object {
	deployment := workload(object.Meta(SystemNamespace, istiod, istiodLabels()), corev1.Container{
		Name:  "discovery",
		Image: m.IstiodImage,
		Args: []string{
			"discovery", "--monitoringAddr=:15014", "--httpsAddr=:10250", "--grpcAddr=", "--domain=" + trustDomain,
			"--keepaliveMaxServerConnectionAge=30m",
		},
		Env: environment(corev1.EnvVar{Name: "REVISION", Value: "default"},
			corev1.EnvVar{Name: "CLUSTER_ID", Value: "Kubernetes"}),
		ReadinessProbe: &corev1.Probe{ProbeHandler: object.HTTPGet(corev1.URISchemeHTTP, 8080, "/ready")},
		Resources:      corev1.ResourceRequirements{Requests: object.Resources("250m", "256Mi")},
	})
	deployment.Spec.Replicas, deployment.Spec.Strategy = new(int32(2)), object.RollingUpdate("100%", "25%")
	template := &deployment.Spec.Template
	template.Labels = object.Merge(template.Labels, object.Allowed("to-dns", "to-seed-apiserver"))
	template.Annotations["checksum/istio-config"] = meshChecksum
	object.Mount(&template.Spec, "local-certs", "/var/run/secrets/istio-dns",
		corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory}})
	object.Mount(&template.Spec, "cacerts", "/etc/cacerts",
		corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "cacerts", Optional: new(true)}})
	return object.From(deployment)
}

func istiodRights(account object.Account) []*object.Object {
	const read = object.Read
	var rules []rbacv1.PolicyRule
	for _, group := range slices.Concat(istioGroups, []string{"gateway.networking.k8s.io"}) {
		rules = append(rules, object.Rule(group, "*", read))
	}
	return []*object.Object{
		account.ServiceAccount(),
		account.ClusterRole(istiod, append(rules,
			object.Rule("apiextensions.k8s.io", "customresourcedefinitions", read),
			object.Rule("", "pods nodes services namespaces endpoints secrets", read),
			object.Rule("discovery.k8s.io", "endpointslices", read),
			object.Rule("networking.k8s.io", "ingresses ingressclasses", read),
			object.Rule("admissionregistration.k8s.io", "validatingwebhookconfigurations", read+" update"),
			object.Rule("admissionregistration.k8s.io", "mutatingwebhookconfigurations", read+" update patch"),
			object.Rule("", "configmaps", read+" create update"),
			object.Rule("networking.istio.io", "workloadentries workloadentries/status", "*"),
			object.Rule("authentication.k8s.io", "tokenreviews", "create"),
			object.Rule("authorization.k8s.io", "subjectaccessreviews", "create"),
		)...),
		account.ClusterRoleBinding(istiod, istiod),
		account.Role(istiod,
			object.Rule("", "secrets", read+" create update delete"),
			object.Rule("", "configmaps", "delete"),
			object.Rule("coordination.k8s.io", "leases", "get create update patch"),
			object.Rule("networking.istio.io", "gateways", "create"),
		),
		account.RoleBinding(istiod, istiod),
	}
}

func (m Mesh) istiodPolicies() []*object.Object {
	pods := object.Labels{"app": istiod}
	return []*object.Object{
		netpol.Egress(SystemNamespace, "allow-to-dns", pods, netpol.ToDNS(m.DNS)),
		netpol.AllowTo(SystemNamespace, "seed-apiserver", m.APIServer...),
		netpol.Ingress(SystemNamespace, "allow-from-istio-ingress", pods,
			netpol.Pods(netpol.AnyNamespace, netpol.GatewayPods)),
		netpol.Ingress(SystemNamespace, "allow-from-aggregate-prometheus", pods, netpol.Prometheus("aggregate-prometheus"),
			monitoringPort),
		netpol.Ingress(SystemNamespace, "allow-from-shoot-vpn", pods,
			netpol.Pods(netpol.SystemNamespace, object.Labels{"app": "vpn-shoot"})),
		netpol.Ingress(SystemNamespace, "allow-to-istiod-webhook-server-port", pods, netpol.Block("0.0.0.0/0"), webhookPort),
		netpol.DenyAll(SystemNamespace, nil),
	}
}

func validatingWebhook() *object.Object {
	return object.From(&admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: object.Meta("", istiod, object.Merge(istiodLabels(), object.Labels{"istio.io/rev": "default"})),
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "rev.validation.istio.io",
			ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: SystemNamespace,
				Name: istiod, Path: new("/validate")}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: istioGroups, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
			FailurePolicy:           new(admissionv1.Ignore),
			SideEffects:             new(admissionv1.SideEffectClassNone),
			AdmissionReviewVersions: []string{"v1"},
		}},
	})
}

// PreserveFailurePolicy keeps the policy that istiod sets once it serves the webhook. The caBundle, which it also
// sets, needs no such care: the installer never sets one.
func PreserveFailurePolicy(live, wanted *object.Object) {
	if wanted.GetKind() != "ValidatingWebhookConfiguration" {
		return
	}
	own := wanted.Object["webhooks"].([]any)[0].(object.Fields)
	webhooks, _ := live.Object["webhooks"].([]any)
	for _, entry := range webhooks {
		if webhook, _ := entry.(object.Fields); webhook["name"] == own["name"] {
			own["failurePolicy"] = webhook["failurePolicy"]
		}
	}
}

// MadeByIstiod recognises istiod's self-signed CA, its copies of the root certificate, and its leader elections. The
// Secret cacerts is the operator's.
func MadeByIstiod(o *object.Object) bool {
	_, isElection := o.GetAnnotations()["control-plane.alpha.kubernetes.io/leader"]
	return o.GetKind() == "ConfigMap" && isElection && strings.HasPrefix(o.GetName(), "istio-") || slices.Contains(
		[]string{"Secret istio-ca-secret", "ConfigMap istio-ca-root-cert", "ConfigMap istio-ca-crl"},
		o.GetKind()+" "+o.GetName())
}
