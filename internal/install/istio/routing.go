package istio

import (
	"fmt"

	"example.com/garden-admission/internal/install/object"
)

type fields = object.Fields

const (
	connectionManager = "envoy.filters.network.http_connection_manager"
	bufferLimit       = 32768
	keepaliveSeconds  = 55
)

// routing returns the Istio objects that configure a gateway's Envoy.
func (m Mesh) routing(g Gateway) []*object.Object {
	host := vpnAuthHost(m.SeedNamespace)
	objects := []*object.Object{
		g.server(VPNAuthName, host, "tls-tunnel", tunnelPort, "HTTP"),
		g.envoyFilter("http-connect-listener", tunnelPatch(fields{
			"http_protocol_options": fields{"accept_http_10": true},
			"upgrade_configs":       []fields{{"upgrade_type": "CONNECT"}},
		})),
		g.envoyFilter("reversed-vpn", tunnelRoutePatch(), authorizationPatch(host)),
	}
	var tuning []fields
	for _, port := range m.ports() {
		tuning = append(tuning, connectionPatches(port.TargetPort.IntVal)...)
	}
	if len(tuning) > 0 {
		objects = append(objects, g.envoyFilter(GatewayName, tuning...))
	}
	if m.ProxyProtocol {
		objects = append(objects, g.proxyProtocol()...)
	}
	return objects
}

func (g Gateway) server(name, host, portName string, port int32, protocol string) *object.Object {
	return object.Custom(NetworkingAPI, "Gateway", g.named(name), fields{
		"selector": g.Labels,
		"servers": []fields{{"hosts": []string{host}, "port": fields{"name": portName, "number": port,
			"protocol": protocol}}},
	})
}

func (g Gateway) envoyFilter(name string, patches ...fields) *object.Object {
	return object.Custom("networking.istio.io/v1alpha3", "EnvoyFilter", g.named(name), fields{
		"workloadSelector": fields{"labels": g.Labels},
		"configPatches":    patches,
	})
}

// patch changes the part of Envoy's configuration that belongs to a matching listener or cluster.
func patch(applyTo, subject string, match fields, operation string, value fields) fields {
	return fields{
		"applyTo": applyTo,
		"match":   fields{"context": "GATEWAY", subject: match},
		"patch":   fields{"operation": operation, "value": value},
	}
}

func listener(port int32) fields {
	return fields{"name": fmt.Sprintf("0.0.0.0_%d", port), "portNumber": port}
}

func tunnelListener(filter fields) fields {
	match := listener(tunnelPort)
	match["filterChain"] = fields{"filter": filter}
	return match
}

func extension(name, configType string, config fields) fields {
	config["@type"] = "type.googleapis.com/envoy.extensions.filters." + configType
	return fields{"name": name, "typed_config": config}
}

func tunnelPatch(config fields) fields {
	return patch("NETWORK_FILTER", "listener", tunnelListener(fields{"name": connectionManager}), "MERGE",
		extension(connectionManager, "network.http_connection_manager.v3.HttpConnectionManager", config))
}

func tunnelRoutePatch() fields {
	route := fields{
		"match": fields{"connect_matcher": fields{}},
		"route": fields{"cluster_header": "Reversed-VPN",
			"upgrade_configs": []fields{{"upgrade_type": "CONNECT", "connect_config": fields{}}}},
	}
	return tunnelPatch(fields{"route_config": fields{
		"virtual_hosts": []fields{{"name": "reversed-vpn", "domains": []string{"api.*"}, "routes": []fields{route}}},
	}})
}

// authorizationPatch has the VPN authorization server vet the header, which could otherwise name any cluster.
func authorizationPatch(host string) fields {
	router := tunnelListener(fields{"name": connectionManager, "subFilter": fields{"name": "envoy.filters.http.router"}})
	return patch("HTTP_FILTER", "listener", router, "INSERT_BEFORE",
		extension("envoy.filters.http.ext_authz", "http.ext_authz.v3.ExtAuthz", fields{
			"transport_api_version": "V3",
			"grpc_service": fields{"envoy_grpc": fields{"cluster_name": fmt.Sprintf("outbound|%d||%s", vpnAuthPort,
				host)}, "timeout": "0.250s"},
		}))
}

func connectionPatches(port int32) []fields {
	// Envoy takes Linux's numbers for socket options.
	const solSocket, soKeepalive, ipprotoTCP, tcpKeepidle, tcpKeepintvl = 1, 9, 6, 4, 5
	option := func(level, name, value int) fields {
		return fields{"level": level, "name": name, "int_value": value, "state": "STATE_LISTENING"}
	}
	return []fields{
		patch("LISTENER", "listener", listener(port), "MERGE", fields{
			"per_connection_buffer_limit_bytes": bufferLimit,
			"socket_options": []fields{
				option(solSocket, soKeepalive, 1), option(ipprotoTCP, tcpKeepidle, keepaliveSeconds),
				option(ipprotoTCP, tcpKeepintvl, keepaliveSeconds),
			},
		}),
		patch("CLUSTER", "cluster", fields{"portNumber": port}, "MERGE",
			fields{"per_connection_buffer_limit_bytes": bufferLimit}),
	}
}

func (g Gateway) proxyProtocol() []*object.Object {
	const name = "proxy-protocol"
	return []*object.Object{
		g.envoyFilter(name, patch("LISTENER", "listener", listener(proxyPort), "MERGE", fields{
			"per_connection_buffer_limit_bytes": bufferLimit,
			"listener_filters": []fields{extension("envoy.filters.listener.proxy_protocol",
				"listener.proxy_protocol.v3.ProxyProtocol", fields{})},
		})),
		g.server(name, "*", "tcp", proxyPort, "TCP"),
		// Istio opens the listener only if some route uses it.
		object.Custom(NetworkingAPI, "VirtualService", g.named(name+"-blackhole"), fields{
			"hosts":    []string{"blackhole.local"},
			"gateways": []string{name},
			"exportTo": []string{"."},
			"tcp":      []fields{{"match": []fields{{"port": proxyPort}}, "route": routeTo("localhost", 9999)}},
		}),
	}
}

func routeTo(host string, port int32) []fields {
	return []fields{{"destination": fields{"host": host, "port": fields{"number": port}}}}
}
