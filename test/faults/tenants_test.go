package faults_test

import (
	"bytes"
	"net/http"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/test/internal/rig"
)

const auditPolicies = "/webhooks/audit-policies"

func (s *scene) shootWithAuditPolicy() any {
	s.put(manifest(gardener.ConfigMaps, "$ns", "audit", `data: {policy: "apiVersion: audit.k8s.io/v1\nkind: Policy"}`))
	return s.creation(shoot("audited", "$home",
		"kubernetes: {kubeAPIServer: {auditConfig: {auditPolicy: {configMapRef: {name: audit}}}}}"))
}

func TestReadsInAuditModeLeaveTheRateLimitToDecisions(t *testing.T) {
	s := newScene(t)
	connection, review := s.Section("gardenClientConnection"), s.shootWithAuditPolicy()
	connection["qps"], connection["burst"] = 0.001, 10 // of which the server takes a few as it starts
	s.Section("hardening", "rules")["related-deletes"] = "audit"
	s.run()
	for range 20 {
		s.is(true, question{"$away", "delete", gardener.Secrets, "$ns", "gone"})
	}
	s.answers(http.StatusOK, auditPolicies, review)
	rig.Eventually(t, "ten checks count as skipped", func() bool {
		skipped, _ := s.Metric(t, prefix+"hardening_skipped_total", `rule="related-deletes"`)
		return skipped >= 10
	})
	if findings, _ := s.Metric(t, prefix+"hardening_findings_total"); findings > 0 {
		t.Errorf("%v findings were reported", findings)
	}
}

func TestATenantWhoseChecksHangHoldsUpNoOther(t *testing.T) {
	s := newScene(t)
	review := s.shootWithAuditPolicy()
	s.run()
	noisy := func(r *http.Request) bool { return strings.Contains(r.URL.Path, "/namespaces/noisy/") }
	s.proxy.inject(noisy, hang)
	body, answered := bytes.ReplaceAll(marshal(t, review), []byte(s.ns), []byte("noisy")), make(chan error, 20)
	for range cap(answered) {
		go func() {
			_, err := post(s.Client, s.URL+auditPolicies, body, declared)
			answered <- err
		}()
	}
	rig.Eventually(t, "the tenant has used up its share", func() bool { return s.proxy.count(noisy) >= 8 })
	if s.answers(http.StatusOK, auditPolicies, review); len(answered) > 0 {
		t.Error("another tenant was answered only after those checks had ended")
	}
	for range cap(answered) {
		rig.Must(t, <-answered)
	}
}
