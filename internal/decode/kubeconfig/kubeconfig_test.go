package kubeconfig

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/yaml"

	"example.com/garden-admission/internal/decode"
)

var blob = strings.Repeat("TUlJ", 400)

func FuzzOutline(f *testing.F) {
	for _, text := range []string{
		"users:\n- name: u\n  user:\n    client-key-data: BLOB\n    tokenFile: /x\nclusters:\n- name: c\n  cluster:\n    " +
			"certificate-authority-data: BLOB\n",
		`{"users": [{"name": "u", "user": {"client-certificate-data": "BLOB", "as-uid": "1"}}]}`,
		"users:\r\n- user:\r\n    client-key-data: BLOB\r\n",
		"users: [{user: {client-key-data: BLOBx}}]",
		"users: [{user: {client-key-data: BLOB=}}]",
		"users: [{user: {client-key-data: BLOB BLOB}}]",
		`users: [{user: {client-key-data: "BLOB\n"}}]`,
		`users: [{user: {client-key-data: "BLOBQQ==\nQUJD"}}]`,
		"users: [{user: {client-key-data: " + strings.Repeat("1", 200) + "}}]",
		"users: [{user: {client-key-data: 0x" + strings.Repeat("0", 198) + "}}]",
		"users: [{name: x-data BLOB}, {name: x-data BLOB}]",
		"a: &x-dataBLOB {exec: {}}\nb: &x-dataBLOBAAAA {}\nusers: [{user: *x-dataBLOB}]",
		"users: [{user: {client-key-data: BLOBQQ==}}, {name: a, user: {client-key-data: BLOBQ===}}]",
		`{"apiVersion": "__internal", "users": {"u": {"exec": {}}}}`,
		`{"kind": "Config", "Kind": "Other", "users": [{"user": {"as": "x"}}], "extensions": [{"extension": {"a": ""}}]}`,
		`{"users": [{"user": {"exec": {}}}], "users": [{"name": "u"}]}`,
		"x-data BLOB: 1\nusers: []",
		"users: [{name: a, user: &u {client-key-data: BLOB}}, {name: b, user: {<<: *u, as: root}}]",
		"users: [{user: {client-key-data: BLOB, client-key-data: 5}}]",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		data := []byte(strings.ReplaceAll(text, "BLOB", blob))
		got, err := Outline(t.Context(), data)
		if errors.Is(err, decode.ErrLimit) {
			return
		}
		want, wantErr := clientcmd.Load(data)
		if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(withoutBlobs(got), withoutBlobs(want)) {
			t.Errorf("got %v, %v; client-go gives %v, %v", got, err, want, wantErr)
		}
	})
}

func FuzzPlainJSON(f *testing.F) {
	const plain = "{\"b\": [true, null, {\"<<\": {\"a\": \" # & \"}}],\n\"a b\":\"1\", \"a\": {}}\n"
	if _, isPlain := convertPlainJSON([]byte(plain)); !isPlain {
		f.Errorf("%s does not count as plain", plain)
	}
	for _, text := range []string{plain, `{"a": 1.0}`, `{"a": "\/"}`, "{\"a\"\n: null}", "{\"a\": \"\u0085\"}",
		`{"a": true, "a": false}`, `{"` + blob + `": null}`, "{}\n{}"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if got, isPlain := convertPlainJSON(text); isPlain {
			if want, err := yaml.YAMLToJSON(text); err != nil || string(got) != string(want) {
				t.Errorf("got %s, want %s, %v", got, want, err)
			}
		}
	})
}

func withoutBlobs(config *api.Config) *api.Config {
	for _, cluster := range config.Clusters {
		cluster.CertificateAuthorityData = nil
	}
	for _, user := range config.AuthInfos {
		user.ClientCertificateData, user.ClientKeyData = nil, nil
	}
	return config
}

func TestOutlineSkipsBlobsInYAMLAndJSON(t *testing.T) {
	for _, text := range []string{"users:\n- user:\n    client-key-data: " + blob,
		`{"users":[{"user":{"client-key-data":"` + blob + `"}}]}`} {
		config, err := Outline(t.Context(), []byte(text))
		if err != nil || !strings.HasPrefix(string(config.AuthInfos[""].ClientKeyData), markerPrefix) {
			t.Errorf("%.50s was parsed in full: %v", text, err)
		}
	}
}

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
	_, err := Outline(t.Context(), []byte("users: [{user: {client-key-data: "+strings.Repeat(blob, 700)+"}}]"))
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
		_, err := Outline(t.Context(), []byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "canary") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}
