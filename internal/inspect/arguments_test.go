package inspect

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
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

func TestAForbiddenLineIsReadHoweverItWasEscaped(t *testing.T) {
	for line, want := range map[string]Question{
		`shoots.core.gardener.cloud "a" is forbidden: User "gardener.cloud:system:seed:s" cannot patch resource "shoots/status" in API group "core.gardener.cloud" in the namespace "p": no`: {
			SeedGardenlet("s"), Action{Verb: "patch", Group: gardener.CoreGroup, Resource: "shoots", Subresource: "status",
				Namespace: "p", Name: "a"},
		},
		`failed to list "x": secrets is forbidden: User "gardener.cloud:system:shoot:p:a" cannot list resource "secrets" in API group "" at the cluster scope`: {
			ShootGardenlet(gardener.Key{Namespace: "p", Name: "a"}), Action{Verb: "list", Resource: "secrets"},
		},
		`namespaces "p" is forbidden: User "system:serviceaccount:seed-s:extension-x" cannot get resource "namespaces" in API group "" in the namespace "p"`: {
			Identity{"system:serviceaccount:seed-s:extension-x",
				[]string{"system:serviceaccounts", "system:serviceaccounts:seed-s", authenticated}},
			Action{Verb: "get", Resource: "namespaces", Namespace: "p", Name: "p"},
		},
	} {
		for _, text := range []string{
			line, `{"error":` + strconv.Quote(line) + "}", strconv.Quote(strconv.Quote(line)),
			strings.ReplaceAll(line, `"`, `\u0022`), strings.ReplaceAll(line, " cannot", "\r\n  cannot"),
		} {
			if got, err := ParseForbidden(text); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s: got %+v, %v", text, got, err)
			}
		}
	}
}
