package gardener

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

const (
	GardenNamespace    = "garden"
	SystemNamespace    = "kube-system"
	PublicNamespace    = "gardener-system-public"
	SeedLeaseNamespace = "gardener-system-seed-lease"
	IssuerNamespace    = "gardener-system-shoot-issuer"
)

const (
	InfoConfigMap          = "gardener-info"
	BootstrapUserPrefix    = "system:bootstrap:"
	InternalUser           = "system:serviceaccount:kube-system:gardener-internal"
	BootstrapperRole       = "gardener.cloud:system:seed-bootstrapper"
	SeedNamespacePrefix    = "seed-"
	SelfHostedPrefix       = "self-hosted-shoot-"
	BootstrapAccountPrefix = "gardenlet-bootstrap-"
	BootstrapTokenPrefix   = "bootstrap-token-"
	ExtensionAccountPrefix = "extension-shoot--"
	GeneratedSecretPrefix  = "generated-bucket-"
	SourceEntryPrefix      = "source-"
	LeaderElectionLease    = "gardenlet-leader-election"
	BootstrapTokenType     = "bootstrap.kubernetes.io/token"
)

const (
	RoleLabel           = "gardener.cloud/role"
	SeedLabelPrefix     = "name.seed.gardener.cloud/"
	ProviderLabelPrefix = "provider.shoot.gardener.cloud/"
	IssuerRole          = "shoot-service-account-issuer"
)

// GrantAnnotation lists the clients that may name an object.
const GrantAnnotation = "garden-admission/allowed-seeds"

// SettingsConfigMap holds hardening settings.
var SettingsConfigMap = Key{SystemNamespace, "garden-admission"}

type Key struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String gives namespace/name, or the name alone.
func (k Key) String() string {
	if k.Namespace == "" {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

// splitKey takes the first two parts as namespace and name, and a single part as a name.
func splitKey(text, separator string) Key {
	parts := strings.SplitN(text, separator, 3)
	if len(parts) == 1 {
		return Key{Name: text}
	}
	return Key{parts[0], parts[1]}
}

// ShootOwnedSuffixes follow a Shoot's name in the names of the objects that belong to it.
var ShootOwnedSuffixes = map[*Resource][]string{
	Secrets:         {".ca-cluster", ".ssh-keypair", ".ssh-keypair.old", ".monitoring"},
	InternalSecrets: {".ca-client"},
	ConfigMaps:      {".ca-cluster", ".ca-kubelet"},
}

// OwningShoot gives the name of the Shoot that an object belongs to by its name.
func OwningShoot(resource *Resource, name string) (string, bool) {
	for _, suffix := range ShootOwnedSuffixes[resource] {
		if shoot, found := strings.CutSuffix(name, suffix); found {
			return shoot, true
		}
	}
	return "", false
}

// ExtensionAccountShoot gives <shoot> of a service account named extension-shoot--<shoot>--<anything>.
func ExtensionAccountShoot(account string) (string, bool) {
	rest, hasPrefix := strings.CutPrefix(account, ExtensionAccountPrefix)
	shoot, _, separated := strings.Cut(rest, "--")
	return shoot, hasPrefix && separated && shoot != ""
}

// IssuerSecretName names the Secret in IssuerNamespace that publishes a Shoot's keys.
func IssuerSecretName(project, shootUID string) string {
	return project + "--" + shootUID
}

// BootstrapTokenName names the Secret in SystemNamespace with which the gardenlet of that object bootstraps.
func BootstrapTokenName(owner Key) string {
	text := owner.Name
	if owner.Namespace != "" {
		text = owner.Namespace + "--" + owner.Name
	}
	digest := sha256.Sum256([]byte(text))
	return BootstrapTokenPrefix + hex.EncodeToString(digest[:3])
}

// BootstrapperBindingName names the ClusterRoleBinding that lets a service account bootstrap.
func BootstrapperBindingName(account Key) string {
	return BootstrapperRole + ":" + account.Namespace + ":" + account.Name
}

// BootstrapperAccount gives the service account that such a binding is named after.
func BootstrapperAccount(binding string) (Key, bool) {
	rest, found := strings.CutPrefix(binding, BootstrapperRole+":")
	return splitKey(rest, ":"), found
}
