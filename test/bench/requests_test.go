package bench_test

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/state"
	"example.com/garden-admission/test/internal/rig"
)

// A Shoot of 15 KB, as gardener-apiserver stores one.
//
//go:embed testdata/shoot.json
var shootJSON []byte

func withData(resource *gardener.Resource, name, key, value string) *unstructured.Unstructured {
	object := rig.Object(resource, "garden-p0", name)
	object.Object["data"] = map[string]any{key: value}
	return object
}

func BenchmarkRequest(b *testing.B) {
	handler := generate(10_000).endpoints(b).Handler(nil)
	shoot, member := &unstructured.Unstructured{}, rig.User{Username: "member"}
	rig.Must(b, shoot.UnmarshalJSON(shootJSON))
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	kubeconfig := fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"users": [{"name": "u", "user": {"client-certificate-data": %q, "client-key-data": %q}}],
		"clusters": [{"name": "c", "cluster": {"server": "https://api.example.org", "certificate-authority-data": %q}}],
		"contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}]}`,
		encoded(strings.Repeat("c", 1500)), encoded(strings.Repeat("k", 2400)), encoded(strings.Repeat("a", 1400)))
	kubeconfigYAML, err := yaml.JSONToYAML([]byte(kubeconfig))
	rig.Must(b, err)
	secret := func(text string) any {
		return rig.AdmissionReview(member, withData(gardener.Secrets, "access", "kubeconfig", encoded(text)), nil)
	}
	policy := func(text string) any {
		return rig.AdmissionReview(member, withData(gardener.ConfigMaps, "audit-policy", "policy", text),
			withData(gardener.ConfigMaps, "audit-policy", "policy", "old"))
	}
	for _, c := range []struct {
		name, path string
		review     any
	}{
		{"seed reads a secret", rig.SeedAuthorizer, rig.AccessReview(rig.Gardenlet("s1"), "get", gardener.Secrets,
			"garden-p0", "infra")},
		{"shoot size", "/webhooks/validate-resource-size", rig.AdmissionReview(member, shoot, shoot)},
		{"shoot audit policy", "/webhooks/audit-policies", rig.AdmissionReview(member, shoot, shoot)},
		{"secret by a member", "/webhooks/admission/seedrestriction", secret(kubeconfig)},
		{"kubeconfig in JSON", "/webhooks/validate-kubeconfig-secrets",
			secret(strings.Join(strings.Fields(kubeconfig), " "))},
		{"kubeconfig in YAML", "/webhooks/validate-kubeconfig-secrets", secret(string(kubeconfigYAML))},
		{"audit policy in JSON", "/webhooks/audit-policies",
			policy(`{"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [{"level": "None"}]}`)},
		{"audit policy in YAML", "/webhooks/audit-policies",
			policy("apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n- level: None\n")},
	} {
		body, err := json.Marshal(c.review)
		rig.Must(b, err)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				request, err := http.NewRequest(http.MethodPost, c.path, bytes.NewReader(body))
				rig.Must(b, err)
				request.Header.Set("Content-Type", "application/json")
				response := httptest.NewRecorder()
				handler.ServeHTTP(response, request)
				if !bytes.Contains(response.Body.Bytes(), []byte(`"allowed":true`)) {
					b.Fatal(response.Body)
				}
			}
		})
	}
}

func BenchmarkTrimShoot(b *testing.B) {
	b.SetBytes(int64(len(shootJSON)))
	for b.Loop() {
		state.KindOf(gardener.Shoots).Trim(shootJSON)
	}
}
