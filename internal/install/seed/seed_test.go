package seed

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/object"
)

// objects are what an apply deploys, by their name in messages.
type objects map[string]*object.Object

func build(t *testing.T, file string, f facts) objects {
	t.Helper()
	document, err := input.Parse(strings.NewReader("apiVersion: " + input.APIVersion +
		"\nnetworks: {pods: 10.1.0.0/16, services: 10.2.0.0/16}\n" + file))
	var values Values
	if err == nil {
		err = document.Into(&values, "")
	}
	if err != nil {
		t.Fatal(err)
	}
	all := objects{}
	for _, set := range deployed(values.components(f)) {
		for _, o := range set.Objects {
			all[object.RefOf(o).String()] = o
		}
	}
	return all
}

// field prints maps of text as a label selector.
func (all objects) field(name string, path ...string) string {
	if all[name] == nil {
		return "no " + name
	}
	if text, found, _ := unstructured.NestedStringMap(all[name].Object, path...); found {
		maps.DeleteFunc(text, func(key, value string) bool {
			return value == "nlb" && strings.HasSuffix(key, "/aws-load-balancer-type")
		})
		return labels.Set(text).String()
	}
	value, _, _ := unstructured.NestedFieldNoCopy(all[name].Object, path...)
	return fmt.Sprint(value)
}

func (all objects) count(kind, name string) int {
	return len(slices.DeleteFunc(slices.Collect(maps.Values(all)), func(o *object.Object) bool {
		return o.GetKind() != kind || o.GetName() != name
	}))
}

func gateway(kind, namespace string) string { return kind + " " + namespace + "/istio-ingressgateway" }

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func TestSizesFollowTheZones(t *testing.T) {
	for _, test := range []struct {
		zones            []string
		replicas, excess string
		zonal            int
	}{
		{nil, "2/5", "2", 0},
		{[]string{"a"}, "2/5", "2", 0},
		{[]string{"a", "b"}, "4/8", "2", 2},
		{[]string{"a", "b", "c"}, "6/12", "3", 3},
	} {
		file := "exposureClassHandlers: [{name: h}]\nzones: [" + strings.Join(test.zones, ", ") + "]"
		all := build(t, file, facts{})
		bounds := func(namespace string) string {
			name := gateway("HorizontalPodAutoscaler", namespace)
			return all.field(name, "spec", "minReplicas") + "/" + all.field(name, "spec", "maxReplicas")
		}
		expect(t, file, all.field("Deployment garden/reserve-excess-capacity", "spec", "replicas"), test.excess)
		expect(t, file, all.count("Deployment", "istio-ingressgateway"), 2*(1+test.zonal))
		for _, base := range []string{"istio-ingress", "istio-ingress-handler-h"} {
			expect(t, file, bounds(base), test.replicas)
			for _, zone := range test.zones[:test.zonal] {
				expect(t, file, bounds(base+"--"+zone), "2/5")
			}
		}
	}
}

func TestEveryGatewayGetsProxyProtocol(t *testing.T) {
	all := build(t, "zones: [a, b, c]\nexposureClassHandlers: [{name: g}, {name: h}]", facts{})
	for kind, name := range map[string]string{"Deployment": "istio-ingressgateway", "EnvoyFilter": "proxy-protocol",
		"Gateway": "proxy-protocol", "VirtualService": "proxy-protocol-blackhole"} {
		expect(t, kind, all.count(kind, name), 12)
	}
	expect(t, "selector", all.field("Gateway istio-ingress--b/proxy-protocol", "spec", "selector"),
		"app=istio-ingressgateway,istio=ingressgateway--zone--b")
}

func TestNamespacesAndLabels(t *testing.T) {
	const zones, handler = "zones: [eu-central-1a, z1]\n", "handler.exposureclass.gardener.cloud/name="
	const zonalHandler = "app=istio-ingressgateway,gardener.cloud/role=exposureclass-handler--zone--eu-central-1a," +
		handler
	const alphabet = "abcdefghijklmnopqrstuvwxyz"
	for _, test := range []struct{ file, namespace, labels string }{
		{"", "istio-ingress--eu-central-1a", "app=istio-ingressgateway,istio=ingressgateway--zone--eu-central-1a"},
		{"exposureClassHandlers: [{name: internal}]", "istio-ingress-handler-internal--eu-central-1a",
			zonalHandler + "internal"},
		{"ingress: {labels: {foo: bar}}", "istio-ingress", "foo=bar,istio=ingressgateway"},
		{"ingress: {labels: {foo: bar}}", "istio-ingress--z1", "foo=bar,istio=ingressgateway--zone--z1"},
		{"ingress: {namespace: in, labels: {gardener.cloud/role: r}}", "in--z1", "gardener.cloud/role=r--zone--z1"},
		{"exposureClassHandlers: [{name: " + alphabet + "}]", "istio-ingress-handler-" + alphabet + "--eu-central-1a",
			zonalHandler + alphabet},
		{"exposureClassHandlers: [{name: " + alphabet + "0}]", "istio-ingress-handler-" + alphabet + "0--e2446",
			zonalHandler + alphabet + "0"},
		{"exposureClassHandlers: [{name: h, namespace: own, labels: {app: x, istio: i}}]", "own--z1",
			"app=istio-ingressgateway,gardener.cloud/role=exposureclass-handler," + handler + "h,istio=i--zone--z1"},
	} {
		all := build(t, zones+test.file, facts{})
		expect(t, test.file, all.field(gateway("Deployment", test.namespace), "metadata", "labels"), test.labels)
		expect(t, test.file, all.field(gateway("Service", test.namespace), "spec", "selector"), test.labels)
	}
}

func TestNamespaceMetadata(t *testing.T) {
	const ha = object.HighAvailability
	all := build(t, "zones: [a, b]\nexposureClassHandlers: [{name: h}]", facts{})
	for namespace, want := range map[string][3]string{
		"istio-system":  {"<nil>", "<nil>", ha + "zones=a,b"},
		"istio-ingress": {"istio-ingress", "ingressgateway", ha + "zones=a,b"},
		"istio-ingress--a": {"istio-ingress", "ingressgateway--zone--a",
			ha + "zone-pinning=true," + ha + "zones=a"},
		"istio-ingress-handler-h--b": {"exposureclass-handler--zone--b", "<nil>", ha + "zone-pinning=true," + ha + "zones=b"},
	} {
		name := "Namespace " + namespace
		expect(t, name, [3]string{
			all.field(name, "metadata", "labels", "gardener.cloud/role"), all.field(name, "metadata", "labels", "istio"),
			all.field(name, "metadata", "annotations"),
		}, want)
	}
	expect(t, "handler", all.field("Namespace istio-ingress-handler-h", "metadata", "labels",
		"handler.exposureclass.gardener.cloud/name"), "h")
}

func TestLoadBalancerSettings(t *testing.T) {
	all := build(t, `
zones: [z1, z2, z3]
loadBalancer:
  annotations: {a: s, b: s}
  externalTrafficPolicy: Cluster
  zones: [{name: z1, annotations: {a: z}, externalTrafficPolicy: Local}, {name: z3}]
ingress: {namespace: default-ingress, externalIP: 192.0.2.1}
exposureClassHandlers:
- {name: h, namespace: handler, externalIP: 192.0.2.2, loadBalancerAnnotations: {a: h, c: h}}`, facts{})
	for namespace, want := range map[string]string{
		"default-ingress":     "a=s,b=s Cluster 192.0.2.1",
		"default-ingress--z1": "a=z Local <nil>",
		"default-ingress--z2": "a=s,b=s Cluster <nil>",
		"default-ingress--z3": " <nil> <nil>",
		"handler":             "a=h,b=s,c=h Cluster 192.0.2.2",
		"handler--z1":         "a=z,c=h Local <nil>",
		"handler--z2":         "a=s,b=s,c=h Cluster <nil>",
		"handler--z3":         "a=h,c=h <nil> <nil>",
	} {
		name := gateway("Service", namespace)
		expect(t, name, all.field(name, "metadata", "annotations")+" "+all.field(name, "spec", "externalTrafficPolicy")+" "+
			all.field(name, "spec", "loadBalancerIP"), want)
	}
}

func TestSNI(t *testing.T) {
	for _, test := range []struct {
		switchedOn, inUse    bool
		ports, proxyProtocol int
	}{{true, false, 3, 1}, {false, true, 3, 0}, {false, false, 0, 0}} {
		all, what := build(t, fmt.Sprintf("switches: {apiServerSNI: %t}", test.switchedOn), facts{sniInUse: test.inUse}),
			fmt.Sprintf("%+v", test)
		expect(t, what, strings.Count(all.field(gateway("Service", "istio-ingress"), "spec", "ports"), "targetPort"),
			test.ports)
		expect(t, what, strings.Count(all.field(gateway("Deployment", "istio-ingress"), "spec"), "containerPort"), test.ports)
		expect(t, what, all.count("EnvoyFilter", "proxy-protocol"), test.proxyProtocol)
	}
}
