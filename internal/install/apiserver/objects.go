package apiserver

import (
	"cmp"
	"io"
	"net/netip"
	"time"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/garden-admission/internal/install/encryption"
	"example.com/garden-admission/internal/install/engine"
	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/netpol"
	"example.com/garden-admission/internal/install/object"
)

const (
	name              = "gardener-apiserver"
	virtualNamespace  = metav1.NamespaceSystem
	priorityClassName = "gardener-garden-system-500"
	waitTimeout       = 5 * time.Minute

	// The operator provides these Secrets.
	caName         = "ca-gardener"
	etcdCAName     = "ca-etcd"
	etcdClientName = "etcd-client"
	kubeconfigName = "generic-token-kubeconfig"
	bundleKey      = "bundle.crt"
	kubeconfigKey  = "kubeconfig"

	// The installer generates these.
	signingKeyName   = name + "-workload-identity-signing-key"
	signingKeyKey    = "id_rsa"
	accessSecretName = "shoot-access-" + name
	tokenKey         = "token"
	keyringName      = name + "-etcd-encryption-key"
)

func labels() object.Labels { return object.Labels{"app": "gardener", "role": "apiserver"} }

// facts are what the objects depend on besides the values: what the clusters hold, and what was generated.
type facts struct {
	image                          string
	runtimeVersion, virtualVersion *semver.Version
	runtimeUID, virtualUID         string
	vpaMode                        string
	serverCertificate              keyPair
	token                          []byte
	encryptionConfiguration        []byte
	clusterIP                      netip.Addr
	caBundle                       []byte
	// transitionalBundles replace caBundle in the APIServices that must still trust an old CA.
	transitionalBundles map[schema.GroupVersion][]byte
}

// assumedFacts stand in where there is no cluster to ask. The address is one that is reserved for documentation.
func (v *Values) assumedFacts() (facts, error) {
	image, err := v.image()
	return facts{
		image:          image,
		vpaMode:        "InPlaceOrRecreate",
		runtimeVersion: input.Version(cmp.Or(v.RuntimeKubernetesVersion, input.AssumedKubernetesVersion)),
		virtualVersion: input.Version(cmp.Or(v.VirtualKubernetesVersion, input.AssumedKubernetesVersion)),
		clusterIP:      netip.AddrFrom4([4]byte{192, 0, 2, 1}),
	}, err
}

func (v *Values) Render(out io.Writer) error {
	f, err := v.assumedFacts()
	if err != nil {
		return err
	}
	kept := engine.Set{Objects: []*object.Object{
		v.secret(signingKeyName, map[string][]byte{signingKeyKey: nil}),
		v.secret(keyringName, encryption.Keyring{}.Data()),
		priorityClass(),
	}}
	for _, set := range []engine.Set{kept, v.configurationSet(f), v.runtimeSet(f)} {
		if err := engine.Render(out, "runtime", set); err != nil {
			return err
		}
	}
	return engine.Render(out, "virtual", v.virtualSet(f))
}

func (v *Values) set(suffix string, objects ...*object.Object) engine.Set {
	return engine.Set{Namespace: v.Namespace, Name: name + "-" + suffix, Objects: objects, Timeout: waitTimeout}
}

// configurationSet is pruned like any other, but outlives a destroy.
func (v *Values) configurationSet(f facts) engine.Set {
	return v.set("configuration", v.configuration(f).objects()...)
}

// runtimeSet starts with the token, which is therefore deleted last.
func (v *Values) runtimeSet(f facts) engine.Set {
	metadata := object.Meta(v.Namespace, name, labels())
	budget := object.OneAtATime(metadata, labels())
	budget.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	set := v.set("runtime", v.accessSecret(f), v.deployment(f), v.runtimeService(f), object.From(budget), v.autoscaler(f))
	set.Peer = f.virtualUID
	if len(v.Egress) > 0 {
		policy := netpol.Egress(v.Namespace, name, labels(), v.Egress...)
		policy.SetLabels(labels())
		set.Objects = append(set.Objects, policy)
	}
	return set
}

func (v *Values) autoscaler(f facts) *object.Object {
	return object.VPA(object.Meta(v.Namespace, name+"-vpa", labels()), name, f.vpaMode,
		object.Fields{"containerName": name, "controlledValues": "RequestsOnly", "minAllowed": object.Resources("", "200M"),
			"maxAllowed": object.Resources("12", "48G")},
		object.Fields{"containerName": "*", "mode": "Off"})
}

func (v *Values) secret(name string, data map[string][]byte) *object.Object {
	return object.From(&corev1.Secret{ObjectMeta: object.Meta(v.Namespace, name, labels()), Type: corev1.SecretTypeOpaque,
		Data: data})
}

func (v *Values) accessSecret(f facts) *object.Object {
	return v.secret(accessSecretName, map[string][]byte{tokenKey: f.token})
}

func priorityClass() *object.Object {
	return object.From(&schedulingv1.PriorityClass{ObjectMeta: object.Meta("", priorityClassName, nil), Value: 999999500})
}

func (v *Values) deployment(f facts) *object.Object {
	podLabels := object.Merge(labels(), object.Allowed("to-dns", "to-public-networks", "to-private-networks"))
	for _, target := range []string{"all-webhook-targets", "virtual-garden-etcd-main-client-tcp-2379",
		"virtual-garden-kube-apiserver-tcp-443"} {
		podLabels["networking.resources.gardener.cloud/to-"+target] = "allowed"
	}
	metadata := object.Meta(v.Namespace, name, labels())
	deployment := object.Deployment(metadata, labels(), podLabels, v.pod(f.image, v.configuration(f)))
	deployment.Spec.Replicas, deployment.Spec.MinReadySeconds = v.Replicas, 30
	deployment.Spec.Strategy = object.RollingUpdate("100%", "0")
	return object.From(deployment)
}

func (v *Values) runtimeService(f facts) *object.Object {
	service := object.Service(object.Meta(v.Namespace, name, labels()), labels(), object.ServicePort("", 443, securePort))
	service.Annotations = object.Labels{
		"networking.resources.gardener.cloud/from-all-webhook-targets-allowed-ports": `[{"protocol":"TCP","port":8443}]`,
	}
	if v.TopologyAwareRouting {
		service.Spec.TrafficDistribution = new("PreferClose")
		if f.runtimeVersion.Minor() >= 34 {
			service.Spec.TrafficDistribution = new("PreferSameZone")
		}
	}
	return object.From(service)
}

func account() object.Account { return object.Account(object.Meta(virtualNamespace, name, labels())) }

// virtualSet ends with the APIServices, so that they are created after their Service and deleted before it.
func (v *Values) virtualSet(f facts) engine.Set {
	const role = "gardener.cloud:system:apiserver"
	metadata, user := object.Meta(virtualNamespace, name, labels()), account()
	set := v.set("virtual",
		user.ServiceAccount(),
		user.ClusterRole(role, object.Rule("*", "*", "*")),
		user.ClusterRoleBinding(role, role),
		user.ClusterRoleBinding("gardener.cloud:apiserver:auth-delegator", "system:auth-delegator"),
		user.RoleBinding("gardener.cloud:apiserver:auth-reader", "extension-apiserver-authentication-reader"),
		// With a selector, the endpoints controller would overwrite the address below.
		object.From(object.Service(metadata, nil, object.ServicePort("", 443, securePort))),
	)
	set.Home, set.Peer = virtualNamespace, f.runtimeUID
	if f.virtualVersion.Minor() <= 33 {
		set.Objects = append(set.Objects, endpoints(f.clusterIP))
	}
	if f.virtualVersion.Minor() >= 33 {
		set.Objects = append(set.Objects, endpointSlice(f.clusterIP))
	}
	for _, api := range servedAPIs {
		bundle, transitional := f.transitionalBundles[api]
		if !transitional {
			bundle = f.caBundle
		}
		set.Objects = append(set.Objects, apiService(api, bundle))
	}
	return set
}

//nolint:staticcheck // The aggregator of Kubernetes up to 1.33 reads Endpoints.
func endpoints(address netip.Addr) *object.Object {
	return object.From(&corev1.Endpoints{ObjectMeta: object.Meta(virtualNamespace, name, labels()),
		Subsets: []corev1.EndpointSubset{{
			Addresses: []corev1.EndpointAddress{{IP: address.String()}},
			Ports:     []corev1.EndpointPort{{Port: 443, Protocol: corev1.ProtocolTCP}},
		}}})
}

func endpointSlice(address netip.Addr) *object.Object {
	slice := &discoveryv1.EndpointSlice{
		ObjectMeta: object.Meta(virtualNamespace, name,
			object.Merge(labels(), object.Labels{discoveryv1.LabelServiceName: name})),
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints: []discoveryv1.Endpoint{{Addresses: []string{address.String()},
			Conditions: discoveryv1.EndpointConditions{Ready: new(true)}}},
		Ports: []discoveryv1.EndpointPort{{Name: new(""), Port: new(int32(443)), Protocol: new(corev1.ProtocolTCP)}},
	}
	if address.Is6() {
		slice.AddressType = discoveryv1.AddressTypeIPv6
	}
	return object.From(slice)
}

func apiService(api schema.GroupVersion, caBundle []byte) *object.Object {
	spec := object.Fields{
		"group": api.Group, "version": api.Version, "groupPriorityMinimum": 10000, "versionPriority": 20,
		"service": object.Fields{"namespace": virtualNamespace, "name": name},
	}
	if caBundle != nil {
		spec["caBundle"] = caBundle
	}
	metadata := object.Meta("", api.Version+"."+api.Group, labels())
	return object.Custom("apiregistration.k8s.io/v1", "APIService", metadata, spec)
}
