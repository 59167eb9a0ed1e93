// Package bounds_test measures what one request can cost. It reads Linux's accounts of the process.
package bounds_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"example.com/garden-admission/pkg/handlers"
)

const (
	settings = `
apiVersion: admissioncontroller.config.gardener.cloud/v1alpha1
kind: AdmissionControllerConfiguration
server:
  resourceAdmissionConfiguration:
    limits: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], size: 100Ki}]`
	garden = `
apiVersion: core.gardener.cloud/v1beta1
kind: Shoot
metadata: {namespace: garden-p, name: web}
spec:
  kubernetes:
    kubeAPIServer:
      auditConfig: {auditPolicy: {configMapRef: {name: c}}}
      structuredAuthentication: {configMapName: c}
      structuredAuthorization: {configMapName: c, kubeconfigs: [{authorizerName: a, secretName: s}]}`
)

func newHandler(t testing.TB) http.Handler {
	handler, err := handlers.New(t.Context(), handlers.Options{
		Config: []byte(settings), Manifests: fstest.MapFS{"garden.yaml": {Data: []byte(garden)}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return handler
}

type request struct{ path, body string }

const member = `{"username":"member"}`

// update makes the review of an UPDATE. The objects are their members after apiVersion and kind.
func update(path, user, groupVersion, kind, members, oldMembers string) request {
	group, version, _ := strings.Cut(groupVersion, "/")
	head := fmt.Sprintf(`{"apiVersion":%q,"kind":%q,`, strings.TrimPrefix(groupVersion, "/"), kind)
	return request{"/webhooks/" + path, fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","request":{"uid":"u",`+
		`"kind":{"group":%q,"version":%q,"kind":%q},"resource":{"group":%[1]q,"version":%[2]q,"resource":"%[4]ss"},`+
		`"namespace":"garden-p","name":"c","operation":"UPDATE","userInfo":%s,"object":%s},"oldObject":%s}}}`,
		group, version, kind, strings.ToLower(kind), user, head+members, head+oldMembers)}
}

func withData(path, kind, key, value string) request {
	data, _ := json.Marshal(map[string]string{key: value}) // strings always encode
	return update(path, member, "/v1", kind, `"data":`+string(data), `"data":{}`)
}

// A documentType says where a tenant's text goes, and how a valid one starts.
type documentType struct{ name, path, key, head string }

var (
	kubeconfig     = documentType{"kubeconfig", "validate-kubeconfig-secrets", "kubeconfig", "kind: Config\n"}
	auditPolicy    = documentType{"audit", "audit-policies", "policy", "apiVersion: audit.k8s.io/v1\nkind: Policy\n"}
	authentication = documentType{"authentication", "authentication-configuration", "config.yaml",
		"apiVersion: apiserver.config.k8s.io/v1beta1\nkind: AuthenticationConfiguration\n"}
	authorization = documentType{"authorization", "authorization-configuration", "config.yaml",
		"apiVersion: apiserver.config.k8s.io/v1beta1\nkind: AuthorizationConfiguration\n"}
)

func (d documentType) with(text string) request {
	if d == kubeconfig {
		return withData(d.path, "Secret", d.key, base64.StdEncoding.EncodeToString([]byte(d.head+text)))
	}
	return withData(d.path, "ConfigMap", d.key, d.head+text)
}

type cost struct {
	cpu time.Duration
	// peakMiB is how far resident memory rose, garbage included.
	peakMiB float64
}

func measure(t testing.TB, handler http.Handler, r request) (cost, *admissionv1.AdmissionResponse) {
	call := httptest.NewRequest(http.MethodPost, r.path, strings.NewReader(r.body))
	call.Header.Set("Content-Type", "application/json")
	response := httptest.NewRecorder()
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil { // resets the peak
		t.Fatal(err)
	}
	before := used(t)
	handler.ServeHTTP(response, call)
	after := used(t)
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(response.Body.Bytes(), &review); err != nil {
		t.Fatal(err)
	}
	return cost{after.cpu - before.cpu, after.peakMiB - before.peakMiB}, review.Response
}

func used(t testing.TB) cost {
	var usage syscall.Rusage
	var peakKiB float64
	status, err := os.ReadFile("/proc/self/status")
	if _, peak, _ := strings.Cut(string(status), "VmHWM:"); err == nil {
		_, err = fmt.Sscan(peak, &peakKiB)
	}
	if err != nil || syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		t.Fatal("reading the process's usage:", err)
	}
	return cost{time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), peakKiB / 1024}
}
