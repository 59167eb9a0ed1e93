package istio

import (
	corev1 "k8s.io/api/core/v1"

	"example.com/garden-admission/internal/install/object"
)

// VPNAuthName is the name of the server that gateways ask before they open a VPN tunnel.
const VPNAuthName = "reversed-vpn-auth-server"

const vpnAuthPort = 9001

func vpnAuthLabels() object.Labels { return object.Labels{"app": VPNAuthName} }

func vpnAuthHost(namespace string) string {
	return VPNAuthName + "." + namespace + ".svc." + trustDomain
}

// VPNAuthServer returns its objects in the order in which they are both applied and deleted.
func VPNAuthServer(namespace, image string) []*object.Object {
	metadata, host, everywhere := object.Meta(namespace, VPNAuthName, nil), vpnAuthHost(namespace), []string{"*"}
	service := object.Service(metadata, vpnAuthLabels(), object.ServicePort("grpc-authz", vpnAuthPort, vpnAuthPort))
	service.Annotations = object.Labels{
		"networking.istio.io/exportTo": "*",
		"networking.resources.gardener.cloud/namespace-selectors": `[` +
			`{"matchLabels":{"gardener.cloud/role":"istio-ingress"}},` +
			`{"matchExpressions":[{"key":"handler.exposureclass.gardener.cloud/name","operator":"Exists"}]}]`,
	}
	return []*object.Object{
		vpnAuthDeployment(namespace, image),
		object.Custom(NetworkingAPI, "DestinationRule", metadata, fields{"exportTo": everywhere, "host": host,
			"trafficPolicy": fields{
				"connectionPool": fields{"tcp": fields{"maxConnections": 5000,
					"tcpKeepalive": fields{"time": "7200s", "interval": "75s"}}},
				"loadBalancer": fields{"localityLbSetting": fields{"enabled": true,
					"failoverPriority": []string{corev1.LabelTopologyZone}}},
				// Locality has no effect without outlier detection.
				"outlierDetection": fields{"minHealthPercent": 0},
				"tls":              fields{"mode": "DISABLE"},
			}}),
		object.From(service),
		object.Custom(NetworkingAPI, "VirtualService", metadata, fields{
			"exportTo": everywhere, "hosts": []string{host}, "http": []fields{{"route": routeTo(VPNAuthName, vpnAuthPort)}},
		}),
		object.VPA(object.Meta(namespace, VPNAuthName+"-vpa", nil), VPNAuthName, "Auto",
			fields{"containerName": VPNAuthName, "minAllowed": object.Resources("", "100Mi")}),
		object.From(object.OneAtATime(object.Meta(namespace, VPNAuthName+"-pdb", vpnAuthLabels()), vpnAuthLabels())),
	}
}

func vpnAuthDeployment(namespace, image string) *object.Object {
	selector := vpnAuthLabels()
	labels := object.Merge(selector, object.Labels{object.HighAvailability + "type": "server"})
	deployment := object.Deployment(object.Meta(namespace, VPNAuthName, labels), selector, selector, corev1.PodSpec{
		AutomountServiceAccountToken: new(false),
		PriorityClassName:            "gardener-system-900",
		// Tunnels must open while cluster DNS is down.
		DNSPolicy: corev1.DNSDefault,
		Containers: []corev1.Container{{
			Name:      VPNAuthName,
			Image:     image,
			Ports:     []corev1.ContainerPort{object.ContainerPort("grpc-authz", vpnAuthPort)},
			Resources: corev1.ResourceRequirements{Requests: object.Resources("100m", "100Mi")},
		}},
	})
	deployment.Spec.Strategy = object.RollingUpdate("100", "0")
	return object.From(deployment)
}
