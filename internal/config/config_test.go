package config

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/hardening"
)

const (
	header   = "apiVersion: " + APIVersion + "\nkind: " + Kind + "\n"
	examples = "../../config/examples/"
)

func TestTheThreeLayouts(t *testing.T) {
	const folder = "/etc/gardener-admission-controller/srv/"
	for file, want := range map[string]struct {
		address, certificate, logFormat string
		onePort                         bool
	}{
		"config.yaml":      {"", folder + "tls.crt", "json", false},
		"config-2021.yaml": {"0.0.0.0", folder + "tls.crt", "json", false},
		"config-2020.yaml": {"0.0.0.0", folder + "server.crt", "text", true},
	} {
		cfg, warnings, err := Load(examples+file, Overrides{})
		if err != nil || len(warnings) > 0 {
			t.Fatalf("%s: %v %q", file, err, warnings)
		}
		if s := cfg.Server; s.Webhooks.BindAddress != want.address || s.Webhooks.Port != 2721 ||
			s.Webhooks.TLS.ServerCertPath != want.certificate ||
			cfg.LogFormat != want.logFormat || (s.HealthProbes == nil) != want.onePort || (s.Metrics == nil) != want.onePort {
			t.Errorf("%s: got %+v with %+v", file, cfg, s.Webhooks)
		}
	}
}

func TestDefaultsReplaceZeroValues(t *testing.T) {
	cfg, _, err := Parse([]byte(header+
		"gardenClientConnection: {qps: 0}\nlogLevel: ''\nserver: {webhooks: {port: -1}, metrics: {port: 0}}"), Overrides{})
	if err != nil || cfg.GardenClientConnection != (ClientConnection{QPS: 50, Burst: 100}) || cfg.LogLevel != "info" ||
		cfg.UnknownRequests != "deny" ||
		cfg.Server.Webhooks.Port != 9443 || cfg.Server.HealthProbes.Port != 2722 || cfg.Server.Metrics.Port != 2723 {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	clean, err := os.ReadFile(examples + "config.yaml")
	if err != nil {
		t.Fatal(err)
	}
	want, _, _ := Parse(clean, Overrides{})
	asJSON, _ := yaml.YAMLToJSON(clean)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(clean)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(string(clean), "\n", "\r\n"), "BOM": "\ufeff" + string(clean), "UTF-16": string(utf16),
		"JSON": string(asJSON), "JSON with a BOM and tabs": "\ufeff" + strings.ReplaceAll(string(asJSON), "{", "{\n\t"),
		"a directive":     "%YAML 1.1\n---\n" + string(clean) + "...\n",
		"CR":              strings.ReplaceAll(string(clean), "\n", "\r"),
		"empty documents": "# first\n---\n" + string(clean) + "---\n# last\n",
	} {
		if got, warnings, err := Parse([]byte(text), Overrides{}); err != nil || len(warnings) > 0 ||
			!reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %q, %v", name, got, warnings, err)
		}
	}
}

func TestEveryInvalidValueIsReportedOnceWithItsPath(t *testing.T) {
	_, _, err := Parse([]byte(header+`
logLevel: loud
logFormat: yaml
unknownRequests: maybe
gardenClientConnection: {burst: -1}
hardening: {mode: strict, rules: {related-delete: audit, own-objects: "off"}}
server:
  resourceAdmissionConfiguration:
    operationMode: ""
    limits:
    - {apiGroups: [""], apiVersions: [""], resources: [], size: "-1", count: -1}
    - {apiVersions: [v1], resources: [a], size: -1Mi}
    - {apiGroups: [""], apiVersions: [v1], resources: [a]}
    unrestrictedSubjects:
    - {kind: Robot}
    - {kind: ServiceAccount, name: a, apiGroup: x}
    - {kind: User, name: a, namespace: x, apiGroup: x}
`), Overrides{Hardening: "on", UnknownRequests: "off"})
	const limits, subjects = "server.resourceAdmissionConfiguration.limits",
		"server.resourceAdmissionConfiguration.unrestrictedSubjects"
	paths := []string{
		"logLevel", "logFormat", "unknownRequests", "gardenClientConnection.burst", "hardening.mode", "hardening.rules",
		"hardening.rules[own-objects]",
		"server.resourceAdmissionConfiguration.operationMode",
		limits + "[0].apiVersions[0]", limits + "[0].resources", limits + "[0].size", limits + "[0].count",
		limits + "[1].apiGroups", limits + "[1].size", limits + "[2]",
		subjects + "[0].kind", subjects + "[0].name", subjects + "[1].namespace", subjects + "[1].apiGroup",
		subjects + "[2].namespace", subjects + "[2].apiGroup",
		"--hardening", "--unknown-requests",
	}
	if err == nil || strings.Count(err.Error(), "\n") != len(paths) {
		t.Fatalf("want %d mistakes, got %v", len(paths), err)
	}
	for _, path := range paths {
		if !strings.Contains(err.Error(), "\n  "+path+": ") {
			t.Errorf("%s is not named in %v", path, err)
		}
	}
	for _, path := range []string{"server.resourceAdmissionConfiguration.mode", limits + "[0].versions"} {
		if !strings.Contains(err.Error(), path) {
			t.Errorf("Gardener's path %s is not named in %v", path, err)
		}
	}
}

func TestAValueOfTheWrongTypeIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"logFormat: [json]":                                                  "logFormat: must be text",
		"hardening: {rules: {own-objects: off}}":                             "hardening.rules.own-objects: must be text",
		"featureGates: {Strict: sure}":                                       "featureGates.Strict: must be true or false",
		`server: {webhooks: {port: "2721"}}`:                                 "server.webhooks.port: must be a whole number",
		"server: {resourceAdmissionConfiguration: {limits: [{size: 1 MB}]}}": "limits[0].size: must be a quantity",
	} {
		if _, _, err := Parse([]byte(header+text), Overrides{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestWhatIsNoConfigurationIsRefusedWithItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"": "empty", "[1]": "mapping", "a: [": "line 1", header + "---\n" + header: "several",
		"kind: List": "kind: Unsupported", strings.Repeat("#", 1<<20+1): "1 MiB",
		"  kind: " + Kind + "\nlogLevel: debug":                                                "<document start>",
		"a: &a " + strings.Repeat("x", 9000) + "\nb: [" + strings.Repeat("*a,", 9000) + "]":    "aliases",
		header + "server: {resourceAdmissionConfiguration: {limits: [{size: '1e999999999'}]}}": "must be a quantity",
	} {
		if _, _, err := Parse([]byte(text), Overrides{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.20q: got %v, want %s", text, err, cause)
		}
	}
}

func TestWhatIsIgnoredIsWarnedOf(t *testing.T) {
	for text, want := range map[string]string{
		"server: {resourceAdmisionConfiguration: {}}": "server.resourceAdmisionConfiguration is ignored; the nearest known " +
			"key is server.resourceAdmissionConfiguration",
		"hardening: {exceptions: [{rule: own-objects, user: a, users: b}]}": "known key is hardening.exceptions[].user",
		"LogLevel: debug":                   "nearest known key is logLevel",
		"featureGates: {Newer: true}":       "unknown feature gate Newer",
		"server: {https: {}, webhooks: {}}": "server.https is ignored",
		"logLevel: debug\nlogLevel: info":   `line 4 repeats "logLevel"`,
	} {
		if _, warnings, err := Parse([]byte(header+text), Overrides{}); err != nil || len(warnings) != 1 ||
			!strings.Contains(warnings[0], want) {
			t.Errorf("%s: got %q, %v", text, warnings, err)
		}
	}
}

func TestFlagsReplaceKeysButNotARulesOwnMode(t *testing.T) {
	cfg, _, err := Parse([]byte(header+"unknownRequests: allow\nhardening: {mode: audit, rules: {own-objects: audit}}"),
		Overrides{"enforce", "deny"})
	if err != nil || cfg.UnknownRequests != "deny" || cfg.Hardening.ModeOf(hardening.RelatedDeletes) != "enforce" ||
		cfg.Hardening.ModeOf(hardening.OwnObjects) != "audit" {
		t.Errorf("got %+v, %v", cfg, err)
	}
}

func TestALastLineOfAnyLengthCounts(t *testing.T) {
	for _, size := range []int{4096, 8192, 32 << 10, 64 << 10, 128 << 10} {
		for length := size - 1; length <= size+1; length++ {
			cfg, _, err := Parse(fmt.Appendf(nil, "%slogLevel:%*s", header, length-len("logLevel:"), "debug"), Overrides{})
			if err != nil || cfg.LogLevel != "debug" {
				t.Errorf("%d bytes: got %+v, %v", length, cfg, err)
			}
		}
	}
}

func TestValuesHaveTheTypesThatKubernetesGivesThem(t *testing.T) {
	cfg, _, err := Parse([]byte(header+`featureGates: {StrictAuditPolicyValidation: ~}
debugging: {enableProfiling: yes}
gardenClientConnection: {qps: 1.5, burst: 1e6, kubeconfig: "123", contentType: 2001-01-01, acceptContentTypes: "no"}
server: {metrics: {port: 2000.0}, webhooks: {port: 010}}`), Overrides{})
	if err != nil || cfg.GardenClientConnection != (ClientConnection{"123", "no", "2001-01-01", 1.5, 1e6}) ||
		!cfg.Debugging.EnableProfiling || cfg.Server.Metrics.Port != 2000 || cfg.Server.Webhooks.Port != 8 {
		t.Errorf("got %+v, %v", cfg, err)
	}
	if _, _, err := Parse([]byte(header+"gardenClientConnection: {kubeconfig: no}"), Overrides{}); err == nil {
		t.Error("false passes for text")
	}
}
