package kubeconfig

import (
	"slices"
	"strings"
	"testing"
)

var blob = strings.Repeat("TUlJ", 400)

func TestEveryOffendingUserAndFieldIsNamed(t *testing.T) {
	config, err := Parse([]byte(
		"users: [{name: b, user: {exec: {}, as: x}}, {name: fine, user: {token: t}}, {name: a, user: {tokenFile: /x}}]"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := Unsafe(config), []string{`user "a" has tokenFile`, `user "b" has as, exec`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := Unsafe(config, "tokenFile"); len(got) != 1 {
		t.Errorf("tokenFile is not tolerated: %q", got)
	}
}

func TestAKubeconfigLargerThanASecretIsRefused(t *testing.T) {
	_, err := Parse([]byte("users: [{user: {client-key-data: " + strings.Repeat(blob, 700) + "}}]"))
	if err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestASyntaxErrorGivesItsLineAndNoText(t *testing.T) {
	for text, want := range map[string]string{
		"users:\n- user:\n    client-key-data: " + blob + "\n    token: canary: x\n": "at line 4",
		"users:\r\n- user:\r\n\ttoken: canary\r\n":                                   "at line 3",
		"canary: a: b":        "at line 1",
		"users: *canary":      "not a kubeconfig",
		"users: !!int canary": "not a kubeconfig",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
