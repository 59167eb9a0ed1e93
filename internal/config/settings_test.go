package config

import (
	"fmt"
	"strings"
	"testing"

	"example.com/garden-admission/internal/hardening"
)

func holding(text string) SettingsData {
	return SettingsData{Data: map[string]string{settingsKey: text}}
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	// The first is the example of the release c460e9d, which gardens have stored.
	for text, want := range map[string]hardening.Mode{
		`hardening:
  mode: audit                           # for all rules; unset, each has its default
  rules: {granted-references: enforce}  # beats mode
  exceptions:                           # these users stay in audit mode; * is the only wildcard
  - {rule: related-deletes, user: "system:serviceaccount:seed-*:extension-dns"}
`: hardening.Audit,
		"\ufeff---\r\nhardening:\r\n  rules: {own-objects: audit} # for now\r\n": hardening.Audit,
		`{"hardening": {"mode": "audit"}, "unknownRequests": "allow"}`:           hardening.Audit,
		"": hardening.Enforce, "# hardening: {mode: audit}": hardening.Enforce, "{}": hardening.Enforce,
	} {
		if settings, err := holding(text).Parse(); err != nil || settings.Hardening.ModeOf(hardening.OwnObjects) != want {
			t.Errorf("%q: got %+v, %v", text, settings, err)
		}
	}
}

func TestAnyMistakeBreaksTheSettings(t *testing.T) {
	const exception = "hardening:\n  exceptions: [{rule: own-objects, user: x}]\n"
	many := "hardening:\n  rules:\n"
	for i := range 2000 {
		many += fmt.Sprintf("    k%d: audit\n", i)
	}
	for cause, data := range map[string]SettingsData{
		`"hardening.rule"`:             holding(exception + "  rule: {own-objects: enforce}"),
		`unknown field "rules"`:        holding(exception + "rules: {own-objects: enforce}"),
		`repeats "hardening"`:          holding(exception + exception),
		"hardening.mode: Unsupported":  holding("hardening: {mode: strict}"),
		"unknownRequests: Unsupported": holding("unknownRequests: maybe"),
		"exceptions[0].user":           holding("hardening: {exceptions: [{rule: own-objects}]}"),
		"cannot unmarshal array":       holding("hardening: [audit]"),
		"1970 more":                    holding(many),
		"must have the key":            {Data: map[string]string{"config.yml": exception}},
		"and no other":                 {Data: map[string]string{settingsKey: "", "more.yaml": exception}},
		"UTF-8":                        {BinaryData: map[string][]byte{settingsKey: {0xff, 0xfe}}},
	} {
		if settings, err := data.Parse(); settings != nil || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %s, got %+v, %v", cause, settings, err)
		}
	}
}

func TestAnExceptionIsBlanketIfItNamesNoClientAndNoExtension(t *testing.T) {
	for user, want := range map[string]bool{
		"*": true, "gardener.cloud:system:seed:*": true, "*:shoot:*": true, "system:serviceaccount:seed-*": true,
		"*:extension-*": true, "gardener.cloud:system:seed:a": false, "system:serviceaccount:seed-a:*": false,
		"system:serviceaccount:seed-*:extension-dns-*": false,
	} {
		if got := (hardening.Exception{User: user}).IsBlanket(); got != want {
			t.Errorf("%s: got %t", user, got)
		}
	}
}
