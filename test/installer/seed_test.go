package installer_test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"example.com/garden-admission/internal/install/object"
)

// A cluster is one seed at a time.
var seedLock sync.Mutex

const (
	seedFile = `apiVersion: garden-installer/v1alpha1
kind: Seed
namespace: seed
networks: {pods: 100.96.0.0/11, services: 100.64.0.0/13}
`
	seedWithoutIstio = seedFile + "switches: {managedIstio: false}\n"

	gatewayService = "Service istio-ingress/istio-ingressgateway"
	vpnAuthServer  = "Deployment seed/reversed-vpn-auth-server"
)

func newSeed(t *testing.T) *operator {
	t.Parallel()
	seedLock.Lock()
	t.Cleanup(seedLock.Unlock)
	o := newOperator(t, map[string]cluster{"kubeconfig": runtimeCluster})
	runtimeCluster.create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: shoot}}")
	t.Cleanup(func() {
		o.refuse("", 0, "")
		o.freeze(false)
		o.run(0, seedFile, "destroy", "--yes")
		equal(t, "objects left after a destroy", runtimeCluster.members(t, "seed/"), []string(nil))
	})
	return o
}

func named(name string) func(*object.Object) bool {
	return func(o *object.Object) bool { return o.GetName() == name }
}

// rendered names the members of sets in the output of render.
func rendered(t *testing.T, o *operator, file string) []string {
	withoutCluster := &operator{t: t, folder: o.folder}
	var names []string
	for _, document := range strings.Split(withoutCluster.run(0, file, "render"), "---\n")[1:] {
		if parsed := parse(t, document); parsed.GetAnnotations()["garden-installer/set"] != "" {
			names = append(names, object.RefOf(parsed).String())
		}
	}
	slices.Sort(names)
	return names
}

func TestSeedLifecycle(t *testing.T) {
	o := newSeed(t)
	file := example(t, "seed.yaml", "seed")
	runtimeCluster.create(t, `{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4,
  metadata: {namespace: default, name: kubernetes, labels: {kubernetes.io/service-name: kubernetes}},
  endpoints: [{addresses: [192.0.2.20]}, {addresses: [192.0.2.3]}], ports: [{name: https, port: 6443}]}`)

	contains(t, o.run(1, file, "diff"), "+++ seed: "+gatewayService)
	o.wroteNothing()
	contains(t, o.run(0, file, "apply"), "created "+gatewayService, "istio: healthy", "dependency-watchdog-probe: healthy")
	o.wroteInOrder("/priorityclasses/", "/deployments/reserve-excess-capacity", "/deployments/kube-state-metrics")
	equal(t, "objects", runtimeCluster.members(t, "seed/"), rendered(t, o, file))
	equal(t, "gateways", len(runtimeCluster.names(t, "Deployment", named("istio-ingressgateway"))), 12)
	equal(t, "role of kube-system", runtimeCluster.field(t, "Namespace kube-system", "metadata", "labels", "role"),
		"kube-system")
	equal(t, "role of the namespace", runtimeCluster.field(t, "Namespace seed", "metadata", "labels", "role"), "garden")
	for _, namespace := range []string{"seed", "istio-system"} {
		policy := get[networkingv1.NetworkPolicy](t, runtimeCluster, "NetworkPolicy "+namespace+"/allow-to-seed-apiserver")
		equal(t, "egress to the API server", object.YAML(policy.Spec.Egress),
			"- ports:\n  - port: 6443\n    protocol: TCP\n  to:\n  - ipBlock:\n      cidr: 192.0.2.3/32\n  - ipBlock:\n      "+
				"cidr: 192.0.2.20/32\n")
	}

	// istiod and the autoscaler do their part, which a second apply must not undo.
	const webhooks, gateway = "ValidatingWebhookConfiguration istiod", "Deployment istio-ingress/istio-ingressgateway"
	webhook := get[admissionv1.ValidatingWebhookConfiguration](t, runtimeCluster, webhooks).Webhooks[0]
	equal(t, "first failure policy", *webhook.FailurePolicy, admissionv1.Ignore)
	webhook.FailurePolicy, webhook.ClientConfig.CABundle = new(admissionv1.Fail),
		[]byte(newAuthority(t, "istiod").certificate)
	must(t, runtimeCluster.patch(webhooks, object.YAML(object.Fields{"webhooks": []any{webhook}})))
	must(t, runtimeCluster.patch(gateway, "spec: {replicas: 7}"))
	o.run(0, file, "apply")
	o.wroteNothing()

	must(t, runtimeCluster.patch(webhooks, "metadata: {labels: {istio.io/rev: drifted}}"))
	runtimeCluster.delete(t, gatewayService)
	changed := strings.Replace(file, "Policy: Local", "Policy: Cluster", 1) + "images: [{name: istio-proxy, tag: 1.29.7}]"
	contains(t, o.run(0, changed, "apply"), "updated "+webhooks, "created "+gatewayService, "updated "+gateway,
		"updated Service istio-ingress--eu-central-1a/")
	equal(t, "webhook", get[admissionv1.ValidatingWebhookConfiguration](t, runtimeCluster, webhooks).Webhooks[0], webhook)
	equal(t, "replicas", runtimeCluster.field(t, gateway, "spec", "replicas"), int64(7))

	o.run(0, file, "destroy", "--yes")
	deleted := o.written("DELETE")
	first := slices.IndexFunc(deleted, func(write string) bool { return strings.Contains(write, "/priorityclasses/") })
	equal(t, "deletions from the first priority class on: eleven classes and their inventory", len(deleted)-first, 12)
	runtimeCluster.expect(t, false, "Namespace istio-system", "Namespace istio-ingress",
		"ConfigMap seed/garden-installer-istio")
	runtimeCluster.expect(t, true, "Namespace seed")
}

func shootGateway(name, selector string) string {
	return `{apiVersion: networking.istio.io/v1, kind: Gateway, metadata: {namespace: shoot, name: ` + name + `},
  spec: {selector: ` + selector + `,
  servers: [{hosts: [api.example.com], port: {name: tls, number: 443, protocol: TCP}}]}}`
}

func TestRemovedZonesAndHandlers(t *testing.T) {
	o := newSeed(t)
	o.run(0, seedFile+"zones: [a, b, c]\nexposureClassHandlers: [{name: h}]", "apply", "--wait=false")
	runtimeCluster.create(t, shootGateway("kube-apiserver", "{istio: ingressgateway--zone--c}"))
	runtimeCluster.create(t, shootGateway("vpn-seed-server", "{handler.exposureclass.gardener.cloud/name: h}"))
	runtimeCluster.create(t,
		shootGateway("unrelated", "{istio: ingressgateway--zone--c, handler.exposureclass.gardener.cloud/name: h}"))
	before, smaller := runtimeCluster.members(t, "seed/"), seedFile+"zones: [a, b]"

	o.refuse("GET /apis/networking.istio.io/v1/gateways$", http.StatusInternalServerError, "no answer")
	contains(t, o.run(2, smaller, "apply"), "listing gateways.networking.istio.io")
	o.refuse("", 0, "")
	contains(t, o.run(0, smaller, "apply", "--wait=false"),
		"namespace istio-ingress--c stays while Gateway shoot/kube-apiserver")
	equal(t, "objects while shoots use them", runtimeCluster.members(t, "seed/"), before)

	runtimeCluster.delete(t, "Gateway shoot/kube-apiserver")
	o.run(0, smaller, "apply", "--wait=false", "--yes")
	runtimeCluster.expect(t, false, "Namespace istio-ingress--c", "Service istio-ingress--c/istio-ingressgateway")
	runtimeCluster.expect(t, true, "Namespace istio-ingress-handler-h--c",
		"Service istio-ingress-handler-h/istio-ingressgateway")

	runtimeCluster.delete(t, "Gateway shoot/vpn-seed-server")
	o.run(0, smaller, "apply", "--wait=false", "--yes")
	equal(t, "objects at the end", runtimeCluster.members(t, "seed/"), rendered(t, o, smaller))
}

func TestSNISwitch(t *testing.T) {
	o := newSeed(t)
	proxyProtocol := []string{"EnvoyFilter istio-ingress/proxy-protocol", "Gateway istio-ingress/proxy-protocol",
		"VirtualService istio-ingress/proxy-protocol-blackhole"}
	expect := func(file string, ports, withProxyProtocol bool) {
		t.Helper()
		o.run(0, file, "apply", "--yes")
		runtimeCluster.expect(t, withProxyProtocol, proxyProtocol...)
		runtimeCluster.expect(t, ports, gatewayService, "EnvoyFilter istio-ingress/istio-ingressgateway")
		peers := get[networkingv1.NetworkPolicy](t, runtimeCluster,
			"NetworkPolicy seed/allow-to-all-shoot-apiservers").Spec.Egress[0].To
		equal(t, "shoots are reached through the gateways", len(peers) == 2, ports)
		if ports {
			equal(t, "ports", len(runtimeCluster.field(t, gatewayService, "spec", "ports").([]any)), 3)
		}
	}
	off := seedFile + "switches: {apiServerSNI: false}"
	expect(seedFile, true, true)
	runtimeCluster.create(
		t, "{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {namespace: shoot, name: kube-apiserver}, "+
			"spec: {hosts: [api]}}")
	expect(off, true, false)
	runtimeCluster.delete(t, "VirtualService shoot/kube-apiserver")
	for _, code := range []int{http.StatusForbidden, http.StatusNotFound} {
		o.refuse("GET /apis/networking.istio.io/v1/virtualservices$", code, "no")
		contains(t, o.run(2, off, "apply"), "listing virtualservices")
		o.wroteNothing()
	}
	o.refuse("", 0, "")
	expect(off, false, false)
}

func TestVPNAuthServerFollowsManagedIstio(t *testing.T) {
	o := newSeed(t)
	order := []string{"/deployments/reversed-vpn", "/destinationrules/reversed-vpn", "/services/reversed-vpn",
		"/virtualservices/reversed-vpn", "-auth-server-vpa", "-auth-server-pdb"}
	o.run(0, seedFile, "apply")
	o.wroteInOrder(order...)

	off := seedWithoutIstio + "images: [{name: ext-authz-server, tag: other}]"
	runtimeCluster.create(
		t, `{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: shoot, name: vpn, labels: {app: vpn-seed-server}},
  spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`)
	contains(t, o.run(0, off, "apply"), "reversed-vpn-auth-server: left as it is", "istio: left as it is")
	o.wroteNothing()

	runtimeCluster.delete(t, "Deployment shoot/vpn")
	for _, code := range []int{http.StatusInternalServerError, http.StatusNotFound} {
		o.refuse("GET /apis/apps/v1/deployments$", code, "no answer")
		contains(t, o.run(2, off, "apply"), "listing deployments.apps")
		o.wroteNothing()
	}
	o.refuse("", 0, "")
	o.run(0, off, "apply", "--yes")
	o.wroteInOrder(order...)
	equal(t, "the server's objects", runtimeCluster.members(t, "seed/reversed-vpn-auth-server"), []string(nil))
	runtimeCluster.expect(t, true, gatewayService, "Deployment istio-system/istiod")
}

func TestSwitchesAndWaiting(t *testing.T) {
	o := newSeed(t)
	o.freeze(true)
	output := o.run(2, seedFile, "apply", "--timeout=1ms")
	contains(t, output, "system: healthy",
		"kube-state-metrics is not healthy after 1ms:\n  Deployment seed/kube-state-metrics: generation 1 is not observed")
	for _, name := range []string{"seed/kube-state-metrics", "istio-system/istiod", "istio-ingress/istio-ingressgateway",
		"seed/dependency-watchdog-endpoint"} {
		must(t, runtimeCluster.rollOut("Deployment "+name))
	}
	// Neither the excess capacity nor the VPN authorization server is awaited.
	runtimeCluster.expect(t, true, vpnAuthServer, "Deployment seed/reserve-excess-capacity")
	o.run(0, seedFile+"switches: {watchdogProbe: false}", "apply", "--yes", "--timeout=1ms")
	equal(t, "objects of the probe", runtimeCluster.members(t, "seed/dependency-watchdog-probe"), []string(nil))
	equal(t, "objects of the other watchdog", len(runtimeCluster.members(t, "seed/dependency-watchdog-endpoint")), 9)

	o.run(0, seedFile+"switches: {watchdogEndpoint: false, excessCapacity: false}", "apply", "--yes", "--wait=false")
	runtimeCluster.expect(t, false, "Deployment seed/dependency-watchdog-endpoint",
		"Deployment seed/reserve-excess-capacity")
	runtimeCluster.expect(t, true, "Deployment seed/dependency-watchdog-probe",
		"PriorityClass gardener-reserve-excess-capacity")
	contains(t, o.run(2, seedFile, "destroy", "--yes", "--timeout=1ms"),
		"Namespace istio-ingress: still exists, with finalizers kubernetes")
}

func TestSeedWithoutCRDs(t *testing.T) {
	t.Parallel()
	o := newOperator(t, map[string]cluster{"kubeconfig": virtualCluster})
	contains(t, o.run(2, seedFile, "apply"),
		"lacks these CRDs: destinationrules.networking.istio.io, envoyfilters.networking.istio.io")
	o.wroteNothing()

	output := o.run(0, seedFile+"switches: {managedIstio: false, apiServerSNI: false}", "apply")
	contains(t, output, "VerticalPodAutoscalers are skipped", "Service default/kubernetes has no endpoints",
		"kube-state-metrics: healthy")
	equal(t, "rules without endpoints", virtualCluster.field(t, "NetworkPolicy seed/allow-to-seed-apiserver", "spec",
		"egress"), nil)
	o.run(0, seedFile, "destroy", "--yes")
	equal(t, "objects after a destroy", virtualCluster.members(t, "seed/"), []string(nil))
}
