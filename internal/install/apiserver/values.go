// Package apiserver installs gardener-apiserver. Its pods run in the runtime cluster and extend the API of the
// virtual cluster.
package apiserver

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"example.com/garden-admission/internal/install/images"
	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/object"
)

// Values are a file of kind Garden.
type Values struct {
	input.Header
	Namespace                string           `json:"namespace"`
	ClusterIdentity          string           `json:"clusterIdentity"`
	GardenerVersion          string           `json:"gardenerVersion"`
	RuntimeKubernetesVersion string           `json:"runtimeKubernetesVersion"`
	VirtualKubernetesVersion string           `json:"virtualKubernetesVersion"`
	Images                   images.Overrides `json:"images"`

	HighAvailability     bool                                   `json:"highAvailability"`
	Replicas             *int32                                 `json:"replicas"`
	Resources            *corev1.ResourceRequirements           `json:"resources"`
	TopologyAwareRouting bool                                   `json:"topologyAwareRouting"`
	Egress               []networkingv1.NetworkPolicyEgressRule `json:"egress"`
	AccessTokenLifetime  *metav1.Duration                       `json:"accessTokenLifetime"`

	EtcdServers            []string   `json:"etcdServers"`
	Encryption             Encryption `json:"encryption"`
	Admission              Admission  `json:"admission"`
	Audit                  Audit      `json:"audit"`
	Logging                Logging    `json:"logging"`
	WorkloadIdentityIssuer string     `json:"workloadIdentityIssuer"`

	FeatureGates                      map[string]*bool  `json:"featureGates"`
	MaxRequestsInflight               *int32            `json:"maxRequestsInflight"`
	MaxMutatingRequestsInflight       *int32            `json:"maxMutatingRequestsInflight"`
	WatchCacheSizes                   map[string]*int32 `json:"watchCacheSizes"`
	GoawayChance                      *float64          `json:"goawayChance"`
	ShootAdminKubeconfigMaxExpiration *metav1.Duration  `json:"shootAdminKubeconfigMaxExpiration"`
}

// Encryption says what is encrypted in etcd, and with which key.
type Encryption struct {
	Resources []string `json:"resources"`
	// KeyGeneration is raised to rotate the key.
	KeyGeneration *int `json:"keyGeneration"`
	// RetireKeysBefore is raised to drop old keys. That is a separate decision, since backups of etcd need them.
	RetireKeysBefore *int `json:"retireKeysBefore"`
}

type Admission struct {
	Enabled  []Plugin `json:"enabled"`
	Disabled []string `json:"disabled"`
}

type Plugin struct {
	Name           string        `json:"name"`
	Config         object.Fields `json:"config"`
	KubeconfigFile string        `json:"kubeconfigFile"`

	kubeconfig []byte
}

type Audit struct {
	Policy  *auditv1.Policy `json:"policy"`
	Webhook AuditWebhook    `json:"webhook"`
}

type AuditWebhook struct {
	KubeconfigFile string `json:"kubeconfigFile"`
	BatchMaxSize   *int32 `json:"batchMaxSize"`
	Version        string `json:"version"`

	kubeconfig []byte
}

type Logging struct {
	Level               string `json:"level"`
	Format              string `json:"format"`
	Verbosity           *int32 `json:"verbosity"`
	HTTPAccessVerbosity *int32 `json:"httpAccessVerbosity"`
}

func (v *Values) setDefaults() {
	v.Namespace = cmp.Or(v.Namespace, "garden")
	if v.HighAvailability {
		v.Replicas = cmp.Or(v.Replicas, new(int32(3)))
	}
	v.Replicas = cmp.Or(v.Replicas, new(int32(2)))
	v.Resources = cmp.Or(v.Resources, &corev1.ResourceRequirements{Requests: object.Resources("600m", "512Mi")})
	v.AccessTokenLifetime = cmp.Or(v.AccessTokenLifetime, &metav1.Duration{Duration: 90 * 24 * time.Hour})
	v.Logging.Level, v.Logging.Format = cmp.Or(v.Logging.Level, "info"), cmp.Or(v.Logging.Format, "json")
	if v.EtcdServers == nil {
		v.EtcdServers = []string{"https://virtual-garden-etcd-main-client:2379"}
	}
	v.Encryption.KeyGeneration = cmp.Or(v.Encryption.KeyGeneration, new(1))
	v.Encryption.RetireKeysBefore = cmp.Or(v.Encryption.RetireKeysBefore, new(1))
	if v.Encryption.Resources == nil {
		v.Encryption.Resources = inGroup("core", "controllerdeployments controllerregistrations internalsecrets shootstates")
	}
	v.Audit.Policy = cmp.Or(v.Audit.Policy, &auditv1.Policy{Rules: []auditv1.PolicyRule{{Level: auditv1.LevelNone}}})
	v.Audit.Policy.APIVersion = cmp.Or(v.Audit.Policy.APIVersion, auditv1.SchemeGroupVersion.String())
	v.Audit.Policy.Kind = cmp.Or(v.Audit.Policy.Kind, "Policy")
}

func (v *Values) image() (string, error) {
	return v.Images.Resolve(images.APIServer, v.GardenerVersion, nil)
}
