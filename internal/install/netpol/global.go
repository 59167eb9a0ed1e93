package netpol

import (
	"net/netip"

	"example.com/garden-admission/internal/install/object"
)

var privateBlocks = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"}

// Seed is what the global policies depend on.
type Seed struct {
	Namespace string
	// Networks are those of pods, services and nodes.
	Networks  []netip.Prefix
	DNS       netip.Addr
	SNIActive bool
	// APIServer reaches the endpoints of the seed's own API server.
	APIServer []Rule
}

// Global returns the policies that pods of the seed's namespace opt into by label.
func Global(seed Seed) []*object.Object {
	namespace := seed.Namespace
	shoots := To(Pods(object.Labels{"gardener.cloud/role": "shoot"}, ShootAPIServers))
	if seed.SNIActive {
		shoots.To = append(shoots.To, Pods(AnyNamespace, GatewayPods))
	}
	return []*object.Object{
		DenyAll(namespace, object.Labels{"networking.gardener.cloud/to-all": "disallowed"}),
		AllowTo(namespace, "dns", ToDNS(seed.DNS)),
		AllowTo(namespace, "private-networks", toPrivateNetworks(seed.Networks)),
		AllowTo(namespace, "public-networks", To(Block("0.0.0.0/0", privateBlocks...))),
		AllowTo(namespace, "blocked-cidrs"),
		AllowTo(namespace, "all-shoot-apiservers", shoots),
		AllowTo(namespace, "aggregate-prometheus", To(Prometheus("aggregate-prometheus"))),
		AllowTo(namespace, "seed-prometheus", To(Prometheus("seed-prometheus"))),
		AllowTo(namespace, "seed-apiserver", seed.APIServer...),
	}
}

func toPrivateNetworks(seedNetworks []netip.Prefix) Rule {
	var rule Rule
	for _, cidr := range privateBlocks {
		block := netip.MustParsePrefix(cidr)
		var except []string
		for _, network := range seedNetworks {
			// Kubernetes accepts only exceptions that are strictly smaller than their block.
			if block.Contains(network.Addr()) && network.Bits() > block.Bits() {
				except = append(except, network.Masked().String())
			}
		}
		rule.To = append(rule.To, Block(cidr, except...))
	}
	return rule
}
