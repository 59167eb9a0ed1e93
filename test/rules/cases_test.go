package rules_test

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/endpoints"
	"example.com/garden-admission/internal/gardener"
	"example.com/garden-admission/internal/hardening"
	"example.com/garden-admission/test/internal/rig"
)

// ruleCase is a request to the garden of testdata/garden.yaml, and what must come of it.
type ruleCase struct {
	// As is a key of users.
	As string
	// To is an admission endpoint's name or a path. Without it, the user's authorizer is asked.
	To string
	// Ask is "VERB RESOURCE[/SUBRESOURCE] [[NAMESPACE/]NAME]".
	Ask            string
	Labels, Fields string
	// Object and Old get their name from Ask, and their type unless they have one. Data and OldData go into them as
	// base64.
	Object, Old   map[string]any
	Data, OldData map[string]string
	Config        string

	// Want is "allowed", "no-opinion" or a status code, and then a reason code.
	Want    string
	Finding hardening.Rule
	// Says is part of the message, a warning or the patch. Counts is a metric that must go up.
	Says, Counts string
}

func shootClient(name string) rig.User {
	return rig.User{Username: name, Groups: []string{"gardener.cloud:system:shoots"}}
}

func account(namespace, name string) rig.User {
	return rig.User{Username: "system:serviceaccount:" + namespace + ":" + name,
		Groups: []string{"system:serviceaccounts"}}
}

var users = map[string]rig.User{
	"": {Username: "member"}, "a": rig.Gardenlet("a"), "b": rig.Gardenlet("b"),
	"root":             shootClient("gardener.cloud:system:shoot:garden-dev:root"),
	"gardenadm":        shootClient("gardener.cloud:gardenadm:shoot:garden-dev:root"),
	"root's extension": account("garden-dev", "extension-shoot--root--dns"),
	"both's extension": account("garden", "extension-shoot--both--dns"),
	"gardener":         account("kube-system", "gardener-internal"),
}

func readCases(t *testing.T, files ...string) (all []ruleCase) {
	for _, file := range files {
		text, err := os.ReadFile("testdata/" + file + ".yaml")
		rig.Must(t, err)
		var cases []ruleCase
		rig.Must(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(string(text), "KIBIBYTE", strings.Repeat("x", 1024))),
			&cases))
		for _, c := range cases {
			if _, known := users[c.As]; !known || (c.Want == "") == (c.Finding == "") {
				t.Fatalf("%v needs a known user, and either want or finding", c)
			}
		}
		if all = append(all, cases...); len(cases) == 0 {
			t.Fatalf("%s has no cases", file)
		}
	}
	return all
}

func (c ruleCase) String() string {
	return fmt.Sprintf("%q asks %s: %s %v", c.As, c.path(), c.Ask, c.Object)
}

func (c ruleCase) path() string {
	if i := slices.IndexFunc(endpoints.Admissions, func(e *endpoints.Admission) bool { return e.Name == c.To }); i >= 0 {
		return endpoints.Admissions[i].Path
	}
	if c.As == "a" || c.As == "b" {
		return cmp.Or(c.To, rig.SeedAuthorizer)
	}
	return cmp.Or(c.To, rig.ShootAuthorizer)
}

func (c ruleCase) review() any {
	words := append(strings.Fields(c.Ask), "")
	plural, subresource, _ := strings.Cut(words[1], "/")
	resource := gardener.Resources[slices.IndexFunc(gardener.Resources, func(r *gardener.Resource) bool {
		return r.Plural == plural
	})]
	namespace, name, namespaced := strings.Cut(words[2], "/")
	if !namespaced {
		namespace, name = "", words[2]
	}
	if c.To == "" {
		review := rig.AccessReview(users[c.As], words[0], resource, namespace, name)
		attributes := review.Spec.ResourceAttributes
		attributes.Subresource = subresource
		attributes.LabelSelector = &authorizationv1.LabelSelectorAttributes{RawSelector: c.Labels}
		attributes.FieldSelector = &authorizationv1.FieldSelectorAttributes{RawSelector: c.Fields}
		return review
	}
	complete := func(fields map[string]any, data map[string]string,
		absentOn admissionv1.Operation) *unstructured.Unstructured {
		if words[0] == string(absentOn) {
			return nil
		}
		object := &unstructured.Unstructured{Object: runtime.DeepCopyJSON(fields)}
		object.SetGroupVersionKind(rig.Object(resource, "", "").GroupVersionKind())
		object.SetNamespace(namespace)
		object.SetName(name)
		for key, value := range data {
			// Data is no other type.
			_ = unstructured.SetNestedField(object.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
		}
		return object
	}
	object, old := complete(c.Object, c.Data, admissionv1.Delete), complete(c.Old, c.OldData, admissionv1.Create)
	review := rig.AdmissionReview(users[c.As], object, old)
	review.Request.Operation, review.Request.SubResource = admissionv1.Operation(words[0]), subresource
	retype(object, c.Object)
	retype(old, c.Old)
	return review
}

// retype gives an object the type that the case wrote, once the review has taken its own from it.
func retype(object *unstructured.Unstructured, written map[string]any) {
	for _, key := range []string{"apiVersion", "kind"} {
		if value, set := written[key]; set {
			object.Object[key] = value
		}
	}
}
