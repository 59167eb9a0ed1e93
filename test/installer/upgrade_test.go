package installer_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/keyutil"

	"example.com/garden-admission/internal/install/object"
)

// The releases whose stored state is in testdata.
const firstRelease, secondRelease = "67977f4", "c460e9d"

func fixture(t *testing.T, name string) string {
	content, err := os.ReadFile("testdata/" + name)
	must(t, err)
	return string(content)
}

// replay stores the objects of a fixture as its release did.
func replay(t *testing.T, name string, fill func(placeholder string) string) {
	for line := range strings.Lines(fixture(t, name)) {
		var request struct {
			InVirtual, Applied bool
			Object             *object.Object
		}
		must(t, json.Unmarshal([]byte(os.Expand(line, fill)), &request))
		target := runtimeCluster
		if request.InVirtual {
			target = virtualCluster
		}
		client, short := target.resource(object.RefOf(request.Object).String())
		var err error
		if request.Applied {
			_, err = client.Apply(background, short, request.Object,
				metav1.ApplyOptions{FieldManager: "garden-installer", Force: true})
		} else {
			_, err = client.Create(background, request.Object, metav1.CreateOptions{FieldManager: "garden-installer"})
		}
		must(t, err)
	}
}

// oldHash is the suffix that both releases gave to values, which are in the order of their keys.
func oldHash(values ...string) string {
	var digests string
	for _, value := range values {
		digests += fmt.Sprintf("%x", sha256.Sum256([]byte(value)))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(digests)))[:8]
}

// oldServerCertificate has the fields that both releases set. Its key is shorter, to save time.
func (g *garden) oldServerCertificate() (certificate, key string) {
	ca, err := tls.X509KeyPair([]byte(g.ca.certificate), []byte(g.ca.key))
	must(g.t, err)
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	must(g.t, err)
	names := []string{"gardener-apiserver"}
	for _, namespace := range []string{g.namespace, "kube-system"} {
		host := "gardener-apiserver." + namespace
		names = append(names, host, host+".svc", host+".svc.cluster.local")
	}
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: names[0]}, DNSNames: names, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: ca.Leaf.NotAfter,
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca.Leaf, private.Public(), ca.PrivateKey)
	must(g.t, err)
	keyPEM, err := keyutil.MarshalPrivateKeyToPEM(private)
	must(g.t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(keyPEM)
}

// installAs leaves a garden in the middle of a key rotation, and returns its file.
func (g *garden) installAs(release string) string {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	newKey := func() string { return encode((rand.Text() + rand.Text())[:32]) }
	values := map[string]string{"NAMESPACE": g.namespace, "KEY_1": newKey(), "KEY_2": newKey()}
	fill := func(placeholder string) string {
		switch placeholder {
		case "TOKEN":
			return encode(requestToken(g.t, 90*24*time.Hour))
		case "RUNTIME_UID":
			return runtimeCluster.field(g.t, "Namespace kube-system", "metadata", "uid").(string)
		case "VIRTUAL_UID":
			return virtualCluster.field(g.t, "Namespace kube-system", "metadata", "uid").(string)
		case "CLUSTER_IP":
			return runtimeCluster.field(g.t, g.name("Service", "gardener-apiserver"), "spec", "clusterIP").(string)
		}
		return values[placeholder]
	}
	configuration := os.Expand(fixture(g.t, release+"/encryption-configuration.yaml"), fill)
	values["ENCRYPTION_CONFIGURATION"], values["ENCRYPTION_HASH"] = encode(configuration), oldHash(configuration)
	certificate, key := g.oldServerCertificate()
	values["SERVER_CERTIFICATE"], values["SERVER_KEY"] = encode(certificate), encode(key)
	values["SERVER_HASH"], values["SIGNING_KEY"] = oldHash(certificate, key), encode(key)
	values["CA_BUNDLE"] = encode(g.ca.certificate)
	replay(g.t, release+"/garden.jsonl", fill)
	g.write("webhook.kubeconfig", "users: [{name: '*', user: {}}]\n")
	return os.Expand(fixture(g.t, "garden.yaml"), fill)
}

var hashSuffix = regexp.MustCompile(`-[0-9a-f]{8}\b`)

// allSecrets gives the data of the namespace's Secrets, by their names without a hash.
func (g *garden) allSecrets() map[string][]map[string][]byte {
	secrets := map[string][]map[string][]byte{}
	for _, name := range runtimeCluster.names(g.t, g.name("Secret", ""), func(*object.Object) bool { return true }) {
		stem := hashSuffix.ReplaceAllString(name, "")
		secrets[stem] = append(secrets[stem], get[corev1.Secret](g.t, runtimeCluster, name).Data)
	}
	return secrets
}

// changes lists what an apply has reported, without the hashes in names.
func changes(output string) []string {
	return regexp.MustCompile(`(created|updated|deleted) .*`).FindAllString(hashSuffix.ReplaceAllString(output, ""), -1)
}

func TestGardenOfEachRelease(t *testing.T) {
	t.Parallel()
	for _, release := range []string{firstRelease, secondRelease} {
		t.Run(release, func(t *testing.T) {
			g := newGarden(t)
			file := g.installAs(release)
			secrets, keys := g.allSecrets(), g.keys()
			g.expectWrongClustersRefused(file)

			// The configuration gets new names. The old ones stay for as long as pods may mount them.
			g.freeze(true)
			g.run(0, file, "apply", "--wait=false")
			equal(t, "deletions before the rollout", g.written("DELETE"), []string(nil))
			equal(t, "writes of the Deployment", len(g.written("/deployments/")), 1)
			g.freeze(false)
			g.run(0, file, "apply")
			equal(t, "writes of the Deployment by the next apply", g.written("/deployments/"), []string(nil))
			g.run(0, file, "diff")
			if !reflect.DeepEqual(g.allSecrets(), secrets) {
				t.Error("a Secret is lost, left over or changed")
			}

			// The same kubeconfig for another plugin gives the same values under another key.
			file = strings.Replace(file, "ValidatingAdmissionWebhook", "MutatingAdmissionWebhook", 1)
			g.run(0, strings.Replace(file, "retireKeysBefore: 1", "retireKeysBefore: 2", 1), "apply", "--yes")
			kubeconfigs, err := g.mounted("admission-kubeconfigs")
			must(t, err)
			contains(t, string(kubeconfigs.Data["mutatingadmissionwebhook-kubeconfig.yaml"]), "users:")
			equal(t, "keys after the rotation", g.keys(), keys[:1])
			extension.with(func() { equal(t, "rewritten", extension.rewritten, []string{"internalsecrets", "shootstates"}) })
		})
	}
}

func TestInventoriesWithoutPeersAreMatchedByTokenOrAddress(t *testing.T) {
	g := newGarden(t)
	file := g.installAs(firstRelease)
	// Another garden's virtual cluster has the same objects, with another ServiceAccount and another address.
	const slice = "EndpointSlice kube-system/gardener-apiserver"
	const access, lost = "shoot-access-gardener-apiserver", "data: {token: bG9zdA==}"
	token := runtimeCluster.field(t, g.name("Secret", access), "data", "token")
	must(t, runtimeCluster.patch(g.name("Secret", access), lost))
	contains(t, g.run(1, file, "diff"), "token for the virtual cluster is refused")
	must(t, virtualCluster.patch(slice, "endpoints: [{addresses: [192.0.2.7]}]"))
	contains(t, g.run(2, file, "apply"), "the virtual cluster is served by another garden")
	must(t, runtimeCluster.patch(g.name("Secret", access), fmt.Sprintf("data: {token: %s}", token)))
	contains(t, g.run(1, file, "diff"), "-  - 192.0.2.7")
}

func TestSeedOfEachRelease(t *testing.T) {
	t.Parallel()
	const endpoint, probe = " seed/dependency-watchdog-endpoint", " seed/dependency-watchdog-probe"
	renamed := []string{
		"created ConfigMap" + endpoint + "-config", "updated Deployment" + endpoint,
		"deleted ConfigMap" + endpoint + "-config",
		"created ConfigMap" + probe + "-config", "updated Deployment" + probe, "deleted ConfigMap" + probe + "-config",
	}
	for release, inIstio := range map[string][]string{
		// These get the access log, and their zone.
		firstRelease: {"updated ConfigMap istio-system/istio", "updated Deployment istio-system/istiod",
			"updated Deployment istio-ingress--a/istio-ingressgateway",
			"updated Deployment istio-ingress--b/istio-ingressgateway"},
		secondRelease: {"updated Deployment istio-system/istiod"},
	} {
		t.Run(release, func(t *testing.T) {
			o := newSeed(t)
			replay(t, release+"/seed.jsonl", func(text string) string { return "${" + text + "}" })
			file := fixture(t, "seed.yaml")
			output := o.run(0, file, "apply")
			equal(t, "changes", changes(output), slices.Concat(inIstio, renamed))
			equal(t, "objects", runtimeCluster.members(t, "seed/"), rendered(t, o, file))
			contains(t, output, "which is not in networks.services")
			contains(t, runtimeCluster.field(t, "ConfigMap istio-system/istio", "data", "mesh").(string),
				"accessLogFile: /dev/stdout")
			contains(t, object.YAML(runtimeCluster.field(t, "Deployment istio-ingress--b/istio-ingressgateway", "spec",
				"template", "spec", "affinity", "nodeAffinity")), "required", "key: topology.kubernetes.io/zone", "- b\n")
		})
	}
}
