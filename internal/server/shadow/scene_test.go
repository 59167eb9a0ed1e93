package shadow

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"

	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/source/manifest"
	"example.com/garden-admission/internal/source/sample"
)

const (
	seedAuthorizer = "/webhooks/auth/seed"
	restriction    = "/webhooks/admission/seedrestriction"
	kubeconfigs    = "/webhooks/validate-kubeconfig-secrets"
	providerLabels = "/webhooks/sync-provider-secret-labels"
	gardenlet      = `"gardener.cloud:system:seed:aws-eu","groups":["gardener.cloud:system:seeds"]`
	secretValue    = "aHVudGVyMg=="
)

func access(verb, resource, name, more string) string {
	return fmt.Sprintf(`{"spec":{"user":%s,"resourceAttributes":{"verb":%q,"resource":%q,"namespace":"garden-shop",`+
		`"name":%q}%s}}`, gardenlet, verb, resource, name, more)
}

func creation(kind, name string) string {
	return fmt.Sprintf(`{"request":{"uid":"1","operation":"CREATE","userInfo":{"username":%s},"namespace":"garden-shop",`+
		`"name":%q,"kind":{"version":"v1","kind":%q},"resource":{"version":"v1","resource":"%ss"},"object":`+
		`{"apiVersion":"v1","kind":%[3]q,"metadata":{"namespace":"garden-shop","name":%[2]q},"data":{"key":%[5]q}}}}`,
		gardenlet, name, kind, strings.ToLower(kind), secretValue)
}

func bucketDeletion(name, seed string) string {
	return fmt.Sprintf(`{"request":{"operation":"DELETE","userInfo":{"username":%s},"name":%q,"resource":`+
		`{"group":"core.gardener.cloud","resource":"backupbuckets"},"oldObject":{"apiVersion":`+
		`"core.gardener.cloud/v1beta1","kind":"BackupBucket","spec":{"seedName":%q}}}}`, gardenlet, name, seed)
}

var (
	ownSecret     = access("get", "secrets", "aws-credentials", "")
	foreignSecret = access("get", "secrets", "unused", "")
)

const (
	allow     = `{"status":{"allowed":true}}`
	noOpinion = `{"status":{"allowed":false}}`
	admit     = `{"response":{"allowed":true}}`
)

func refusal(code int) string {
	return fmt.Sprintf(`{"response":{"allowed":false,"status":{"code":%d,"message":"bad %s"}}}`, code, secretValue)
}

func patch(steps string) string {
	return `{"response":{"allowed":true,"patch":"` + base64.StdEncoding.EncodeToString([]byte(steps)) + `"}}`
}

// answering gives the bodies in turn, and then the last for good.
func answering(bodies ...string) http.HandlerFunc {
	var asked atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, bodies[min(int(asked.Add(1)), len(bodies))-1])
	}
}

const quarantine = `{"apiVersion":"v1","kind":"Namespace",` +
	`"metadata":{"name":"seed-aws-eu","labels":{"garden-admission/quarantine":"true"}}}`

// sampleSet serves the sample garden, or else the given manifest alone.
func sampleSet(t testing.TB, overrides config.Overrides, instead ...string) *endpoints.Set {
	source := sample.Garden()
	if len(instead) > 0 {
		source = manifest.Paths([]string{"-"}, strings.NewReader(instead[0]), nil)
	}
	cfg, _, configErr := config.Parse(nil, overrides)
	snapshot, err := manifest.Load(source, logr.Discard())
	if err := cmp.Or(configErr, err); err != nil {
		t.Fatal(err)
	}
	return endpoints.New(cfg, snapshot.Garden, snapshot, logr.Discard())
}

type scene struct {
	*Shadow
	mux    *http.ServeMux
	mu     sync.Mutex
	logged strings.Builder
}

func newScene(t testing.TB, gardeners http.Handler) *scene {
	return newSceneOf(t, sampleSet(t, config.Overrides{Hardening: "enforce"}), gardeners)
}

// newSceneOf takes it as known that the child has every path.
func newSceneOf(t testing.TB, set *endpoints.Set, gardeners http.Handler) *scene {
	server := httptest.NewTLSServer(gardeners)
	t.Cleanup(server.Close)
	s := &scene{}
	s.Shadow = New(Options{}, set, funcr.New(func(_, line string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.logged.WriteString(line + "\n")
	}, funcr.Options{}))
	s.child, s.pauses = &child{webhooks: server.Listener.Addr().String(), version: "v1.150.0"}, []time.Duration{0, 0}
	s.mux = s.Handler()
	for _, path := range []string{seedAuthorizer, restriction, kubeconfigs, providerLabels} {
		s.lacks.Store(path, false)
	}
	return s
}

func (s *scene) post(path, body string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(http.MethodPost, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	s.mux.ServeHTTP(response, request)
	return response
}

// settled waits for every comparison, and gives what they came to.
func (s *scene) settled(t *testing.T) string {
	if err := s.room.Acquire(t.Context(), mostBytes); err != nil {
		t.Fatal("a comparison keeps its memory", err)
	}
	defer s.room.Release(mostBytes)
	summary := s.Summary()
	var found []string
	for range summary.Results[agreed] {
		found = append(found, agreed)
	}
	for range summary.Results[own] {
		found = append(found, own)
	}
	for why := range summary.Skipped {
		found = append(found, "skipped "+why)
	}
	for _, d := range summary.Differences {
		found = append(found, strings.TrimSpace(d.Sort+" "+d.Name))
	}
	return strings.Join(found, ", ")
}
