package faults_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

func readsOf(name string) func(*http.Request) bool {
	return func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/"+name) }
}

func settingsReads(r *http.Request) bool {
	return r.URL.Query().Get("fieldSelector") == "metadata.name="+gardener.SettingsConfigMap.Name
}

// The settings would reach every server of a shared garden, so this test has its own.
func TestSettingsAreAwaitedAndWatchedAndNoMistakeLoosensThem(t *testing.T) {
	takeTurn(t)
	s := sceneIn(t, rig.StartGarden(t))
	overwrites := question{"$home", "patch", gardener.Secrets, "$ns", "cloud"}
	store := func(content string) {
		s.put(manifest(gardener.ConfigMaps, "kube-system", "garden-admission", content))
	}
	validity := func(want float64) {
		t.Helper()
		rig.Eventually(t, fmt.Sprint("settings_valid is ", want), func() bool {
			value, found := s.Metric(t, prefix+"settings_valid")
			return found && value == want
		})
	}
	s.Section("hardening")["exceptions"] = []any{map[string]any{"rule": "read-only-references", "user": "*"}}
	store("binaryData: {config.yaml: //4=}")
	lift := s.proxy.inject(settingsReads, refuse(http.StatusForbidden, "RBAC is not loaded"))
	s.runUnready()
	rig.Eventually(t, "only the settings are missing", func() bool {
		_, text := s.Get(s.ProbesURL + "/readyz?verbose")
		return hasAll(text, "kube-system/garden-admission", "RBAC is not loaded") && !strings.Contains(text, "still loading")
	})
	s.is(false, readsCloud("$home"))

	lift()
	s.WaitReady(t)
	validity(0)
	s.awaitLog("binaryData")
	s.is(true, readsCloud("$home"))
	s.is(false, overwrites)

	s.garden.Delete(t, gardener.ConfigMaps, "kube-system", "garden-admission")
	s.becomes(true, overwrites)
	validity(1)
	if value, _ := s.Metric(t, prefix+"hardening_blanket_exception"); value != 1 {
		t.Errorf("%v rules have a blanket exception", value)
	}

	deletes := question{"$away", "delete", gardener.Secrets, "$ns", "unused"}
	s.put(manifest(gardener.Secrets, "$ns", "unused", ""))
	s.is(false, deletes)
	store(`data: {config.yaml: "hardening: {rules: {related-deletes: audit}}"}`)
	s.becomes(true, deletes)
	store(`data: {config.yaml: "hardning: {}"}`)
	validity(0)
	s.is(true, deletes)
}

func TestAReplicaThatIsCutOffStopsHandingOutCredentials(t *testing.T) {
	s := newScene(t)
	s.Args = append(s.Args, "--max-staleness=1ms")
	s.run().becomes(true, readsCloud("$home"))
	lift := s.proxy.inject(about(gardener.Shoots), unavailable)
	s.proxy.cut(about(gardener.Shoots))
	s.becomes(false, readsCloud("$home"))
	s.is(true, question{"$home", "patch", gardener.Leases, gardener.SeedLeaseNamespace, "$home"})
	lift()
	s.becomes(true, readsCloud("$home"))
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
