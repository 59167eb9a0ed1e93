package apiserver

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

const (
	securePort       = 8443
	nonRootID        = int64(65532)
	kubeconfigFolder = "/var/run/secrets/gardener.cloud/shoot/generic-kubeconfig"

	cipherSuites = "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384," +
		"TLS_AES_128_GCM_SHA256,TLS_AES_256_GCM_SHA384," +
		"TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384," +
		"TLS_CHACHA20_POLY1305_SHA256,TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305"
)

// pod keeps each flag next to the volume that it points into.
type pod struct{ corev1.PodSpec }

func (v *Values) pod(image string, config configuration) corev1.PodSpec {
	p := &pod{corev1.PodSpec{
		PriorityClassName:            priorityClassName,
		AutomountServiceAccountToken: new(false),
		SecurityContext: &corev1.PodSecurityContext{RunAsNonRoot: new(true), RunAsUser: new(nonRootID),
			RunAsGroup: new(nonRootID), FSGroup: new(nonRootID)},
		Containers: []corev1.Container{{
			Name:            name,
			Image:           image,
			Ports:           []corev1.ContainerPort{object.ContainerPort("https", securePort)},
			Resources:       *v.Resources,
			SecurityContext: &corev1.SecurityContext{AllowPrivilegeEscalation: new(false)},
			LivenessProbe:   probe("/livez"),
			ReadinessProbe:  probe("/readyz"),
		}},
	}}
	if v.HighAvailability {
		// Zones are only preferred: requiring them would rule out nodes without that label, and stall in a zone's outage.
		p.spread(corev1.LabelHostname, corev1.DoNotSchedule)
		p.spread(corev1.LabelTopologyZone, corev1.ScheduleAnyway)
	}
	p.flag("cluster-identity", v.ClusterIdentity)
	p.serve(config)
	p.store(v, config)
	p.delegate()
	p.admit(v, config)
	p.audit(v, config)
	p.issueTokens(v)
	p.tune(v)
	return p.PodSpec
}

// spread counts each revision's pods apart, or a rollout could leave the new ones side by side.
func (p *pod) spread(across string, otherwise corev1.UnsatisfiableConstraintAction) {
	p.TopologySpreadConstraints = append(p.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
		TopologyKey: across, MaxSkew: 1, WhenUnsatisfiable: otherwise, LabelSelector: object.Selector(labels()),
		MatchLabelKeys:   []string{appsv1.DefaultDeploymentUniqueLabelKey},
		NodeTaintsPolicy: new(corev1.NodeInclusionPolicyHonor),
	})
}

func probe(path string) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:        object.HTTPGet(corev1.URISchemeHTTPS, securePort, path),
		InitialDelaySeconds: 15, PeriodSeconds: 10, TimeoutSeconds: 15, SuccessThreshold: 1, FailureThreshold: 3,
	}
}

func (p *pod) serve(config configuration) {
	folder := p.mount("server", "/srv/kubernetes/apiserver", privateSecret(config.server.GetName()))
	p.flag("tls-cert-file", folder+corev1.TLSCertKey)
	p.flag("tls-private-key-file", folder+corev1.TLSPrivateKeyKey)
	p.flag("secure-port", securePort)
	p.flag("tls-cipher-suites", cipherSuites)
	p.flag("http2-max-streams-per-connection", 1000)
	p.flag("livez-grace-period", "1m")
	p.flag("profiling", false)
	p.flag("shutdown-delay-duration", "15s")
}

func (v *Values) etcdUsesTLS() bool { return strings.HasPrefix(v.EtcdServers[0], "https:") }

func (p *pod) store(v *Values, config configuration) {
	p.list("etcd-servers", v.EtcdServers)
	if v.etcdUsesTLS() {
		p.flag("etcd-cafile", p.mount("ca-etcd", "/srv/kubernetes/etcd/ca", secret(etcdCAName))+bundleKey)
		folder := p.mount("etcd-client", "/srv/kubernetes/etcd/client", privateSecret(etcdClientName))
		p.flag("etcd-certfile", folder+corev1.TLSCertKey)
		p.flag("etcd-keyfile", folder+corev1.TLSPrivateKeyKey)
	}
	folder := p.mount("etcd-encryption-secret", "/etc/kubernetes/etcd-encryption-secret",
		privateSecret(config.encryption.GetName()))
	p.flag("encryption-provider-config", folder+encryptionConfigKey)
}

func (p *pod) delegate() {
	project := func(secret, key string) corev1.VolumeProjection {
		return corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: secret},
			Items:                []corev1.KeyToPath{{Key: key, Path: key}},
		}}
	}
	folder := p.mount("kubeconfig", kubeconfigFolder, corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{project(kubeconfigName, kubeconfigKey), project(accessSecretName, tokenKey)},
	}})
	for _, flag := range []string{"kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig"} {
		p.flag(flag, folder+kubeconfigKey)
	}
	p.flag("authorization-always-allow-paths", "/healthz")
}

func (p *pod) admit(v *Values, config configuration) {
	p.flag("admission-control-config-file",
		p.mount("admission-config", admissionFolder, object.ConfigMapVolume(config.admission.GetName()))+admissionConfigKey)
	p.mount("admission-kubeconfigs", admissionKubeconfigFolder, secret(config.admissionKubeconfigs.GetName()))
	var enabled []string
	for _, plugin := range v.Admission.Enabled {
		enabled = append(enabled, plugin.Name)
	}
	p.list("enable-admission-plugins", enabled)
	p.list("disable-admission-plugins", v.Admission.Disabled)
}

func (p *pod) audit(v *Values, config configuration) {
	p.flag("audit-policy-file", p.mount("audit-policy-config", "/etc/kubernetes/audit",
		object.ConfigMapVolume(config.auditPolicy.GetName()))+auditPolicyKey)
	if config.auditWebhook != nil {
		folder := p.mount("audit-webhook-kubeconfig", "/etc/kubernetes/webhook/audit", secret(config.auditWebhook.GetName()))
		p.flag("audit-webhook-config-file", folder+auditKubeconfigKey)
	}
	optional(p, "audit-webhook-batch-max-size", v.Audit.Webhook.BatchMaxSize)
	if version := v.Audit.Webhook.Version; version != "" {
		p.flag("audit-webhook-version", version)
	}
}

func (p *pod) issueTokens(v *Values) {
	if v.WorkloadIdentityIssuer == "" {
		return
	}
	source := secret(signingKeyName)
	source.Secret.Items = []corev1.KeyToPath{{Key: signingKeyKey, Path: "key.pem"}}
	p.flag("workload-identity-token-issuer", v.WorkloadIdentityIssuer)
	p.flag("workload-identity-signing-key-file",
		p.mount(name+"-workload-identity", "/etc/gardener-apiserver/workload-identity/signing", source)+"key.pem")
}

func (p *pod) tune(v *Values) {
	p.flag("log-level", v.Logging.Level)
	p.flag("log-format", v.Logging.Format)
	optional(p, "v", v.Logging.Verbosity)
	if level := v.Logging.HTTPAccessVerbosity; level != nil {
		p.flag("vmodule", fmt.Sprintf("httplog=%d", *level))
	}
	p.list("feature-gates", pairs(v.FeatureGates, "="))
	optional(p, "max-requests-inflight", v.MaxRequestsInflight)
	optional(p, "max-mutating-requests-inflight", v.MaxMutatingRequestsInflight)
	p.list("watch-cache-sizes", pairs(v.WatchCacheSizes, "#"))
	optional(p, "goaway-chance", v.GoawayChance)
	if limit := v.ShootAdminKubeconfigMaxExpiration; limit != nil {
		p.flag("shoot-admin-kubeconfig-max-expiration", limit.Duration)
	}
}

// flag doubles each $, since the kubelet expands $(NAME) in arguments.
func (p *pod) flag(name string, value any) {
	p.Containers[0].Args = append(p.Containers[0].Args, "--"+name+"="+strings.ReplaceAll(fmt.Sprint(value), "$", "$$"))
}

func (p *pod) list(name string, items []string) {
	if len(items) > 0 {
		p.flag(name, strings.Join(items, ","))
	}
}

func optional[T any](p *pod, name string, value *T) {
	if value != nil {
		p.flag(name, *value)
	}
}

// mount returns the folder with a trailing slash.
func (p *pod) mount(name, folder string, source corev1.VolumeSource) string {
	object.Mount(&p.PodSpec, name, folder, source)
	return folder + "/"
}

func secret(name string) corev1.VolumeSource {
	return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}
}

func privateSecret(name string) corev1.VolumeSource {
	source := secret(name)
	source.Secret.DefaultMode = new(int32(0o640))
	return source
}

func pairs[V any](entries map[string]*V, separator string) []string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		items = append(items, fmt.Sprintf("%s%s%v", key, separator, *entries[key]))
	}
	return items
}
