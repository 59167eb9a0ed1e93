package faults_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/source/cluster"
	"example.com/garden-admission/test/internal/rig"
)

func versionRequests(r *http.Request) bool { return r.URL.Path == "/version" }

func selectorProbes(r *http.Request) bool {
	return strings.HasSuffix(r.URL.Path, "/subjectaccessreviews")
}

func TestSelectorSupportIsProbedBefore134(t *testing.T) {
	for name, c := range map[string]struct {
		version       string
		dropsSelector bool
		probes        int
	}{
		"1.34":                  {"v1.34.0", false, 0},
		"1.33":                  {"v1.33.5-gke.100", false, 1},
		"1.33 without the gate": {"v1.33.5", true, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.proxy.inject(versionRequests, answer(http.StatusOK, `{"gitVersion":"`+c.version+`"}`))
			if c.dropsSelector {
				s.proxy.inject(selectorProbes, answer(http.StatusCreated, `{"spec":{"resourceAttributes":{"verb":"get"}}}`))
			}
			s.run()
			for range 3 {
				s.is(c.dropsSelector, question{"$home", "list", gardener.Shoots, "", ""})
			}
			selected := rig.AccessReview(rig.Gardenlet(s.home), "list", gardener.Shoots, "", "")
			selected.Spec.ResourceAttributes.LabelSelector = &authorizationv1.LabelSelectorAttributes{
				Requirements: []metav1.LabelSelectorRequirement{
					{Key: "name.seed.gardener.cloud/" + s.home, Operator: metav1.LabelSelectorOpIn, Values: []string{"true"}},
				},
			}
			if status := s.Authorize(t, rig.SeedAuthorizer, selected); !status.Allowed {
				t.Errorf("a list with the selector gets %+v", status)
			}
			if probes := s.proxy.count(selectorProbes); probes != c.probes {
				t.Errorf("%d probes, want %d", probes, c.probes)
			}
		})
	}
}

func TestAnOlderRoleIsEnough(t *testing.T) {
	s := newScene(t)
	rules, name := rig.GardenersRole(), metav1.ObjectMeta{Name: s.id}
	rules[0].Resources = slices.DeleteFunc(rules[0].Resources, func(r string) bool {
		return r == "internalsecrets" || r == "shootstates"
	})
	rig.Must(t, s.garden.Admin.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: rules}))
	rig.Must(t, s.garden.Admin.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: s.id},
		Subjects: []rbacv1.Subject{{Kind: "User", Name: s.id}},
	}))
	_, s.Section("gardenClientConnection")["kubeconfig"] = s.garden.AddUser(t, s.id)
	s.run()
	for name, code := range map[string]int32{"web.ca-client": http.StatusOK, "foreign": http.StatusForbidden,
		"another": http.StatusForbidden} {
		s.answers(code, seedRestriction,
			rig.AdmissionReview(rig.Gardenlet(s.home), s.object(manifest(gardener.InternalSecrets, "$ns", name, "")), nil))
	}
	if lines := s.logged("may not read", "internalsecrets"); lines != 1 || !s.passes("/readyz") {
		t.Errorf("the refused read is logged %d times, or the server is not ready", lines)
	}
}

func gardenerInfo(version string) []string {
	return []string{
		manifest(gardener.Namespaces, "", gardener.PublicNamespace, ""),
		manifest(gardener.ConfigMaps, gardener.PublicNamespace, gardener.InfoConfigMap,
			`data: {gardenerAPIServer: "version: `+version+`"}`),
	}
}

func TestGardenersVersionIsFollowed(t *testing.T) {
	const metric = prefix + "gardener_version_supported"
	s := newScene(t)
	s.put(gardenerInfo("v1.144.9")...)
	s.run().awaitLog(`"level":"warn"`, "v1.144.9")
	if value, found := s.Metric(t, metric, `version="v1.144.9"`); !found || value != 0 {
		t.Errorf("the series is absent, or %v", value)
	}
	s.is(true, readsCloud("$home"))

	// In this process, so that it looks again after seconds instead of a minute.
	connection, err := clientcmd.BuildConfigFromFlags("", s.proxy.kubeconfig)
	rig.Must(t, err)
	var warnings atomic.Int32
	garden, err := cluster.New(connection, funcr.New(func(_, line string) {
		warnings.Add(int32(strings.Count(line, "v1.156.0-dev")))
	}, funcr.Options{}))
	rig.Must(t, err)
	garden.Heartbeat = time.Second
	go garden.Run(t.Context())
	becomes := func(want string) {
		t.Helper()
		rig.Eventually(t, fmt.Sprintf("the series are %q", want), func() bool {
			page, got := httptest.NewRecorder(), ""
			promhttp.HandlerFor(metrics.Registry, promhttp.HandlerOpts{}).ServeHTTP(page,
				httptest.NewRequest(http.MethodGet, "/", nil))
			for line := range strings.Lines(page.Body.String()) {
				if series, found := strings.CutPrefix(line, metric); found {
					got += strings.TrimSpace(series)
				}
			}
			return got == want
		})
	}
	s.put(gardenerInfo("v1.155.3")...)
	becomes(`{version="v1.155.3"} 1`)
	s.put(gardenerInfo("v1.156.0-dev")...)
	becomes(`{version="v1.156.0-dev"} 0`)
	s.proxy.awaitMore(t, 2, readsOf(gardener.InfoConfigMap))
	lift := s.proxy.inject(readsOf(gardener.InfoConfigMap), unavailable)
	s.proxy.awaitMore(t, 2, readsOf(gardener.InfoConfigMap))
	becomes(`{version="v1.156.0-dev"} 0`)
	lift()
	s.garden.Delete(t, gardener.ConfigMaps, gardener.PublicNamespace, gardener.InfoConfigMap)
	becomes("")
	if warnings.Load() != 1 {
		t.Errorf("%d warnings, want one", warnings.Load())
	}
}
