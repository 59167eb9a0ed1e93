package rules_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/test/internal/rig"
)

// Gardens have applied that release's registrations. A request without a rule would be refused.
func TestWhatReleasedRegistrationsSendHasARule(t *testing.T) {
	text, err := os.ReadFile("testdata/webhooks-c460e9d.yaml")
	rig.Must(t, err)
	var stored registrationv1.ValidatingWebhookConfiguration
	rig.Must(t, yaml.Unmarshal(text, &stored))
	garden, asked := loadGarden(t), 0
	for _, hook := range stored.Webhooks {
		path := strings.TrimPrefix(*hook.ClientConfig.URL, "https://127.0.0.1")
		if !slices.ContainsFunc(endpoints.Admissions, func(e *endpoints.Admission) bool { return e.Path == path }) {
			t.Errorf("%s is gone", path)
		}
		client := map[string]string{"seed-restriction-additions": "a", "shoot-restriction-additions": "root",
			"client-writes": "a"}[strings.TrimSuffix(hook.Name, ".gardener.cloud")]
		if client == "" {
			continue
		}
		for _, rule := range hook.Rules {
			for _, resource := range rule.Resources {
				c := ruleCase{As: client, To: path, Ask: string(rule.Operations[0]) + " " + resource + " garden/x"}
				if asked++; strings.Contains(observe(t, c, garden.Garden, garden, "").counted, "unknown_requests_total") {
					t.Errorf("%v has no rule", c)
				}
			}
		}
	}
	if asked < 50 {
		t.Errorf("only %d requests were tried", asked)
	}
}
