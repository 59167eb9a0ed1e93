package query

import (
	"strings"
	"testing"
)

func TestResourcesAreReadAsKubectlReadsThem(t *testing.T) {
	for written, want := range map[string]string{
		"secret": "secrets", "Secrets": "secrets", "secrets.v1": "secrets", "secrets.v1.": "secrets", "cm": "configmaps",
		"pod":                               "pods",
		"shoots.core.gardener.cloud":        "shoots.core.gardener.cloud",
		"Shoot.v1beta1.core.gardener.cloud": "shoots.core.gardener.cloud",
		"shoots.core":                       "shoots.core.gardener.cloud", "backupentry": "backupentries.core.gardener.cloud",
		"deployments": "deployments.apps",
		"events":      "events", "events.events.k8s.io": "events.events.k8s.io", "secrets.example.org": "secrets.example.org",
		"widgets.v1alpha1.example.org": "widgets.example.org",
	} {
		if got, err := ResolveResource(written); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", written, got, err, want)
		}
	}
	for written, want := range map[string]string{"shots": `"shoots"`,
		"shoots.core.gardner.cloud": `"shoots.core.gardener.cloud"`, "zzzzzzzz": "PLURAL.GROUP", "": "unknown"} {
		if _, err := ResolveResource(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", written, err, want)
		}
	}
}
