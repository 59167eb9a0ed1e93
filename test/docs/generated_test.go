// Package docs_test holds the manual, and the chart's registrations, to the code.
package docs_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"

	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/cli/manifests"
	"example.com/garden-admission/internal/config"
	"example.com/garden-admission/internal/hardening"
)

var update = flag.Bool("update", false, "rewrite what is generated from the code")

func keepCurrent(t *testing.T, path, want string) {
	if *update {
		if err := os.WriteFile("../../"+path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if read(t, "../../"+path) != want {
		t.Errorf("%s is outdated; run: go test ./test/docs -update", path)
	}
}

func TestTheGeneratedTablesAreCurrent(t *testing.T) {
	section := regexp.MustCompile(`(?s)(<!-- generated: \w+ -->\n).*?(<!-- end -->)`)
	for path, table := range map[string]string{
		"docs/permissions.md": permissions(), "docs/hardening.md": rules(), "docs/isolation.md": policy(),
	} {
		text := read(t, "../../"+path)
		at := section.FindStringSubmatchIndex(text)
		if at == nil {
			t.Fatalf("%s has no generated section", path)
		}
		keepCurrent(t, path, text[:at[3]]+table+"\n"+text[at[4]:])
	}
}

func rules() string {
	text := "\n| Rule | Prevents |\n|---|---|\n"
	for _, rule := range hardening.Rules {
		text += fmt.Sprintf("| `%s` | %s |\n", rule.Name, rule.Prevents)
	}
	return text
}

func TestTheChartsRegistrationsAreCurrent(t *testing.T) {
	cfg := &config.Config{}
	cfg.Server.ResourceAdmission.Limits = []config.Limit{{}} // the template fills in the rules
	server := manifests.Server{Namespace: "RELEASE-NAMESPACE", ByService: true}
	validating, mutating := manifests.Webhooks(cfg, server, manifests.Registration{Repairable: true})
	text, err := yaml.Marshal(map[string]any{"Validating": validating.Webhooks, "Mutating": mutating.Webhooks})
	if err != nil {
		t.Fatal(err)
	}
	keepCurrent(t, "config/chart/webhooks.yaml",
		"# Generated from internal/endpoints by: go test ./test/docs -update\n"+string(text))
}
