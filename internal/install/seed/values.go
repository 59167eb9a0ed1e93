// Package seed installs the system components of a seed cluster.
package seed

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/garden-admission/internal/install/images"
	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/istio"
	"example.com/garden-admission/internal/install/netpol"
	"example.com/garden-admission/internal/install/object"
)

// maxGateways keeps the inventory of the set istio within the 1 MiB of a ConfigMap.
const maxGateways = 200

// Values are a file of kind Seed.
type Values struct {
	input.Header
	Namespace             string           `json:"namespace"`
	KubernetesVersion     string           `json:"kubernetesVersion"`
	Zones                 []string         `json:"zones"`
	Networks              Networks         `json:"networks"`
	LoadBalancer          LoadBalancer     `json:"loadBalancer"`
	Ingress               Ingress          `json:"ingress"`
	ExposureClassHandlers []Handler        `json:"exposureClassHandlers"`
	Switches              Switches         `json:"switches"`
	Images                images.Overrides `json:"images"`

	networks []netip.Prefix
	dns      netip.Addr
}

// Networks are CIDRs. That of the nodes is optional.
type Networks struct {
	Pods     string `json:"pods"`
	Services string `json:"services"`
	Nodes    string `json:"nodes"`
}

type ServiceSettings struct {
	Annotations           object.Labels                       `json:"annotations"`
	ExternalTrafficPolicy corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy"`
}

// LoadBalancer holds the seed-wide settings, and those of zones that have their own.
type LoadBalancer struct {
	ServiceSettings
	Zones []ZoneSettings `json:"zones"`
}

// ZoneSettings replace the seed-wide ones entirely.
type ZoneSettings struct {
	Name string `json:"name"`
	ServiceSettings
}

// Ingress places a gateway.
type Ingress struct {
	Namespace  string        `json:"namespace"`
	Labels     object.Labels `json:"labels"`
	ExternalIP string        `json:"externalIP"`
}

// Handler is an exposure class handler, which gets gateways of its own.
type Handler struct {
	Name                    string        `json:"name"`
	LoadBalancerAnnotations object.Labels `json:"loadBalancerAnnotations"`
	Ingress
}

// Switches are on unless they are set to false.
type Switches struct {
	ManagedIstio     *bool `json:"managedIstio"`
	APIServerSNI     *bool `json:"apiServerSNI"`
	WatchdogEndpoint *bool `json:"watchdogEndpoint"`
	WatchdogProbe    *bool `json:"watchdogProbe"`
	ExcessCapacity   *bool `json:"excessCapacity"`
	AccessLog        *bool `json:"accessLog"`
}

func on(setting *bool) bool { return setting == nil || *setting }

var imageNames = []string{images.Pause, images.KubeStateMetrics, images.Istiod, images.IstioProxy, images.VPNAuthServer,
	images.Watchdog}

// Complete fills in defaults and returns every fault.
func (v *Values) Complete(string) field.ErrorList {
	v.Namespace = cmp.Or(v.Namespace, "garden")
	v.Ingress.Namespace = cmp.Or(v.Ingress.Namespace, "istio-ingress")
	if len(v.Ingress.Labels) == 0 {
		v.Ingress.Labels = object.Labels{"app": istio.GatewayName, istio.IstioLabel: defaultIstioLabel}
	}
	var faults input.Faults
	path := field.NewPath("namespace")
	faults.Namespace(path, v.Namespace)
	faults.Check(v.Namespace != istio.SystemNamespace && v.Namespace != "kube-system", path, v.Namespace, "is reserved")
	faults.KubernetesVersion(field.NewPath("kubernetesVersion"), v.KubernetesVersion)
	v.Images.Check(&faults, field.NewPath("images"), imageNames...)
	if version := input.Version(v.KubernetesVersion); version != nil {
		if _, err := v.resolveImages(version); err != nil {
			faults.Add(field.Required(field.NewPath("images"), err.Error()))
		}
	}
	v.completeNetworks(&faults)
	v.checkZones(&faults)
	v.completeHandlers(&faults)
	v.checkGateways(&faults)
	return field.ErrorList(faults.Faults)
}

func (v *Values) completeNetworks(faults *input.Faults) {
	v.networks = nil
	var keys []string
	parse := func(key, text string) netip.Prefix {
		path := field.NewPath("networks", key)
		if !faults.Require(text != "", path, "") {
			return netip.Prefix{}
		}
		network, err := netip.ParsePrefix(text)
		faults.Check(err == nil && !network.Addr().Is4In6(), path, text, "must be one CIDR, such as 100.64.0.0/13")
		for i, other := range v.networks {
			faults.Check(!network.Overlaps(other), path, text, fmt.Sprintf("overlaps networks.%s, %s", keys[i], other))
		}
		v.networks, keys = append(v.networks, network), append(keys, key)
		return network
	}
	parse("pods", v.Networks.Pods)
	if services := parse("services", v.Networks.Services); services.IsValid() {
		var err error
		if v.dns, err = netpol.DNSAddress(services); err != nil {
			faults.Add(field.Invalid(field.NewPath("networks", "services"), v.Networks.Services, err.Error()))
		}
	}
	if v.Networks.Nodes != "" {
		parse("nodes", v.Networks.Nodes)
	}
}

func (v *Values) checkZones(faults *input.Faults) {
	zones := map[string]bool{}
	for i, zone := range v.Zones {
		checkName(faults, field.NewPath("zones").Index(i), zone, zones)
	}
	path := field.NewPath("loadBalancer")
	v.LoadBalancer.check(faults, path)
	configured := map[string]bool{}
	for i, zone := range v.LoadBalancer.Zones {
		path := path.Child("zones").Index(i)
		faults.Check(zones[zone.Name], path.Child("name"), zone.Name, "must be one of the seed's zones")
		faults.Unique(path.Child("name"), zone.Name, configured)
		zone.check(faults, path)
	}
}

func (v *Values) completeHandlers(faults *input.Faults) {
	v.Ingress.check(faults, field.NewPath("ingress"))
	names := map[string]bool{}
	for i := range v.ExposureClassHandlers {
		handler, path := &v.ExposureClassHandlers[i], handlerPath(i)
		handler.Namespace = cmp.Or(handler.Namespace, "istio-ingress-handler-"+handler.Name)
		checkName(faults, path.Child("name"), handler.Name, names)
		faults.Add(apivalidation.ValidateAnnotations(handler.LoadBalancerAnnotations,
			path.Child("loadBalancerAnnotations"))...)
		handler.check(faults, path)
	}
}

// checkGateways finds faults in the names and labels that are derived from several fields.
func (v *Values) checkGateways(faults *input.Faults) {
	if count := (1 + len(v.ExposureClassHandlers)) * (1 + len(v.gatewayZones())); count > maxGateways {
		faults.Add(field.Forbidden(field.NewPath("zones"),
			fmt.Sprintf("zones and exposureClassHandlers make %d gateways; the limit is %d", count, maxGateways)))
		return
	}
	// A destroy deletes a gateway's namespace, so it cannot be one that holds anything else.
	taken := map[string]bool{v.Namespace: true, istio.SystemNamespace: true, "default": true}
	for _, gateway := range v.gateways() {
		path := field.NewPath("ingress")
		if i := slices.IndexFunc(v.ExposureClassHandlers,
			func(h Handler) bool { return h.Name == gateway.Handler }); i >= 0 && gateway.Handler != "" {
			path = handlerPath(i)
		}
		faults.Namespace(path.Child("namespace"), gateway.Namespace)
		faults.Check(!taken[gateway.Namespace] && !strings.HasPrefix(gateway.Namespace, "kube-"), path.Child("namespace"),
			gateway.Namespace, "each gateway needs a namespace of its own")
		taken[gateway.Namespace] = true
		faults.Add(metavalidation.ValidateLabels(gateway.Labels, path.Child("labels"))...)
	}
}

func handlerPath(i int) *field.Path { return field.NewPath("exposureClassHandlers").Index(i) }

func checkName(faults *input.Faults, path *field.Path, name string, seen map[string]bool) {
	if faults.Require(name != "", path, "") {
		faults.Check(len(validation.IsValidLabelValue(name)) == 0, path, name,
			"must be a label value: at most 63 letters, digits and inner '-', '_' or '.'")
		faults.Check(!strings.Contains(name, zoneInfix), path, name, "must not contain "+zoneInfix)
		faults.Unique(path, name, seen)
	}
}

func (s ServiceSettings) check(faults *input.Faults, path *field.Path) {
	faults.Add(apivalidation.ValidateAnnotations(s.Annotations, path.Child("annotations"))...)
	faults.OneOf(path.Child("externalTrafficPolicy"), string(s.ExternalTrafficPolicy), "Cluster", "Local")
}

func (i Ingress) check(faults *input.Faults, path *field.Path) {
	if i.ExternalIP != "" {
		address, err := netip.ParseAddr(i.ExternalIP)
		faults.Check(err == nil && address.Zone() == "", path.Child("externalIP"), i.ExternalIP, "must be an IP address")
	}
}
