package object

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestContentNames(t *testing.T) {
	// printf '%s%s' "$(printf 'a\0002' | sha256sum | cut -c-64)" "$(printf 'b\0001' | sha256sum | cut -c-64)" | sha256sum
	for want, o := range map[string]*Object{
		"empty-e3b0c442": ContentNamedSecret("n", "empty", nil, nil),
		"bytes-17336a29": ContentNamedSecret("n", "bytes", nil, map[string][]byte{"b": []byte("1"), "a": []byte("2")}),
		"text-17336a29":  ContentNamedConfigMap("n", "text", Labels{"x": "y"}, map[string]string{"b": "1", "a": "2"}),
	} {
		if o.GetName() != want || o.Object["immutable"] != true || !IsContentNamed(o) {
			t.Errorf("want the immutable and labelled %s, got:\n%s", want, YAML(o))
		}
	}
}

func TestRenamedKeyGivesAnotherName(t *testing.T) {
	name := func(key string) string {
		return ContentNamedSecret("n", "s", nil, map[string][]byte{key: {1}}).GetName()
	}
	if name("a") == name("b") {
		t.Errorf("both are named %s", name("a"))
	}
}

func TestRedacted(t *testing.T) {
	secret := &corev1.Secret{Data: map[string][]byte{"password": []byte("abc")}}
	secret.Annotations = Labels{corev1.LastAppliedConfigAnnotation: `{"data":{"password":"YWJj"}}`,
		"example.com/original": "YWJj"}
	original := From(secret)
	if shown := YAML(Redacted(original)); strings.Contains(shown, "YWJj") ||
		!strings.Contains(shown, "password: (redacted)") {
		t.Errorf("not redacted:\n%s", shown)
	}
	if _, err := As[corev1.Secret](Redacted(original)); err == nil {
		t.Error("the stand-in could be applied over the real Secret")
	}
	if !strings.Contains(YAML(original), "password: YWJj") {
		t.Error("the original has changed")
	}
}

func TestResource(t *testing.T) {
	for kind, want := range map[string]string{"Gateway": "gateways", "NetworkPolicy": "networkpolicies",
		"Endpoints": "endpoints", "PriorityClass": "priorityclasses"} {
		if got := (Ref{APIVersion: "g/v1", Kind: kind}).Resource().Resource; got != want {
			t.Errorf("%s is served as %s, want %s", kind, got, want)
		}
	}
}
