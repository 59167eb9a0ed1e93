package faults_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/internal/source/cluster"
	"example.com/garden-admission/test/internal/rig"
)

func readsOf(name string) func(*http.Request) bool {
	return func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/"+name) }
}

var settingsReads = readsOf(gardener.SettingsConfigMap.Name)

// holdsSettings answers in the proxy, because a stored ConfigMap would reach the other tests' servers too.
func (s *scene) holdsSettings(key, text string) (lift func()) {
	return s.proxy.inject(settingsReads, answer(http.StatusOK,
		fmt.Sprintf(`{"metadata":{"name":"garden-admission"},"data":{%q:%q}}`, key, text)))
}

const enforcesReadOnly = "\ufeffhardening:\r\n  rules: {read-only-references: enforce} # since the audit\r\n"

func TestTheServerIsNotReadyBeforeItHasReadItsSettings(t *testing.T) {
	s := newScene(t)
	lift := s.proxy.inject(settingsReads, unavailable)
	s.runUnready()
	rig.Eventually(t, "only the settings are missing", func() bool {
		_, text := s.Get(s.ProbesURL + "/readyz?verbose")
		return strings.Contains(text, "settings: reading ConfigMap") && !strings.Contains(text, "still loading")
	})
	s.is(false, readsCloud("$home"))
	s.holdsSettings("config.yaml", enforcesReadOnly)
	lift()
	s.WaitReady(t)
	s.is(true, readsCloud("$home"))
	s.is(false, question{"$home", "patch", gardener.Secrets, "$ns", "cloud"})
	for name, labels := range map[string]string{
		"settings_valid": "", "hardening_rule_mode": `mode="enforce",rule="read-only-references"`,
		"hardening_findings_by_client_total": `client="` + s.home + `"`,
	} {
		if value, _ := s.Metric(t, prefix+name, labels); value != 1 {
			t.Errorf("%s{%s} is %v", name, labels, value)
		}
	}
}

func TestBrokenSettingsAtTheStartAreReportedAndLeaveThoseOfTheFile(t *testing.T) {
	s := newScene(t)
	s.holdsSettings("config.yaml", "hardening: {mode: enforced}")
	s.run().awaitLog("hardening.mode", "enforced")
	s.is(true, question{"$home", "patch", gardener.Secrets, "$ns", "cloud"})
	if value, found := s.Metric(t, prefix+"settings_valid"); !found || value != 0 {
		t.Errorf("the series is absent, or %v", value)
	}
}

func TestBrokenSettingsLeaveTheLastGoodOnes(t *testing.T) {
	s := newScene(t)
	connection, err := clientcmd.BuildConfigFromFlags("", s.proxy.kubeconfig)
	rig.Must(t, err)
	garden, err := cluster.New(connection, logr.Discard()) // in this process, so that it need not wait a minute
	rig.Must(t, err)
	garden.Heartbeat = time.Second
	go garden.Run(t.Context())
	becomes := func(mode hardening.Mode, cause string) {
		t.Helper()
		rig.Eventually(t, fmt.Sprintf("the mode is %s, with the error %s", mode, cause), func() bool {
			settings, err := garden.Garden.Settings()
			return settings.ModeOf(hardening.ReadOnlyReferences) == mode && strings.Contains(fmt.Sprint(err), cause)
		})
	}
	lift := s.holdsSettings("config.yaml", enforcesReadOnly)
	becomes(hardening.Enforce, "<nil>")
	for _, broken := range [][3]string{
		{"config.yaml", "hardening: {exceptions: [{rule: own-objects}]}", "exceptions[0].user"},
		{"config.yaml", "hardning: {mode: audit}", "hardning"},
		{"config.yml", "hardening: {mode: audit}", "no key config.yaml"},
	} {
		liftEarlier := lift
		lift = s.holdsSettings(broken[0], broken[1])
		liftEarlier()
		becomes(hardening.Enforce, broken[2])
	}
	lift()
	becomes(hardening.Audit, "<nil>")
}

func TestAFinalizerChangeAsksTheAPIServerAndFailsClosed(t *testing.T) {
	const path = "/webhooks/finalizer-restriction"
	s := newScene(t)
	s.put(manifest(&gardener.Resource{Group: gardener.RBACGroup, Version: "v1", Kind: "ClusterRole"}, "", "$id",
		"rules: [{apiGroups: [''], resources: [secrets], verbs: [list]}]"),
		manifest(gardener.ClusterRoleBindings, "", "$id",
			"roleRef: {kind: ClusterRole, name: $id}\nsubjects: [{kind: Group, name: $id}]"))
	s.run()
	held := s.object(with(manifest(gardener.Secrets, "$ns", "held", ""), "finalizers: [gardener]"))
	byOperator := rig.AdmissionReview(rig.User{Username: "operator", Groups: []string{s.id}}, held, nil)
	rig.Eventually(t, "the role is in force", func() bool { return s.Admit(t, path, byOperator).Allowed })
	s.answers(http.StatusForbidden, path, rig.AdmissionReview(tenant, held, nil))
	for _, f := range []fault{unavailable, answer(http.StatusOK, "{}")} {
		lift := s.proxy.inject(selectorProbes, f)
		s.answers(http.StatusInternalServerError, path, byOperator)
		lift()
	}
}
