package seed

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/images"
	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/istio"
	"example.com/garden-admission/internal/install/netpol"
	"example.com/garden-admission/internal/install/object"
)

const (
	istioSet  = "istio"
	policySet = "global-network-policies"
)

// facts are what the objects depend on besides the values.
type facts struct {
	images map[string]string
	// sniInUse and vpnInUse tell whether shoots still rely on what a switch has turned off.
	sniInUse, vpnInUse bool
	apiServer          []netpol.Rule
}

// action is what an apply does with a component.
type action int

const (
	deploy action = iota
	leave
	destroy
)

type component struct {
	engine.Set
	action action
	// skipWait says that neither apply nor destroy waits for the component.
	skipWait bool
}

// components are in the order of an apply.
func (v *Values) components(f facts) []component {
	named := func(name string, action action, objects []*object.Object) component {
		return component{Set: engine.Set{Namespace: v.Namespace, Name: name, Objects: objects}, action: action}
	}
	unless := func(setting *bool, off action) action {
		if on(setting) {
			return deploy
		}
		return off
	}
	watchdog := func(w watchdog, setting *bool) component {
		return named(w.name, unless(setting, destroy), w.objects(v.Namespace, f.images[images.Watchdog]))
	}
	sniActive := on(v.Switches.APIServerSNI) || f.sniInUse

	mesh := named(istioSet, unless(v.Switches.ManagedIstio, leave), istio.Mesh{
		SeedNamespace: v.Namespace,
		IstiodImage:   f.images[images.Istiod],
		ProxyImage:    f.images[images.IstioProxy],
		Zones:         v.Zones,
		Gateways:      v.gateways(),
		SNIActive:     sniActive,
		ProxyProtocol: on(v.Switches.APIServerSNI),
		AccessLog:     on(v.Switches.AccessLog),
		DNS:           v.dns,
		APIServer:     f.apiServer,
	}.Objects())
	mesh.Preserve, mesh.Generated = istio.PreserveFailurePolicy, istio.MadeByIstiod

	withoutIstio := destroy
	if f.vpnInUse {
		withoutIstio = leave
	}
	vpnAuth := named(istio.VPNAuthName, unless(v.Switches.ManagedIstio, withoutIstio),
		istio.VPNAuthServer(v.Namespace, f.images[images.VPNAuthServer]))
	vpnAuth.DeleteInOrder, vpnAuth.skipWait = true, true

	return []component{
		named("system", deploy, v.system(f.images[images.Pause])),
		named(policySet, deploy, netpol.Global(netpol.Seed{
			Namespace: v.Namespace, Networks: v.networks, DNS: v.dns, SNIActive: sniActive, APIServer: f.apiServer,
		})),
		named(stateMetricsName, deploy, kubeStateMetrics(v.Namespace, f.images[images.KubeStateMetrics])),
		mesh,
		vpnAuth,
		watchdog(endpointWatchdog(), v.Switches.WatchdogEndpoint),
		watchdog(probeWatchdog(), v.Switches.WatchdogProbe),
	}
}

// namespaces carry the labels that the network policies select on. They are never deleted.
func (v *Values) namespaces() []*object.Object {
	return []*object.Object{
		object.From(&corev1.Namespace{ObjectMeta: object.Meta("", v.Namespace, netpol.GardenNamespace)}),
		object.From(&corev1.Namespace{ObjectMeta: object.Meta("", metav1.NamespaceSystem, netpol.SystemNamespace)}),
	}
}

func (v *Values) resolveImages(kubernetes *semver.Version) (map[string]string, error) {
	resolved, failures := map[string]string{}, []error{}
	for _, name := range imageNames {
		image, err := v.Images.Resolve(name, "", kubernetes)
		resolved[name], failures = image, append(failures, err)
	}
	return resolved, errors.Join(failures...)
}

// Render prints the objects for a cluster that has no shoots yet and whose API server's addresses are unknown.
func (v *Values) Render(out io.Writer) error {
	resolved, err := v.resolveImages(input.Version(cmp.Or(v.KubernetesVersion, input.AssumedKubernetesVersion)))
	if err != nil {
		return err
	}
	sets := deployed(v.components(facts{images: resolved}))
	for _, set := range slices.Insert(sets, 0, engine.Set{Objects: v.namespaces()}) {
		if err := engine.Render(out, "seed", set); err != nil {
			return err
		}
	}
	return nil
}

func deployed(components []component) []engine.Set {
	var sets []engine.Set
	for _, c := range components {
		if c.action == deploy {
			sets = append(sets, c.Set)
		}
	}
	return sets
}
