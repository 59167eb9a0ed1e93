package release_test

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/certs"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

const (
	validating = "ValidatingWebhookConfiguration/" + name
	mutating   = "MutatingWebhookConfiguration/" + name
	limits     = `
config:
  server:
    resourceAdmissionConfiguration:
      limits:
        - {apiGroups: [core.gardener.cloud], apiVersions: ["*"], resources: [cloudprofiles], count: 2000000}
        - {apiGroups: ["*", ""], apiVersions: ["*"], resources: ["*"], size: 100Ki}
`
)

func render(t *testing.T, values string) objects {
	t.Helper()
	return parse(t, run(t, helm(t), "template", "admission", chart, "--namespace=here", "--values",
		writeTemporary(t, values)))
}

func someCA(t *testing.T) certs.Pair {
	pair, err := certs.Issue(time.Now().Add(time.Hour), "127.0.0.1", name+".garden")
	rig.Must(t, err)
	return pair
}

func quoted(text []byte) string {
	result, _ := json.Marshal(string(text)) // a string always encodes
	return string(result)
}

func TestChartRegistersWhatManifestsPrints(t *testing.T) {
	for what, c := range map[string]struct{ values, flag, host string }{
		"by default":  {"", "--service", name + ".here.svc"},
		"with limits": {limits, "--service", name + ".here.svc"},
		"at a URL": {"webhooks: {url: 'https://admission.example:8443/'}", "--url=https://admission.example:8443/",
			"admission.example"},
		"at an IP": {"webhooks: {url: 'https://[::1]:8443'}", "--url=https://[::1]:8443", "::1"},
	} {
		t.Run(what, func(t *testing.T) {
			rendered := render(t, c.values)
			secret := typed[corev1.Secret](t, rendered, "Secret/"+name+"-tls").Data
			configuration := typed[corev1.ConfigMap](t, rendered, "ConfigMap/"+name).Data["config.yaml"]
			printed := parse(t, run(t, rig.Binary(t), "manifests", "webhooks", "--repairable", "--namespace=here", c.flag,
				"--config", writeTemporary(t, configuration), "--ca-bundle", writeTemporary(t, secret["ca.crt"])))
			for _, key := range []string{validating, mutating} {
				if difference := cmp.Diff(printed[key].Object["webhooks"], rendered[key].Object["webhooks"]); difference != "" {
					t.Errorf("config/chart/webhooks.yaml differs from the endpoint table (-table +chart):\n%s", difference)
				}
			}

			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(secret["ca.crt"])
			block, _ := pem.Decode(secret["tls.crt"])
			leaf, err := x509.ParseCertificate(block.Bytes)
			rig.Must(t, err)
			_, err = leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: c.host})
			rig.Must(t, err)
		})
	}
}

func TestChartConfiguresEveryRule(t *testing.T) {
	rules := map[hardening.Rule]hardening.Mode{}
	for _, rule := range hardening.Names() {
		rules[rule] = hardening.Enforce
	}
	text, err := json.Marshal(rules)
	rig.Must(t, err)
	file := typed[corev1.ConfigMap](t, render(t, limits+"  hardening: {rules: "+string(text)+"}"),
		"ConfigMap/"+name).Data["config.yaml"]
	cfg, warnings, err := config.Parse([]byte(file), config.Overrides{})
	rig.Must(t, err)
	if len(warnings) > 0 || !maps.Equal(cfg.Hardening.Rules, rules) ||
		*cfg.Server.ResourceAdmission.Limits[0].Count != 2000000 {
		t.Errorf("the server reads this with the warnings %q:\n%s", warnings, file)
	}
}

func grants(rules []rbacv1.PolicyRule) map[string]bool {
	granted := map[string]bool{}
	for _, rule := range rules {
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				for _, verb := range rule.Verbs {
					granted[verb+" "+(&gardener.Resource{Group: group, Plural: resource}).String()] = true
				}
			}
		}
	}
	return granted
}

func TestChartGrantsOnlyWhatTheServerReads(t *testing.T) {
	want := map[string]bool{"get workloadidentities.security.gardener.cloud": true, "list secrets": true,
		"create subjectaccessreviews.authorization.k8s.io": true}
	for _, resource := range gardener.Resources {
		if resource.Readable {
			want["get "+resource.String()] = true
		}
	}
	for _, kind := range append([]*state.Kind{state.SettingsKind}, state.Kinds...) {
		want["list "+kind.String()], want["watch "+kind.String()] = true, true
	}
	check := func(values string) {
		if difference := cmp.Diff(want,
			grants(typed[rbacv1.ClusterRole](t, render(t, values), "ClusterRole/"+name).Rules)); difference != "" {
			t.Errorf("the role (-want +got):\n%s", difference)
		}
	}
	check("")
	want["list cloudprofiles.core.gardener.cloud"] = true
	check(limits + `        - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], count: 5}`)
}

func TestChartSplitsIntoTwoParts(t *testing.T) {
	kinds := func(values string) string { return strings.Join(slices.Sorted(maps.Keys(render(t, values))), " ") }
	for values, want := range map[string]string{
		"garden: {enabled: false}": "ConfigMap/X Deployment/X PodDisruptionBudget/X Secret/X-tls Service/X " +
			"Service/X-metrics ServiceAccount/X",
		"{runtime: {enabled: false}, networkPolicy: {enabled: true}, serviceMonitor: {enabled: true}, webhooks: {url: " +
			"'https://a.example'}, certificates: {caBundle: " +
			quoted(someCA(t).Certificate) +
			"}}": "ClusterRole/X ClusterRoleBinding/X MutatingWebhookConfiguration/X ServiceAccount/X " +
			"ValidatingWebhookConfiguration/X",
	} {
		if got := strings.ReplaceAll(kinds(values), name, "X"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func field(o *unstructured.Unstructured, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value
}

func TestChartObjectsFindEachOther(t *testing.T) {
	all := render(t, `
certificates: {source: cert-manager}
podLabels: {team: "1"}
serviceMonitor: {enabled: true, labels: {prometheus: garden}}
networkPolicy: {enabled: true, webhooksFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]}`)
	deployment := typed[appsv1.Deployment](t, all, "Deployment/"+name).Spec
	pod, policy := deployment.Template, typed[networkingv1.NetworkPolicy](t, all, "NetworkPolicy/"+name).Spec
	webhooks, metrics := typed[corev1.Service](t, all, "Service/"+name),
		typed[corev1.Service](t, all, "Service/"+name+"-metrics")
	for what, selector := range map[string]map[string]string{
		"Service": webhooks.Spec.Selector, "metrics Service": metrics.Spec.Selector,
		"NetworkPolicy": policy.PodSelector.MatchLabels,
		"PodDisruptionBudget": typed[policyv1.PodDisruptionBudget](t, all,
			"PodDisruptionBudget/"+name).Spec.Selector.MatchLabels,
		"spread": pod.Spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels,
	} {
		if len(selector) == 0 || !labels.SelectorFromSet(selector).Matches(labels.Set(pod.Labels)) {
			t.Errorf("the %s selects %v, but the pods have %v", what, selector, pod.Labels)
		}
	}

	cfg, _, err := config.Parse([]byte(typed[corev1.ConfigMap](t, all, "ConfigMap/"+name).Data["config.yaml"]),
		config.Overrides{})
	rig.Must(t, err)
	container, ports := pod.Spec.Containers[0], map[string]int{}
	for _, port := range container.Ports {
		ports[port.Name] = int(port.ContainerPort)
	}
	monitor, certificate := all["ServiceMonitor/"+name], all["Certificate/"+name]
	monitored, _, _ := unstructured.NestedStringMap(monitor.Object, "spec", "selector", "matchLabels")
	scrapes := labels.SelectorFromSet(monitored).Matches
	issuer := all["Issuer/"+field(certificate, "spec", "issuerRef", "name").(string)]
	registration := typed[registrationv1.MutatingWebhookConfiguration](t, all, mutating)
	for what, pair := range map[string][2]any{
		"replicas":            {*deployment.Replicas, int32(2)},
		"the Service's port":  {webhooks.Spec.Ports[0].Port, *registration.Webhooks[0].ClientConfig.Service.Port},
		"its target":          {webhooks.Spec.Ports[0].TargetPort.IntValue(), cfg.Server.Webhooks.Port},
		"the metrics' port":   {int(metrics.Spec.Ports[0].Port), cfg.Server.Metrics.Port},
		"liveness":            {ports[container.LivenessProbe.HTTPGet.Port.StrVal], cfg.Server.HealthProbes.Port},
		"readiness":           {ports[container.ReadinessProbe.HTTPGet.Port.StrVal], cfg.Server.HealthProbes.Port},
		"the guarded port":    {policy.Ingress[0].Ports[0].Port.IntValue(), cfg.Server.Webhooks.Port},
		"its callers":         {policy.Ingress[0].From[0].IPBlock.CIDR, "192.0.2.0/24"},
		"the scraped Service": {scrapes(labels.Set(metrics.Labels)) && !scrapes(labels.Set(webhooks.Labels)), true},
		"the job":             {metrics.Labels[field(monitor, "spec", "jobLabel").(string)], name},
		"the monitor's label": {monitor.GetLabels()["prometheus"], "garden"},
		"the issued Secret":   {field(certificate, "spec", "secretName"), pod.Spec.Volumes[1].Secret.SecretName},
		"the CA's Secret": {field(issuer, "spec", "ca", "secretName"), field(all["Certificate/"+name+"-ca"], "spec",
			"secretName")},
		"the injected bundle": {registration.Annotations["cert-manager.io/inject-ca-from"],
			"here/" + certificate.GetName()},
		"a bundle of Helm's": {len(registration.Webhooks[0].ClientConfig.CABundle), 0},
		"a Secret of Helm's": {all["Secret/"+name+"-tls"] == nil, true},
		"the in-cluster access": {*pod.Spec.AutomountServiceAccountToken && cfg.GardenClientConnection.Kubeconfig == "",
			true},
	} {
		if !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
}

func TestChartRefusesMistakes(t *testing.T) {
	run(t, helm(t), "lint", "--strict", chart)
	pair := someCA(t)
	for values, want := range map[string]string{
		"replicas: 3":     "replicas",
		"replicaCount: 0": "replicaCount",
		"config: {hardening: {rules: {own-object: enforce}}}":   "own-object",
		"config: {server: {webhooks: {port: 1}}}":               "webhooks",
		strings.Replace(limits, "100Ki", "100KB", 1):            "100KB",
		"webhooks: {url: 'http://a.example'}":                   "url",
		"{runtime: {enabled: false}, garden: {enabled: false}}": "nothing to install",
		"runtime: {enabled: false}":                             "certificates.caBundle",
		"certificates: {secretName: mine}":                      "go together",
		"certificates: {issuerRef: {name: mine}}":               "needs certificates.source",
		"certificates: {source: secret, secretName: mine}": "cannot read ca.crt " +
			"from the Secret mine",
		"certificates: {caBundle: ./ca.crt}":                                                      "PEM",
		"certificates: {caBundle: " + quoted(pair.Key) + "}":                                      "private key",
		"podLabels: {app.kubernetes.io/name: other}":                                              "podLabels",
		"{runtime: {enabled: false}, certificates: {caBundle: " + quoted(pair.Certificate) + "}}": "webhooks.url",
	} {
		if _, err := try(helm(t), "template", chart, "--values", writeTemporary(t, values)); err == nil ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("%.70s: got %v, want an error with %q", values, err, want)
		}
	}
}
