package installer_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/install/object"
)

// The virtual cluster has room for one garden at a time.
var gardenLock sync.Mutex

var gardens int

// garden is a namespace of the runtime cluster that is ready for gardener-apiserver.
type garden struct {
	*operator
	namespace, deployment, keyring string
	ca                             authority
}

func gardenClusters() map[string]cluster {
	return map[string]cluster{"kubeconfig": runtimeCluster, "virtual-kubeconfig": virtualCluster}
}

func newGarden(t *testing.T) *garden {
	t.Parallel()
	gardenLock.Lock()
	t.Cleanup(gardenLock.Unlock)
	gardens++
	g := &garden{
		operator:  newOperator(t, gardenClusters()),
		namespace: fmt.Sprintf("garden-%d", gardens),
		ca:        newAuthority(t, "A"),
	}
	g.deployment, g.keyring = g.name("Deployment", "gardener-apiserver"),
		g.name("Secret", "gardener-apiserver-etcd-encryption-key")
	g.prepareNamespace()
	extension.with(func() {
		extension.certificate, extension.rewritten, extension.refuseWrites = g.servingCertificate, nil, false
	})
	t.Cleanup(func() {
		g.refuse("", 0, "")
		g.run(0, g.file(""), "destroy", "--yes")
	})
	return g
}

func (g *garden) prepareNamespace() {
	runtimeCluster.create(g.t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+g.namespace+"}}")
	g.trust(g.ca, g.ca)
	g.provide("ca-etcd", object.Labels{"bundle.crt": g.ca.certificate})
	g.provide("etcd-client", object.Labels{"tls.crt": g.ca.certificate, "tls.key": g.ca.key})
	g.provide("generic-token-kubeconfig",
		object.Labels{"kubeconfig": `{current-context: c, contexts: [{name: c, context: {user: u}}],
  users: [{name: u, user: {tokenFile: /var/run/secrets/gardener.cloud/shoot/generic-kubeconfig/token}}]}`})
}

func (g *garden) name(kind, name string) string { return kind + " " + g.namespace + "/" + name }

func (g *garden) file(more string) string {
	return "apiVersion: garden-installer/v1alpha1\nkind: Garden\nclusterIdentity: test\ngardenerVersion: " +
		"v1.150.0\nnamespace: " + g.namespace + "\n" + more
}

func (g *garden) provide(name string, data object.Labels) {
	runtimeCluster.delete(g.t, g.name("Secret", name))
	runtimeCluster.create(g.t,
		object.YAML(object.From(&corev1.Secret{ObjectMeta: object.Meta(g.namespace, name, nil), StringData: data})))
}

type authority struct{ certificate, key string }

func newAuthority(t *testing.T, name string) authority {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	certificate, err := certutil.NewSelfSignedCACert(certutil.Config{CommonName: name}, key)
	must(t, err)
	certificatePEM, err := certutil.EncodeCertificates(certificate)
	must(t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(key)
	must(t, err)
	return authority{string(certificatePEM), string(keyPEM)}
}

func (g *garden) trust(signer authority, bundle ...authority) {
	data := object.Labels{"ca.crt": signer.certificate, "ca.key": signer.key}
	for _, ca := range bundle {
		data["bundle.crt"] += ca.certificate
	}
	g.provide("ca-gardener", data)
}

// mounted reads the Secret behind a volume of the live Deployment.
func (g *garden) mounted(volume string) (*corev1.Secret, error) {
	deployment, err := read[appsv1.Deployment](runtimeCluster, g.deployment)
	if err != nil {
		return nil, err
	}
	volumes := deployment.Spec.Template.Spec.Volumes
	source := volumes[slices.IndexFunc(volumes, func(v corev1.Volume) bool { return v.Name == volume })]
	return read[corev1.Secret](runtimeCluster, g.name("Secret", source.Secret.SecretName))
}

func (g *garden) servingCertificate() (*tls.Certificate, error) {
	secret, err := g.mounted("server")
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	return &pair, err
}

func (g *garden) leaf() *x509.Certificate {
	pair, err := g.servingCertificate()
	must(g.t, err)
	return pair.Leaf
}

var apiServices = []string{
	"APIService v1.core.gardener.cloud", "APIService v1alpha1.operations.gardener.cloud",
	"APIService v1alpha1.security.gardener.cloud",
	"APIService v1alpha1.seedmanagement.gardener.cloud", "APIService v1beta1.core.gardener.cloud",
}

// expectTrusted checks the names of the CAs in every APIService.
func (g *garden) expectTrusted(names ...string) {
	g.t.Helper()
	for _, apiService := range apiServices {
		bundle, err := base64.StdEncoding.DecodeString(virtualCluster.field(g.t, apiService, "spec", "caBundle").(string))
		must(g.t, err)
		certificates, err := certutil.ParseCertsPEM(bundle)
		must(g.t, err)
		var got []string
		for _, certificate := range certificates {
			got = append(got, certificate.Subject.CommonName)
		}
		equal(g.t, "CAs of "+apiService, got, names)
	}
}

type encryptionKey struct {
	Name   string
	Secret []byte
}

type encryptionEntry struct {
	Resources []string
	Providers []struct {
		AESCBC *struct{ Keys []encryptionKey }
	}
}

func (g *garden) encryption() []encryptionEntry {
	secret, err := g.mounted("etcd-encryption-secret")
	must(g.t, err)
	var configuration struct{ Resources []encryptionEntry }
	must(g.t, yaml.Unmarshal(secret.Data["encryption-configuration.yaml"], &configuration))
	return configuration.Resources
}

// keys are those that new pods get, in their order.
func (g *garden) keys() []encryptionKey { return g.encryption()[0].Providers[0].AESCBC.Keys }

// secretsNamed lists the namespace's Secrets that are named by content after the prefix.
func (g *garden) secretsNamed(prefix string) []string {
	return runtimeCluster.names(g.t, g.name("Secret", ""), func(o *object.Object) bool {
		return strings.HasPrefix(o.GetName(), prefix+"-") && len(o.GetName()) == len(prefix)+9
	})
}

var opaqueWord = regexp.MustCompile(`[A-Za-z0-9+]{24,}`)

// expectNoSecretIn looks for the values of the namespace's Secrets, plain and encoded, and for keys within them.
func (g *garden) expectNoSecretIn(output string) {
	g.t.Helper()
	for _, name := range runtimeCluster.names(g.t, g.name("Secret", ""), func(*object.Object) bool { return true }) {
		for key, value := range get[corev1.Secret](g.t, runtimeCluster, name).Data {
			// Certificates are public, and part of the APIServices.
			if strings.HasSuffix(key, ".crt") {
				continue
			}
			for _, part := range append(opaqueWord.FindAllString(string(value), -1), string(value),
				base64.StdEncoding.EncodeToString(value)) {
				if len(part) >= 13 && strings.Contains(output, part) {
					g.t.Errorf("the output shows key %s of %s", key, name)
				}
			}
		}
	}
}
