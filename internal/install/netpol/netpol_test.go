package netpol

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"
)

func TestDNSAddress(t *testing.T) {
	for services, want := range map[string]string{
		"100.64.0.0/13":      "100.64.0.10/32",
		"10.0.0.77/28":       "10.0.0.74/32",
		"10.0.0.0/29":        "error",
		"255.255.255.252/30": "error",
		"fd00:10:2::/112":    "fd00:10:2::a/128",
	} {
		got := "error"
		if address, err := DNSAddress(netip.MustParsePrefix(services)); err == nil {
			got = ToDNS(address).To[1].IPBlock.CIDR
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", services, got, want)
		}
	}
}

func TestPrivateNetworks(t *testing.T) {
	const noExceptions = "10.0.0.0/8[] 172.16.0.0/12[] 192.168.0.0/16[] 100.64.0.0/10[]"
	for seed, want := range map[string]string{
		"100.96.0.0/11 100.64.0.0/13 10.250.0.0/16": "10.0.0.0/8[10.250.0.0/16] 172.16.0.0/12[] 192.168.0.0/16[] " +
			"100.64.0.0/10[100.96.0.0/11 100.64.0.0/13]",
		"192.168.0.0/16 198.18.0.0/24": noExceptions,
		"10.0.0.0/7 fd00::/64":         noExceptions,
		"172.16.0.77/28":               "10.0.0.0/8[] 172.16.0.0/12[172.16.0.64/28] 192.168.0.0/16[] 100.64.0.0/10[]",
	} {
		var networks []netip.Prefix
		for _, network := range strings.Fields(seed) {
			networks = append(networks, netip.MustParsePrefix(network))
		}
		var peers []string
		for _, peer := range toPrivateNetworks(networks).To {
			peers = append(peers, fmt.Sprintf("%s%v", peer.IPBlock.CIDR, peer.IPBlock.Except))
		}
		if got := strings.Join(peers, " "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", seed, got, want)
		}
	}
}
