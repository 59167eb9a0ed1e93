package apiserver

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"net/http"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"example.com/garden-admission/internal/install/input"
	"example.com/garden-admission/internal/install/object"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAdmissionFiles(t *testing.T) {
	const empty = "apiVersion: apiserver.config.k8s.io/v1\nkind: WebhookAdmissionConfiguration\nkubeConfigFile: "
	const mounted = "/etc/kubernetes/admission-kubeconfigs/mutatingadmissionwebhook-kubeconfig.yaml\n"
	stated := object.Fields{"apiVersion": configAPIVersion, "kind": webhookConfigKind, "kubeConfigFile": "/elsewhere"}
	for name, test := range map[string]struct {
		plugin Plugin
		want   string
	}{
		"webhooks, nothing":         {Plugin{Name: "MutatingAdmissionWebhook"}, ""},
		"webhooks, kubeconfig only": {Plugin{Name: "MutatingAdmissionWebhook", kubeconfig: []byte("k")}, empty + mounted},
		"webhooks, both": {Plugin{Name: "MutatingAdmissionWebhook", Config: stated, kubeconfig: []byte("k")},
			empty + mounted},
		"webhooks, config only":  {Plugin{Name: "ValidatingAdmissionWebhook", Config: stated}, empty + "\"\"\n"},
		"other, kubeconfig only": {Plugin{Name: "Other", kubeconfig: []byte("k")}, ""},
		"other, config only":     {Plugin{Name: "Other", Config: stated}, empty + "/elsewhere\n"},
	} {
		files, kubeconfigs := (&Values{Admission: Admission{Enabled: []Plugin{test.plugin}}}).admissionFiles()
		stem := strings.ToLower(test.plugin.Name)
		listed := strings.Contains(files[admissionConfigKey],
			"- name: "+test.plugin.Name+"\n  path: /etc/kubernetes/admission/"+stem+".yaml\n")
		if files[stem+".yaml"] != test.want || listed != (test.want != "") ||
			!reflect.DeepEqual(kubeconfigs[stem+"-kubeconfig.yaml"], test.plugin.kubeconfig) {
			t.Errorf("%s: got %q and %q", name, files, kubeconfigs)
		}
	}
}

func TestObjectsFollowTheClusters(t *testing.T) {
	v := &Values{TopologyAwareRouting: true, GardenerVersion: "v1.150.0"}
	v.setDefaults()
	f := must(v.assumedFacts())
	for version, want := range map[string]string{"1.33.9": "PreferClose", "v1.34.0-eks-1": "PreferSameZone"} {
		f.runtimeVersion = input.Version(version)
		if got := object.YAML(v.runtimeService(f)); !strings.Contains(got, "trafficDistribution: "+want) {
			t.Errorf("%s: want %s in:\n%s", version, want, got)
		}
	}
	if got := endpointSlice(netip.MustParseAddr("fd00::1")).Object["addressType"]; got != "IPv6" {
		t.Errorf("an IPv6 address has the type %v", got)
	}
	got := v.configuration(f).admissionKubeconfigs.GetName()
	if got != "gardener-apiserver-admission-kubeconfigs-e3b0c442" {
		t.Errorf("without kubeconfigs, the Secret is named %s", got)
	}
}

var start = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func caSecret(key *ecdsa.PrivateKey, lifetime time.Duration, isCA bool) map[string][]byte {
	template := &x509.Certificate{NotBefore: start, NotAfter: start.Add(lifetime), IsCA: isCA, BasicConstraintsValid: true}
	template.Subject.CommonName = "ca"
	certificate := encodeCertificate(must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)))
	return map[string][]byte{"ca.crt": certificate, "ca.key": must(keyutil.MarshalPrivateKeyToPEM(key)),
		bundleKey: certificate}
}

func TestServerCertificateIsReusedWhileItServes(t *testing.T) {
	key := newKey()
	ca := must(parseAuthority(caSecret(key, 100*day, true), start))
	pair := must(ca.issue("garden", start))
	leaf := must(certutil.ParseCertsPEM(pair.certificate))[0]
	names := "gardener-apiserver gardener-apiserver.garden gardener-apiserver.garden.svc " +
		"gardener-apiserver.garden.svc.cluster.local " +
		"gardener-apiserver.kube-system gardener-apiserver.kube-system.svc gardener-apiserver.kube-system.svc.cluster.local"
	if strings.Join(leaf.DNSNames, " ") != names || leaf.Subject.CommonName != "gardener-apiserver" ||
		!leaf.NotAfter.Equal(ca.certificate.NotAfter) {
		t.Errorf("issued %s for %v until %s", leaf.Subject, leaf.DNSNames, leaf.NotAfter)
	}
	prolonged, other := must(parseAuthority(caSecret(key, 900*day, true), start)),
		must(parseAuthority(caSecret(newKey(), 100*day, true), start))
	for name, test := range map[string]struct {
		ca        authority
		pair      keyPair
		namespace string
		age       time.Duration
		reused    bool
	}{
		"fresh":                       {ca, pair, "garden", 0, true},
		"ending with its CA":          {ca, pair, "garden", 99 * day, true},
		"fresh under a prolonged CA":  {prolonged, pair, "garden", 60 * day, true},
		"ending under a prolonged CA": {prolonged, pair, "garden", 80 * day, false},
		"another CA of the same name": {other, pair, "garden", 0, false},
		"another namespace":           {ca, pair, "other", 0, false},
		"without its key":             {ca, keyPair{certificate: pair.certificate}, "garden", 0, false},
	} {
		if err := test.ca.verify(test.pair, test.namespace, start.Add(test.age)); (err == nil) != test.reused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestUnusableAuthorities(t *testing.T) {
	with := func(entry string, change func(map[string][]byte) []byte) map[string][]byte {
		data := caSecret(newKey(), 100*day, true)
		data[entry] = change(data)
		return data
	}
	for want, data := range map[string]map[string][]byte{
		"is valid only from":          caSecret(newKey(), time.Hour, true),
		"not the certificate of a CA": caSecret(newKey(), 100*day, false),
		"and its key": with("ca.key", func(map[string][]byte) []byte {
			return must(keyutil.MarshalPrivateKeyToPEM(newKey()))
		}),
		"holds a private key": with(bundleKey, func(data map[string][]byte) []byte {
			return append(data["ca.key"], data["ca.crt"]...)
		}),
	} {
		if _, err := parseAuthority(data, start.Add(day)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTransitionalBundle(t *testing.T) {
	certificates := map[rune][]byte{}
	bundle := func(names string) (pem []byte) {
		for _, name := range names {
			if certificates[name] == nil {
				certificates[name] = caSecret(newKey(), day, true)["ca.crt"]
			}
			pem = append(pem, certificates[name]...)
		}
		return pem
	}
	for _, test := range []struct{ live, wanted, want string }{
		{"", "A", ""}, {"A", "A", ""}, {"A", "AB", ""}, {"BA", "AB", ""},
		{"AB", "B", "AB"}, {"A", "B", "AB"}, {"AB", "CB", "ABC"},
	} {
		if got := transitionalBundle(bundle(test.live), bundle(test.wanted)); string(got) != string(bundle(test.want)) {
			t.Errorf("%+v: got another bundle", test)
		}
	}
}

func TestOnlyADeletedObjectNeedsNoRewrite(t *testing.T) {
	resource := servedAPIs[0].WithResource("shootstates")
	for name, test := range map[string]struct {
		err  error
		want bool
	}{
		"deleted":           {apierrors.NewNotFound(resource.GroupResource(), "one"), true},
		"namespace is gone": {apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, "one"), false},
		"another object":    {apierrors.NewNotFound(resource.GroupResource(), "two"), false},
		"answered by a proxy": {apierrors.NewGenericServerResponse(http.StatusNotFound, http.MethodPatch,
			resource.GroupResource(), "one", "", 0, true), false},
		"conflict": {apierrors.NewConflict(resource.GroupResource(), "one", nil), false},
	} {
		if got := isDeleted(test.err, resource, "one"); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
