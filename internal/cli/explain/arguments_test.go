package explain

import (
	"reflect"
	"strconv"
	"strings"
	"testing"

	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/query"
)

func TestAForbiddenLineIsReadHoweverItWasEscaped(t *testing.T) {
	for line, want := range map[string]query.Question{
		`shoots.core.gardener.cloud "a" is forbidden: User "gardener.cloud:system:seed:s" cannot patch resource "shoots/status" in API group "core.gardener.cloud" in the namespace "p": no`: {
			Identity: query.SeedGardenlet("s"), Action: query.Action{Verb: "patch", Group: gardener.CoreGroup,
				Resource: "shoots", Subresource: "status",
				Namespace: "p", Name: "a"},
		},
		`failed to list "x": secrets is forbidden: User "gardener.cloud:system:shoot:p:a" cannot list resource "secrets" in API group "" at the cluster scope`: {
			Identity: query.ShootGardenlet(gardener.Key{Namespace: "p", Name: "a"}),
			Action:   query.Action{Verb: "list", Resource: "secrets"},
		},
		`namespaces "p" is forbidden: User "system:serviceaccount:seed-s:extension-x" cannot get resource "namespaces" in API group "" in the namespace "p"`: {
			Identity: query.Identity{User: "system:serviceaccount:seed-s:extension-x",
				Groups: []string{"system:serviceaccounts", "system:serviceaccounts:seed-s", "system:authenticated"}},
			Action: query.Action{Verb: "get", Resource: "namespaces", Namespace: "p", Name: "p"},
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
