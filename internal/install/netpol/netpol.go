// Package netpol builds the NetworkPolicies of a seed.
package netpol

import (
	"fmt"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/garden-admission/internal/install/object"
)

// Short names for the parts of a policy.
type (
	Peer = networkingv1.NetworkPolicyPeer
	Port = networkingv1.NetworkPolicyPort
	Rule = networkingv1.NetworkPolicyEgressRule
)

// Labels that several components select on. They are read-only.
var (
	AnyNamespace    = object.Labels{}
	GardenNamespace = object.Labels{"role": "garden"}
	SystemNamespace = object.Labels{"role": metav1.NamespaceSystem}
	GatewayPods     = object.Labels{"app": "istio-ingressgateway"}
	ShootAPIServers = object.Labels{"app": "kubernetes", "role": "apiserver", "gardener.cloud/role": "controlplane"}
)

// Prometheus selects the pods of one of a seed's instances.
func Prometheus(app string) Peer {
	return Pods(GardenNamespace, object.Labels{"app": app, "role": "monitoring"})
}

// Pods are those with the labels, in the namespaces with the labels.
func Pods(namespaces, pods object.Labels) Peer {
	return Peer{NamespaceSelector: object.Selector(namespaces), PodSelector: object.Selector(pods)}
}

// Block is a range of addresses.
func Block(cidr string, except ...string) Peer {
	return Peer{IPBlock: &networkingv1.IPBlock{CIDR: cidr, Except: except}}
}

func Host(address netip.Addr) Peer {
	return Block(netip.PrefixFrom(address, address.BitLen()).String())
}

// On is a numbered port.
func On(protocol corev1.Protocol, number int32) Port {
	return Port{Protocol: &protocol, Port: new(intstr.FromInt32(number))}
}

// To allows one peer on the TCP ports, or on all ports if there are none.
func To(peer Peer, tcpPorts ...int32) Rule {
	rule := Rule{To: []Peer{peer}}
	for _, port := range tcpPorts {
		rule.Ports = append(rule.Ports, On(corev1.ProtocolTCP, port))
	}
	return rule
}

func policy(namespace, name string, pods object.Labels, types ...networkingv1.PolicyType) *networkingv1.NetworkPolicy {
	return &networkingv1.NetworkPolicy{
		ObjectMeta: object.Meta(namespace, name, nil),
		Spec:       networkingv1.NetworkPolicySpec{PodSelector: *object.Selector(pods), PolicyTypes: types},
	}
}

// DenyAll allows the pods nothing in either direction.
func DenyAll(namespace string, pods object.Labels) *object.Object {
	return object.From(policy(namespace, "deny-all", pods, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress))
}

// Egress allows the pods what the rules name: nothing, if there are none.
func Egress(namespace, name string, pods object.Labels, rules ...Rule) *object.Object {
	p := policy(namespace, name, pods, networkingv1.PolicyTypeEgress)
	p.Spec.Egress = rules
	return object.From(p)
}

// Ingress lets one peer reach the pods on the TCP ports, or on all ports if there are none.
func Ingress(namespace, name string, pods object.Labels, from Peer, tcpPorts ...int32) *object.Object {
	p := policy(namespace, name, pods, networkingv1.PolicyTypeIngress)
	p.Spec.Ingress = []networkingv1.NetworkPolicyIngressRule{{From: []Peer{from}, Ports: To(from, tcpPorts...).Ports}}
	return object.From(p)
}

// AllowTo is the egress policy for pods that are labelled for the target.
func AllowTo(namespace, target string, rules ...Rule) *object.Object {
	return Egress(namespace, "allow-to-"+target, object.Allowed("to-"+target), rules...)
}

// DNSAddress is where a cluster with this service network serves DNS.
func DNSAddress(services netip.Prefix) (netip.Addr, error) {
	address := services.Masked().Addr()
	for range 10 {
		address = address.Next()
	}
	if !services.Contains(address) {
		return netip.Addr{}, fmt.Errorf("%s is too small to hold the DNS address, which is its network address plus 10",
			services)
	}
	return address, nil
}

// ToDNS allows cluster DNS and node-local DNS.
func ToDNS(address netip.Addr) Rule {
	servers := Pods(SystemNamespace, nil)
	servers.PodSelector.MatchExpressions = []metav1.LabelSelectorRequirement{
		{Key: "k8s-app", Operator: metav1.LabelSelectorOpIn, Values: []string{"kube-dns", "node-local-dns"}},
	}
	return Rule{
		To: []Peer{servers, Host(address), Block("169.254.20.10/32")},
		Ports: []Port{On(corev1.ProtocolUDP, 53), On(corev1.ProtocolTCP, 53), On(corev1.ProtocolUDP, 8053),
			On(corev1.ProtocolTCP, 8053)},
	}
}
