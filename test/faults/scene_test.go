package faults_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

const (
	prefix = "gardener_admission_controller_"

	namespaceDeletion = "/webhooks/validate-namespace-deletion"
	kubeconfigSecrets = "/webhooks/validate-kubeconfig-secrets"
	resourceSize      = "/webhooks/validate-resource-size"
	seedRestriction   = "/webhooks/admission/seedrestriction"
)

var (
	tenant = rig.User{Username: "tenant", Groups: []string{"system:authenticated"}}
	scenes atomic.Int32
)

// scene is a project with two seeds, and a server that is yet to be started behind a proxy.
// The Shoot web runs on the seed home and uses the Secret cloud; the seed away has nothing.
// In manifests and names, $id, $ns, $home and $away stand for the scene's own.
type scene struct {
	*rig.Server
	t                  *testing.T
	garden             *rig.Garden
	proxy              *proxy
	id, ns, home, away string
}

// newScene lets the test run in parallel, in the shared garden.
func newScene(t *testing.T) *scene {
	t.Parallel()
	return sceneIn(t, sharedGarden(t))
}

func sceneIn(t *testing.T, garden *rig.Garden) *scene {
	id := fmt.Sprint("p", scenes.Add(1))
	s := &scene{t: t, garden: garden, proxy: newProxy(t, garden.Controller), id: id, ns: "garden-" + id,
		home: id + "-home", away: id + "-away"}
	s.Server = rig.NewServer(t, s.proxy.kubeconfig)
	s.put(
		projectNamespace("$id"), manifest(gardener.Projects, "", "$id", "spec: {namespace: $ns}"),
		seed("$home", "2099-01-01T00:00:00Z"),
		seed("$away", "2099-01-01T00:00:00Z"), manifest(gardener.Secrets, "$ns", "cloud", ""), binding("cloud"),
		shoot("web", "$home"))
	return s
}

func (s *scene) run() *scene {
	s.t.Helper()
	s.Start(s.t).WaitReady(s.t)
	return s
}

// runUnready waits only for the listeners.
func (s *scene) runUnready() {
	s.t.Helper()
	s.Start(s.t)
	rig.Eventually(s.t, "the server is alive", func() bool { return s.passes("/healthz") })
}

func (s *scene) passes(probe string) bool {
	code, _ := s.Get(s.ProbesURL + probe)
	return code == http.StatusOK
}

func (s *scene) expand(text string) string {
	return strings.NewReplacer("$id", s.id, "$ns", s.ns, "$home", s.home, "$away", s.away).Replace(text)
}

func (s *scene) put(manifests ...string) {
	s.t.Helper()
	s.garden.Put(s.t, rig.YAML(s.expand(strings.Join(manifests, "\n---\n"))))
}

func (s *scene) object(text string) *unstructured.Unstructured {
	return rig.Objects(s.t, rig.YAML(s.expand(text)))[0]
}

func (s *scene) limitSize(size string) {
	s.Section("server", "resourceAdmissionConfiguration")["limits"] = []any{
		map[string]any{"apiGroups": []string{""}, "apiVersions": []string{"*"},
			"resources": []string{"configmaps", "secrets"}, "size": size},
	}
}

type question struct {
	seed, verb      string
	resource        *gardener.Resource
	namespace, name string
}

func readsCloud(seed string) question { return question{seed, "get", gardener.Secrets, "$ns", "cloud"} }

func (s *scene) may(q question) bool {
	s.t.Helper()
	return s.May(s.t, s.expand(q.seed), q.verb, q.resource, s.expand(q.namespace), s.expand(q.name))
}

func (s *scene) is(allowed bool, q question) {
	s.t.Helper()
	if s.may(q) != allowed {
		s.t.Errorf("%v: want allowed = %t", q, allowed)
	}
}

func (s *scene) becomes(allowed bool, q question) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%v has allowed = %t", q, allowed), func() bool { return s.may(q) == allowed })
}

// arrives waits until the graph allows something. An allow alone proves nothing, because it may rest on a live read.
func (s *scene) arrives(q question) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("the graph allows %v", q), func() bool {
		before, _ := s.Metric(s.t, prefix+"decisions_total", `reason="path-found-live"`)
		allowed := s.may(q)
		after, _ := s.Metric(s.t, prefix+"decisions_total", `reason="path-found-live"`)
		return allowed && after == before
	})
}

// catchUp waits until the server has applied every change of a Shoot so far: a kind's events arrive in order.
func (s *scene) catchUp() {
	s.t.Helper()
	name := fmt.Sprint("marker", scenes.Add(1))
	s.put(manifest(gardener.Shoots, "$ns", name, "spec: {seedName: $home}"))
	s.arrives(question{"$home", "patch", gardener.Shoots, "$ns", name})
}

// answers holds a verdict to its code, which is 200 for an allow.
func (s *scene) answers(code int32, path string, review any) *admissionv1.AdmissionResponse {
	s.t.Helper()
	response := s.Admit(s.t, path, review)
	if response.Allowed != (code == http.StatusOK) || response.Result.Code != code {
		s.t.Errorf("%s: got %+v, want the code %d", path, response, code)
	}
	return response
}

func (s *scene) creation(text string) *admissionv1.AdmissionReview {
	return rig.AdmissionReview(tenant, s.object(text), nil)
}

func (s *scene) staleness(resource *gardener.Resource) float64 {
	s.t.Helper()
	seconds, found := s.Metric(s.t, prefix+"garden_staleness_seconds", `kind="`+resource.Kind+`"`)
	if !found {
		s.t.Fatalf("the staleness of %s has no series", resource.Kind)
	}
	return seconds
}

func (s *scene) becomesStale(stale bool, resource *gardener.Resource) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("%s has stale = %t", resource.Kind, stale), func() bool {
		return s.staleness(resource) > 0 == stale
	})
}

// logged counts the log's lines that have all the parts.
func (s *scene) logged(parts ...string) (lines int) {
	for line := range strings.Lines(s.Log(s.t)) {
		if hasAll(line, parts...) {
			lines++
		}
	}
	return lines
}

func (s *scene) awaitLog(parts ...string) {
	s.t.Helper()
	rig.Eventually(s.t, fmt.Sprintf("the log has %q", parts), func() bool { return s.logged(parts...) > 0 })
}

func hasAll(text string, parts ...string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

func manifest(resource *gardener.Resource, namespace, name, fields string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\n%s\nmetadata:\n  namespace: %q\n  name: %s", resource.APIVersion(),
		resource.Kind, fields, namespace, name)
}

// with adds a field to a manifest's metadata.
func with(text, metadata string) string { return text + "\n  " + metadata }

func projectNamespace(project string) string {
	return with(manifest(gardener.Namespaces, "", "garden-"+project, ""),
		"labels: {gardener.cloud/role: project, project.gardener.cloud/name: "+project+"}")
}

func seed(name, expiry string) string {
	return manifest(gardener.Seeds, "", name, fmt.Sprintf("status: {clientCertificateExpirationTimestamp: %q}", expiry))
}

func binding(secret string) string {
	return manifest(gardener.CredentialsBindings, "$ns", "cloud",
		"credentialsRef: {apiVersion: v1, kind: Secret, namespace: $ns, name: "+secret+"}")
}

func shoot(name, seed string, spec ...string) string {
	return manifest(gardener.Shoots, "$ns", name, fmt.Sprintf("spec: {seedName: %s, credentialsBindingName: cloud, %s}",
		seed, strings.Join(spec, ", ")))
}

func kubeconfig(cluster, user string) string {
	return fmt.Sprintf("clusters: [{name: c, cluster: {%s}}]\nusers: [{name: u, user: {%s}}]\n"+
		"contexts: [{name: c, context: {cluster: c, user: u}}]\ncurrent-context: c\n", cluster, user)
}

func kubeconfigSecret(text string) string {
	return manifest(gardener.Secrets, "$ns", "access",
		"data: {kubeconfig: "+base64.StdEncoding.EncodeToString([]byte(text))+"}")
}

var (
	safeSecret   = kubeconfigSecret(kubeconfig("", "token: inline"))
	unsafeSecret = kubeconfigSecret(kubeconfig("", "tokenFile: /token"))
)

func configMap(size int) string {
	return manifest(gardener.ConfigMaps, "$ns", "filled", "data: {text: "+strings.Repeat("x", size)+"}")
}
